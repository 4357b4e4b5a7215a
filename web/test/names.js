// Names from a binary stay text. test/hostile.py makes them.
import assert from "node:assert/strict";

import { pageTest, viewer } from "./viewer.js";

const { page, details } = viewer;
const NAMES = [
  "</script><script>alert(1)</script>", "<!--<script>", "<img src=x onerror=alert(1)>",
  "`tick`<b>bold</b>", "a&search=b#c%41+d", "__proto__", "größe", "bad\\xff\\xfe", "two\\x0alines",
  "line\\xe2\\x80\\xa8end", "turn\\xe2\\x80\\xaeround",
];

async function assertAllIsText() {
  assert.equal(await page.locator("body :is(b, img, script)").count(), 0);
  const text = await page.evaluate(() => document.title + document.body.outerText);
  assert.doesNotMatch(text.replace(/[\n\t]/g, ""), /[\p{C}\p{Zl}\p{Zp}\uFFFD]/u);
}

pageTest("markup in a name is text in the map, the table, the details and a link", async () => {
  await viewer.open("hostile");
  assert.equal(await page.locator("h1").textContent(), "<b>hostile\\x1b");
  await viewer.clickCell("tables.h");
  const shown = await viewer.names();
  assert.deepEqual(NAMES.filter((name) => !shown.includes(name)), []);
  for (const name of [NAMES[0], NAMES[4], NAMES[9]]) {
    await viewer.clickCell(name);
    await page.reload();
    assert.equal(await details.locator("h2").textContent(), name);
    await assertAllIsText();
  }
  await viewer.press("Copy");
  assert.equal(await viewer.clipboard(), NAMES[9]);
});

pageTest("and in findings, in a diff, and in a search that a link holds", async () => {
  await viewer.open("hostile", "#tab=findings&only=duplicate-data");
  assert.ok((await page.locator(".finding h2").allTextContents()).includes(NAMES[0]));
  await assertAllIsText();
  await viewer.open("hostile-diff", `#search=${encodeURIComponent(NAMES[2])}`);
  assert.deepEqual(await viewer.names(), [NAMES[2]]);
  await assertAllIsText();
});

pageTest("the page's policy refuses markup, should a bug ever pass it some", async () => {
  await viewer.open("hostile");
  await assert.rejects(page.evaluate(() => document.createRange().createContextualFragment("<b>")),
    /TrustedHTML/);
  await page.evaluate(() => document.body.setAttribute("style", "display: none"));
  assert.ok(await page.locator("main").isVisible());
  viewer.faults.length = 0;
});
