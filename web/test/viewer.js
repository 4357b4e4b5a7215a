// What the tests do to a page, in the terms of someone who uses it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { launch, load, watch } from "./browser.js";

export const folder = process.env.TARE_PAGES ?? assert.fail("TARE_PAGES is not set");
export const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));

const browser = await launch();
const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
const faults = watch(page);
after(() => browser.close());

export const viewer = {
  page,
  faults,
  details: page.locator(".details"),
  search: page.locator("input"),
  cursor: page.locator("[aria-selected] .text"),

  /** @param {string} name */
  async open(name, fragment = "") {
    // A query keeps the browser from taking this for a move within the last page.
    await load(page, join(folder, `${name}.html`), `?${opened++}${fragment}`);
  },

  /** @param {string} name Of a button. */
  press: (name) => page.getByRole("button", { name, exact: true }).click(),

  crumbs: () => page.locator(".crumbs > *").allTextContents(),

  /** @param {string} name */
  row: (name) => page.locator("[role=row]").getByText(name, { exact: true }),

  names: () => page.locator("[aria-level='1'] .text").allTextContents(),

  /**
   * The exact numbers in each of some rows, by the row's name.
   * @returns {Promise<Record<string, number[]>>}
   */
  async figures(rows = "[aria-level='1']", name = ".text") {
    return Object.fromEntries(await page.locator(rows).evaluateAll((all, selector) =>
      all.map((row) => [row.querySelector(selector)?.textContent, [...row.querySelectorAll(".size")]
        .map((cell) => parseInt(cell.getAttribute("title")?.replaceAll(",", "") ?? ""))]), name));
  },

  /**
   * Sweeps the pointer over the map until the tooltip gives a name, and returns that cell's box.
   * @param {string} name
   */
  async cell(name) {
    const found = await page.locator("canvas").evaluate((canvas, wanted) => {
      const { left, top, right, bottom } = canvas.getBoundingClientRect();
      for (let clientY = top + 5; clientY < bottom; clientY += 16) {
        for (let clientX = left + 5; clientX < right; clientX += 32) {
          canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
          if (document.querySelector(".tooltip strong")?.textContent === wanted) {
            return document.querySelector(".outline.hovered")?.getBoundingClientRect();
          }
        }
      }
    }, name);
    return found ?? assert.fail(`the map has no cell for ${name}`);
  },

  /** @param {string} name */
  async clickCell(name) {
    const { x, y } = await this.cell(name);
    await page.mouse.click(x + 4, y + 4);
  },

  /**
   * The red, green and blue near the lower right corner of a cell, where no text is. Of stripes,
   * the darker is taken.
   * @param {string} name
   */
  async colour(name) {
    return page.locator("canvas").evaluate((canvas, { right, bottom }) => {
      const { left, top } = canvas.getBoundingClientRect();
      const pen = new OffscreenCanvas(6, 1).getContext("2d");
      pen?.drawImage(/** @type {HTMLCanvasElement} */ (canvas), left - right + 8, top - bottom + 3);
      const strip = [...pen?.getImageData(0, 0, 6, 1).data ?? []];
      return [0, 1, 2, 3, 4, 5].map((x) => strip.slice(4 * x, 4 * (x + 1)))
        .reduce((darkest, pixel) => pixel[1] < darkest[1] ? pixel : darkest);
    }, await this.cell(name));
  },

  clipboard: () => page.evaluate(() => navigator.clipboard.readText()),
};

let opened = 0;

/**
 * A test that also fails on any console message, error or request.
 * @param {string} title
 * @param {() => Promise<void>} steps
 */
export function pageTest(title, steps) {
  test(title, async () => {
    await page.setViewportSize({ width: 1200, height: 900 });
    await page.emulateMedia({ colorScheme: "light" });
    faults.length = 0;
    await steps();
    assert.deepEqual(faults, []);
  });
}
