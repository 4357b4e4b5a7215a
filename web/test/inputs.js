// Pages of other inputs and options, and links that were not made by the page.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { formatSize } from "../src/format.js";
import { expected, folder, pageTest, viewer } from "./viewer.js";

const { page } = viewer;
const pressed = () => page.locator(".options [aria-pressed=true]").allTextContents();

pageTest("each kind of input starts with the view that tells most", async () => {
  for (const [name, view] of Object.entries({
    stripped: ["section", "file"], archive: ["file", "file"], by: ["kind › unit", "memory"],
    firmware: ["directory", "memory"],
  })) {
    await viewer.open(name);
    assert.deepEqual(await pressed(), view, name);
  }
  const { flash_bytes: flash, ram_bytes: ram } = expected.firmware;
  assert.equal(await page.locator(".totals .lede").textContent(),
    `${formatSize(flash)} of flash, ${formatSize(ram)} of RAM`);
  await viewer.press("region");
  const regions = await viewer.figures();
  assert.equal(regions.flash[1] + regions["flash and RAM"][1], flash);
});

pageTest("a filter that leaves nothing still gives a page", async () => {
  await viewer.open("empty");
  assert.match(await page.locator("body").innerText(), /The filter left out[^]*Nothing matches/);
});

pageTest("a chain passes through symbols that the filter excludes", async () => {
  await viewer.open("filtered", "#search=Cart::total");
  await viewer.clickCell("shop::Cart::total(int) const");
  assert.deepEqual(await viewer.details.locator(".chain li").allTextContents(),
    ["[filtered out]", "main", "[filtered out]", "shop::Cart::total(int) const"]);
});

pageTest("a filtered diff has only the matching symbols", async () => {
  await viewer.open("filtered-diff");
  assert.deepEqual(await page.locator(".changes .what").allTextContents(), ["coupons"]);
});

pageTest("a link to what is not there shows what is", async () => {
  await viewer.open("shop", "#tab=x&by=__proto__&measure=&only=99&sort=%&build=7&selected=gone");
  assert.deepEqual([await pressed(), await viewer.crumbs()], [["directory", "file"], ["All"]]);
  await viewer.open("shop", "#by=unit&zoom=src/main.cpp&zoom=gone");
  assert.deepEqual(await viewer.crumbs(), ["All", "src/main.cpp"]);
});

pageTest("a damaged page says so", async () => {
  const html = readFileSync(join(folder, "shop.html"), "utf8");
  writeFileSync(join(folder, "damaged.html"), html.replace(/(data-part="about">.{40}).{40}/, "$1"));
  await viewer.open("damaged");
  assert.match(await page.locator("body").innerText(), /This report cannot be shown/);
  viewer.faults.length = 0;
});
