// The summary, the map and the table.
import assert from "node:assert/strict";

import { formatSize } from "../src/format.js";
import { expected, pageTest, viewer } from "./viewer.js";

const { page } = viewer;

pageTest("the totals and every grouping's rows are those of the JSON", async () => {
  await viewer.open("shop");
  const { section, waste } = expected;
  assert.deepEqual(await page.locator(".lede strong").allTextContents(),
    [section, waste].flatMap((sizes) => [sizes.file_bytes, sizes.memory_bytes]).map(formatSize));
  for (const view of ["section", "unit", "kind"]) {
    await viewer.press(view);
    const shown = await viewer.figures();
    assert.equal(Object.keys(shown).length, expected[view].rows.length);
    for (const row of expected[view].rows) {
      assert.deepEqual(shown[row.name].slice(0, 2), [row.file_bytes, row.memory_bytes], row.name);
    }
  }
  const lines = String(expected.text).split("\n");
  for (const { name, file_bytes: bytes } of section.rows) {
    const line = lines.find((each) => each.endsWith(`  ${name}`));
    assert.ok(line?.trimStart().startsWith(`${formatSize(bytes)}  `), line);
  }
  assert.deepEqual([1152, 1408, 10496].map(formatSize), ["1.12 KiB", "1.38 KiB", "10.2 KiB"]);
});

pageTest("a click zooms the map and the table, and crumbs, Back and links undo it", async () => {
  await viewer.open("shop");
  const outside = await viewer.names();
  await viewer.clickCell("main.cpp");
  const crumbs = await viewer.crumbs();
  assert.deepEqual(crumbs.slice(-2), ["src", "main.cpp"]);
  assert.deepEqual((await viewer.names()).slice(0, 3), ["stamps", "prices", "forgotten"]);

  const areaOf = async (/** @type {string} */ name) => {
    const { width, height } = await viewer.cell(name);
    return width * height / (await viewer.figures())[name][0];
  };
  assert.ok(Math.abs((await areaOf("stamps") / await areaOf("forgotten")) - 1) < 0.03);

  await page.reload();
  await page.locator(".crumbs").getByText("src").click();
  assert.equal((await viewer.crumbs()).at(-1), "src");
  await page.goBack();
  await viewer.row("stamps").waitFor();
  assert.deepEqual(await viewer.crumbs(), crumbs);
  await page.goBack();
  await viewer.row("stamps").waitFor({ state: "detached" });
  assert.deepEqual(await viewer.names(), outside);
});

pageTest("memory size brings zeroed data to the front, and headers sort", async () => {
  await viewer.open("shop", "#by=unit&zoom=src/main.cpp");
  await viewer.press("memory");
  assert.equal((await viewer.names())[0], "scratch");
  assert.ok((await viewer.cell("scratch")).width > 400);
  await viewer.press("Name");
  const names = await viewer.names();
  assert.deepEqual(names, [...names].sort());
  await viewer.press("Name ↑");
  assert.deepEqual(await viewer.names(), [...names].reverse());
});

pageTest("a long list comes in parts that sum to the whole", async () => {
  await viewer.open("shop", "#by=unit&zoom=src/many.cpp");
  const sum = async () => Object.values(await viewer.figures()).reduce((all, [a]) => all + a, 0);
  const before = await sum();
  assert.equal((await viewer.names()).length, 51);
  for (let part = 0; part < 3; part++) await page.getByText(/^\[\d+ more\]$/).click();
  assert.ok((await viewer.names()).includes("small0"));
  assert.equal(await sum(), before);
});

pageTest("search narrows as you type, and one Back undoes it", async () => {
  await viewer.open("shop");
  await viewer.press("namespace");
  await page.keyboard.type("/CART tot");
  assert.deepEqual(await viewer.crumbs(), ["All", "shop", "shop::Cart"]);
  assert.deepEqual(await viewer.names(), ["total(int) const"]);
  await viewer.cell("shop::Cart::total(int) const");
  await page.waitForURL(/search=CART\+tot/);
  await page.keyboard.type("(.*");
  assert.equal(await page.locator(".map .empty").textContent(), "Nothing matches.");
  await page.goBack();
  await viewer.row("[global namespace]").waitFor();
  assert.equal(await viewer.search.inputValue(), "");
});

pageTest("the keyboard opens, selects and zooms", async () => {
  await viewer.open("shop", "#by=unit&sort=-name");
  const press = async (/** @type {string[]} */ ...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return viewer.cursor.textContent();
  };
  assert.equal(await press("/", "Tab", "ArrowDown", "ArrowDown"), "src/main.cpp");
  assert.equal(await press("ArrowRight", "ArrowRight"), "stamps");
  assert.equal(await viewer.details.locator("h2").textContent(), "stamps");
  assert.equal(await press("ArrowLeft"), "src/main.cpp");
  assert.equal(await press("Enter", "ArrowDown"), "stamps");
  assert.deepEqual(await viewer.crumbs(), ["All", "src/main.cpp"]);
  assert.equal(await press("Backspace"), "src/main.cpp");
  assert.deepEqual(await viewer.crumbs(), ["All"]);
  await page.keyboard.press("Escape");
  assert.ok(await viewer.details.isHidden());
});

pageTest("the map follows the dark scheme, and a narrow window scrolls only down", async () => {
  await viewer.open("shop", "#by=unit&selected=src/main.cpp&selected=main");
  const [light] = await viewer.colour("prices");
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 360, height: 700 });
  await page.waitForFunction(() => (document.querySelector("canvas")?.width ?? 0) < 360);
  assert.ok((await viewer.colour("prices"))[0] < light - 50);
  for (const name of ["shop", "waste", "unfair"]) {
    await viewer.open(name);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
  }
});
