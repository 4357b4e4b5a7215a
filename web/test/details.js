// A selected symbol, and the findings.
import assert from "node:assert/strict";

import { expected, pageTest, viewer } from "./viewer.js";

const { page, details } = viewer;

pageTest("a symbol shows what it pays for, its line, and the chain that keeps it", async () => {
  await viewer.open("shop", "#search=Cart::total");
  await viewer.clickCell("shop::Cart::total(int) const");
  assert.equal(await viewer.cursor.textContent(), "shop::Cart::total(int) const");
  assert.match(await details.locator("dl").innerText(), /src\/cart\/total\.cpp:5\b/);
  const costs = await viewer.figures(".breakdown :is(tbody, tfoot) tr", "th");
  assert.deepEqual(Object.keys(costs).sort(), ["code", "symbols", "total", "unwind"]);
  assert.deepEqual(costs.total, Object.values(await viewer.figures())[0].slice(0, 2));
  assert.deepEqual(await details.locator(".chain li").allTextContents(),
    ["_start", "main", "shop::checkout(int)", "shop::Cart::total(int) const"]);
  assert.match(await details.locator(".chain p").innerText(), /it is the entry point/);

  // The search hides `main`, so following the link must lift it.
  await details.getByRole("button", { name: "main" }).click();
  assert.equal(await viewer.cursor.textContent(), "main");
  assert.equal(await viewer.search.inputValue(), "");
  assert.ok(await page.locator(".outline.selected").isVisible());
});

pageTest("each copy has its own chain", async () => {
  await viewer.open("shop");
  await viewer.clickCell("rates");
  assert.equal(await page.locator("[aria-selected] .tag").textContent(), "×2");
  assert.match(await details.locator("dl").innerText(), /include\/rates\.h:2\b/);
  const keeper = () => details.locator(".chain li").nth(-2).textContent();
  const keepers = [await keeper()];
  await details.locator(".copies button").click();
  keepers.push(await keeper());
  assert.deepEqual(keepers.sort(), ["main", "shop::Cart::total(int) const"]);
});

pageTest("waste is marked where it lies", async () => {
  await viewer.open("shop", "#by=unit&zoom=src/main.cpp");
  const [used, dead] = [await viewer.colour("prices"), await viewer.colour("forgotten")];
  assert.ok(dead[1] < used[1] - 30, `${dead} is no redder than ${used}`);
  const figures = await viewer.figures();
  const stripped = figures.prices[0] - figures.prices[1];
  assert.deepEqual([figures.prices[2], figures.forgotten[2]], [stripped, figures.forgotten[0]]);
  await viewer.row("forgotten").click();
  assert.match(await details.locator(".chain").innerText(), /No root reaches it/);
  await details.getByText("Code and data that nothing uses").click();
  assert.match(await page.locator(".finding").innerText(), /forgotten[^]*--gc-sections/);
  await page.goBack();
  await viewer.cell("forgotten");
});

pageTest("`waste` starts with findings, with remedies to copy and a way to the map", async () => {
  await viewer.open("waste");
  const titles = () => page.locator(".finding h2").allTextContents();
  /** @type {{name: string, remedy: string}[]} */
  const findings = expected.waste.findings;
  assert.equal((await titles()).length, 2);
  await page.getByRole("button", { name: "Show more" }).click();
  assert.deepEqual(await titles(), findings.map(({ name }) => name));

  await page.locator(".findings nav").getByText("Copies of the same data").click();
  await viewer.search.fill("rates.h");
  assert.deepEqual(await titles(), ["rates"]);
  const remedy = findings.find(({ name }) => name === "rates")?.remedy ?? "";
  await viewer.press("Copy");
  assert.equal(await viewer.clipboard(), remedy);
  await page.locator(".snippet").first().click();
  assert.equal(await viewer.clipboard(), remedy.split("`")[1]);

  await page.getByText("Show in the map").click();
  assert.deepEqual(await viewer.names(), ["rates"]);
  await page.locator(".chip").click();
  assert.deepEqual(await viewer.crumbs(), ["All"]);
});
