// All that a page holds.
import { groupingsOf } from "./groupings.js";
import { Ledger } from "./ledger.js";
import { Symbols } from "./symbols.js";
import { Waste } from "./waste.js";

/** @import { About, Measure } from "./types.js" */

export class Report {
  /** @param {import("./parts.js").Parts} parts */
  constructor(parts) {
    /** @type {About} */
    this.about = JSON.parse(parts.text("about"));
    this.ledger = new Ledger(parts);
    this.waste = parts.has("waste") ? new Waste(parts) : undefined;
    this.symbols = this.about.diff ? undefined : new Symbols(parts, this.ledger);
    this.groupings = groupingsOf(this.ledger, this.about);
    const rows = this.about.start.rows ?? 50;
    /** How many rows or findings are added at a time. More than the limit would feel slow. */
    this.pageSize = Math.min(rows || Infinity, 1000);
  }

  /**
   * The bytes of each kind, in the order of the ledger's names.
   * @param {Measure} measure
   * @param {number} side
   */
  byKind(measure, side) {
    const { entries } = this.ledger;
    const kinds = entries.labels("kind");
    const sizes = entries.sizes(measure, side);
    const sums = new Float64Array(this.ledger.names("kind").length);
    for (let entry = 0; entry < sizes.length; entry++) sums[kinds[entry]] += sizes[entry];
    return sums;
  }

  /** @param {Measure} measure */
  total(measure, side = 0) {
    return this.ledger.items.sizes(measure, side).reduce((sum, size) => sum + size, 0);
  }

  /**
   * The file's size is no guide where it is not what is shipped or flashed.
   * @returns {Measure}
   */
  firstMeasure() {
    const { measure } = this.about.start;
    if (measure === "file" || measure === "memory") return measure;
    const debug = this.byKind("file", 0)[this.ledger.names("kind").indexOf("debug")] ?? 0;
    const unloaded = this.about.firmware || debug > this.total("file") / 3;
    return unloaded && this.total("memory") > 0 ? "memory" : "file";
  }
}
