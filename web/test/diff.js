// The page of `tare diff`.
import assert from "node:assert/strict";

import { expected, pageTest, viewer } from "./viewer.js";

const { page } = viewer;

pageTest("a diff shows growth in orange and shrinkage in blue, and sums as the JSON", async () => {
  await viewer.open("diff", "#by=unit");
  assert.match(await page.locator(".setup").innerText(), /The comparison is fair/);
  const rows = Object.values(await viewer.figures());
  assert.deepEqual([0, 1, 2].map((column) => rows.reduce((sum, row) => sum + row[column], 0)),
    ["old", "new", "delta"].map((side) => expected.diff[side].file_bytes));

  for (const [name, grows] of Object.entries({ prices: true, coupons: true, stamps: false })) {
    const [red, , blue] = await viewer.colour(name);
    assert.ok(grows ? red > blue + 50 : blue > red + 50, name);
  }
  await viewer.clickCell("prices");
  assert.equal((await viewer.figures("[aria-selected]")).prices[2], 2000);
  assert.deepEqual((await viewer.figures(".breakdown tbody tr", "th")).data, [4000, 6000, 2000]);

  await page.locator(".changes").getByText("stamps").click();
  assert.match(await page.locator("[aria-selected]").innerText(), /stamps\s+removed[^]*−4\.7/);
});

pageTest("mismatches in the set-up come first", async () => {
  await viewer.open("unfair");
  const setup = await page.locator("header .card").first().innerText();
  assert.match(setup, /is not fair[^]*optimisation\s+-O0\s+-O2[^]*--vary optimisation/);
});

pageTest("any later build can be set against the first", async () => {
  await viewer.open("three", "#search=coupons");
  assert.deepEqual(await viewer.names(), ["coupons"]);
  await viewer.press("2: unfair");
  assert.match(await page.locator(".map .empty").innerText(), /Nothing here changed/);
});

pageTest("equal builds say so", async () => {
  await viewer.open("same");
  assert.match(await page.locator(".totals .lede").innerText(), /The file kept its size/);
  assert.match((await viewer.names()).join(), /^\[\d+ unchanged\]$/);
});
