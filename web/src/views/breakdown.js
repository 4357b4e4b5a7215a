// The table of what some rows pay for, kind by kind.
import { element, sizeElement } from "../dom.js";
import { formatChange, kindClass, trendOf } from "../format.js";

/** @import { App } from "../types.js" */

const SECTIONS_NAMED = 3;

/**
 * @param {App} app
 * @param {import("../ledger.js").Rows} rows
 * @param {Iterable<number>} chosen
 */
function sumByKind({ report, history }, rows, chosen) {
  const { ledger } = report;
  const { entries, starts } = ledger;
  const { measure, build } = history.state;
  const [left, right] = report.about.diff
    ? [entries.sizes(measure, 0), entries.sizes(measure, Number(build) - 1)]
    : [entries.sizes("file", 0), entries.sizes("memory", 0)];
  const [kinds, sections] = [entries.labels("kind"), entries.labels("section")];
  const sums = ledger.names("kind").map((name) =>
    ({ name, left: 0, right: 0, sections: /** @type {number[]} */ ([]) }));
  for (const row of chosen) {
    const end = rows === entries ? row + 1 : starts[row + 1];
    for (let entry = rows === entries ? row : starts[row]; entry < end; entry++) {
      const sum = sums[kinds[entry]];
      sum.left += left[entry];
      sum.right += right[entry];
      if (sum.sections.length <= SECTIONS_NAMED && !sum.sections.includes(sections[entry])) {
        sum.sections.push(sections[entry]);
      }
    }
  }
  return sums.filter((sum) => sum.left + sum.right > 0)
    .sort((one, other) => Math.max(other.left, other.right) - Math.max(one.left, one.right));
}

/**
 * @param {App} app
 * @param {import("../ledger.js").Rows} rows
 * @param {Iterable<number>} chosen
 */
export function breakdown(app, rows, chosen) {
  const { about, ledger } = app.report;
  const sums = sumByKind(app, rows, chosen);
  /** @type {(left: number, right: number) => import("../dom.js").Child[]} */
  const sizes = (left, right) => [sizeElement("td", left), sizeElement("td", right), about.diff
    && sizeElement("td", right - left, trendOf(right - left), formatChange(right - left))];
  const lines = sums.map(({ name, left, right, sections }) => {
    const where = sections.map((section, index) =>
      index < SECTIONS_NAMED ? ledger.names("section")[section] : "…").join(" ");
    return element("tr", {},
      element("th", { scope: "row", title: about.meanings[name] ?? "" },
        element("span", `swatch ${kindClass(name)}`), name),
      element("td", { class: "where faint", title: where }, where), ...sizes(left, right));
  });
  const total = (/** @type {"left" | "right"} */ side) =>
    sums.reduce((bytes, sum) => bytes + sum[side], 0);
  const titles = about.diff ? ["old", "new", "change"] : ["file", "memory"];
  return element("table", "breakdown",
    element("thead", {}, element("tr", {}, element("td", { colspan: 2 }),
      ...titles.map((title) => element("th", "size", title)))),
    element("tbody", {}, ...lines),
    lines.length > 1 && element("tfoot", {}, element("tr", {},
      element("th", { colspan: 2 }, "total"), ...sizes(total("left"), total("right")))));
}
