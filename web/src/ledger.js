// Every byte, labelled in each view; src/report/html/ledger.h explains items, spots and entries.
// Columns are decoded when they are first asked for, so that a large page opens at once.
import { memo } from "./memo.js";

/** @import { Measure } from "./types.js" */

const OWN_KINDS = ["constants", "data", "zeroed", "code"];

/**
 * @param {Int32Array} values
 * @param {Int32Array} indexes
 */
function gather(values, indexes) {
  const result = new Int32Array(indexes.length);
  for (let at = 0; at < indexes.length; at++) result[at] = values[indexes[at]];
  return result;
}

/**
 * What a tree is made of: items, or entries where a grouping cuts through items.
 * @typedef {object} Rows
 * @property {Int32Array} item Of each row.
 * @property {(view: string) => Int32Array} labels
 * @property {(measure: Measure, side: number) => Float64Array} sizes
 * @property {(item: number) => number} rowOf The row that stands for an item, or -1.
 */

export class Ledger {
  /** @param {import("./parts.js").Parts} parts */
  constructor(parts) {
    this.parts = parts;
    /** The entries of an item run from its start to that of the next. */
    this.starts = parts.starts("entry.counts");
    this.itemCount = this.starts.length - 1;
    this.names = memo((/** @type {string} */ view) => parts.lines(`names.${view}`));
    /** For each long name of a symbol, a shorter one. */
    this.briefs = memo(() => parts.lines("briefs"));
    /** The rows of the symbol view that are no names from the program. */
    this.unnamed = memo(() => this.names("symbol").filter((name) => name.startsWith("[")));
    this.entries = this.#entryRows();
    this.items = this.#itemRows();
  }

  /** @param {string} view */
  has(view) {
    return this.parts.has(`names.${view}`);
  }

  /** @param {string[]} views */
  rowsFor(views) {
    return views.some((view) => this.parts.has(`spot.${view}`)) ? this.entries : this.items;
  }

  /**
   * @param {string} view
   * @param {number} item
   */
  label(view, item) {
    return this.has(view) ? this.names(view)[this.items.labels(view)[item]] : "";
  }

  /** @param {number} item */
  entriesOf(item) {
    const first = this.starts[item];
    return Array.from({ length: this.starts[item + 1] - first }, (_, index) => first + index);
  }

  /** @returns {Rows} */
  #entryRows() {
    const { parts, starts } = this;
    const spots = parts.indexes("entry.spot");
    const item = new Int32Array(spots.length);
    for (let each = 0, entry = 0; each < this.itemCount; each++) {
      while (entry < starts[each + 1]) item[entry++] = each;
    }
    /** @type {Rows["sizes"]} */
    const sizes = memo((measure, side) => {
      const values = parts.numbers(`entry.${measure}.${side}`);
      if (measure === "memory") {
        const file = sizes("file", side);
        for (let at = 0; at < values.length; at++) {
          if (values[at] > 0) values[at] = values[at] === 1 ? file[at] : values[at] - 1;
        }
      }
      return values;
    });
    return {
      item,
      sizes,
      labels: memo((view) => parts.has(`spot.${view}`)
        ? gather(parts.steps(`spot.${view}`), spots)
        : gather(this.items.labels(view), item)),
      rowOf: (each) => this.#mainEntries()[each],
    };
  }

  /** @returns {Rows} */
  #itemRows() {
    const { parts, entries, starts } = this;
    return {
      item: new Int32Array(this.itemCount).map((_, item) => item),
      sizes: memo((measure, side) => {
        const sizes = entries.sizes(measure, side);
        const sums = new Float64Array(this.itemCount);
        for (let at = 0; at < sizes.length; at++) sums[entries.item[at]] += sizes[at];
        return sums;
      }),
      labels: memo((view) => parts.has(`item.${view}`)
        ? parts.steps(`item.${view}`)
        : gather(entries.labels(view), this.#mainEntries())),
      rowOf: (item) => starts[item] < starts[item + 1] ? item : -1,
    };
  }

  /** For each item, the entry with its own bytes; failing that, its largest. */
  #mainEntries = memo(() => {
    // A function is code even where its tables and its name take more room.
    const ranks = this.names("kind").map((kind) => OWN_KINDS.indexOf(kind) + 1);
    const kinds = this.entries.labels("kind");
    const sizes = this.entries.sizes("file", 0);
    const main = new Int32Array(this.itemCount).fill(-1);
    for (let item = 0; item < this.itemCount; item++) {
      for (let entry = this.starts[item], best = -1; entry < this.starts[item + 1]; entry++) {
        const score = (ranks[kinds[entry]] * 2 ** 48) + sizes[entry];
        if (score > best) {
          best = score;
          main[item] = entry;
        }
      }
    }
    return main;
  });
}
