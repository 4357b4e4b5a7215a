// What is summed for each node of a tree, and how the table shows it.
import { formatChange, formatSize } from "./format.js";

/** @import { Measure } from "./types.js" */

/**
 * The sums of a node: first its weight, which is its area in the map, and then the others.
 * @typedef {number[]} Sums
 */
/**
 * @typedef {object} Column
 * @property {string} id
 * @property {string} title
 * @property {(sums: Sums) => number} value
 * @property {(value: number) => string} format
 */
/**
 * @typedef {object} Metrics
 * @property {Float64Array[]} values For each of the sums, one for each row.
 * @property {Column[]} columns
 * @property {boolean} isDiff
 * @property {(sums: Sums) => number} waste Besides that of layout.
 * @property {(sums: Sums) => number} layout What stripping or less padding would save.
 * @property {(sums: Sums) => number} change
 */

/**
 * A program's tree weighs one measure, and also sums the other and the waste.
 * @param {import("./ledger.js").Rows} rows
 * @param {Measure} measure
 * @param {boolean} hasWaste
 * @returns {Metrics}
 */
export function sizeMetrics(rows, measure, hasWaste) {
  /** @type {(id: string, title: string) => Column} */
  const sizeColumn = (id, title) => ({
    id, title, format: formatSize, value: (sums) => sums[id === measure ? 0 : 1],
  });
  const columns = [sizeColumn("file", "File"), sizeColumn("memory", "Memory")];
  /** @type {Column["value"]} */
  const value = (sums) => sums[2] + sums[3];
  if (hasWaste) columns.push({ id: "waste", title: "Waste", format: formatSize, value });
  const other = measure === "file" ? "memory" : "file";
  return {
    values: [
      rows.sizes(measure, 0), rows.sizes(other, 0), rows.sizes(measure, 1), rows.sizes(measure, 2)],
    columns,
    isDiff: false,
    waste: (sums) => sums[2],
    layout: (sums) => sums[3],
    change: () => 0,
  };
}

/**
 * A diff's tree weighs growth and shrinkage alike, so that one cannot hide the other.
 * @param {import("./ledger.js").Rows} rows
 * @param {Measure} measure
 * @param {number} build
 * @returns {Metrics}
 */
export function changeMetrics(rows, measure, build) {
  const [before, after] = [rows.sizes(measure, 0), rows.sizes(measure, build)];
  const changed = new Float64Array(before.length);
  for (let row = 0; row < changed.length; row++) changed[row] = Math.abs(after[row] - before[row]);
  /** @type {Column["value"]} */
  const change = (sums) => sums[2] - sums[1];
  return {
    values: [changed, before, after],
    columns: [
      { id: "old", title: "Old", format: formatSize, value: (sums) => sums[1] },
      { id: "new", title: "New", format: formatSize, value: (sums) => sums[2] },
      { id: "change", title: "Change", format: formatChange, value: change },
    ],
    isDiff: true,
    waste: () => 0,
    layout: () => 0,
    change,
  };
}

/**
 * In a diff, whether only one of the builds has these bytes.
 * @param {Sums} sums
 */
export function statusOf([, before, after]) {
  return before === after ? "" : before === 0 ? "added" : after === 0 ? "removed" : "";
}
