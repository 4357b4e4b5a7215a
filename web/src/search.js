// Search as you type: every word must occur, in any case, in one of the names on a row's path.
import { memoLast } from "./memo.js";

/** @param {string} search */
export function wordsOf(search) {
  return search.toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * @param {Uint8Array} passes One for each of `rows`.
 * @param {Int32Array} rows
 * @param {Int32Array} labels
 * @param {Uint8Array} matches One for each label.
 */
function markMatches(passes, rows, labels, matches) {
  for (let at = 0; at < rows.length; at++) passes[at] |= matches[labels[rows[at]]];
}

/**
 * @param {Int32Array} rows
 * @param {Uint8Array} passes
 */
function kept(rows, passes) {
  const result = new Int32Array(rows.length);
  let count = 0;
  for (let at = 0; at < rows.length; at++) {
    if (passes[at]) result[count++] = rows[at];
  }
  return result.subarray(0, count);
}

/** Finds the names of one view that hold a word. */
class NameIndex {
  /** @param {string[]} names */
  constructor(names) {
    this.names = names;
    /** @type {Map<string, Uint8Array>} */
    this.recent = new Map();
  }

  /** @param {string} word */
  matches(word) {
    const known = this.recent.get(word);
    if (known) return known;
    const { names } = this;
    const pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    // Typing on can only narrow what the last keystroke found.
    const wider = this.recent.get(word.slice(0, -1));
    const found = new Uint8Array(names.length);
    for (let label = 0; label < names.length; label++) {
      if ((!wider || wider[label]) && pattern.test(names[label])) found[label] = 1;
    }
    if (this.recent.size > 64) this.recent.clear();
    this.recent.set(word, found);
    return found;
  }
}

export class Search {
  /** @type {Map<string, NameIndex>} */
  #indexes = new Map();

  /** @param {import("./report.js").Report} report */
  constructor(report) {
    this.report = report;
  }

  /** The rows of a hierarchy that have bytes, and that a search and a choice of waste leave. */
  rows = memoLast((
    /** @type {import("./hierarchy.js").Hierarchy} */ hierarchy,
    /** @type {string} */ search,
    /** @type {string} */ only,
  ) => {
    let rows = this.#candidates(hierarchy.rows, only);
    for (const word of wordsOf(search)) {
      const passes = new Uint8Array(rows.length);
      for (const [level, view] of hierarchy.views.entries()) {
        markMatches(passes, rows, hierarchy.labels[level], this.#index(view).matches(word));
      }
      rows = kept(rows, passes);
    }
    return rows;
  });

  #candidates = memoLast((
    /** @type {import("./ledger.js").Rows} */ { item },
    /** @type {string} */ only,
  ) => {
    const { ledger: { starts, itemCount }, waste } = this.report;
    const wanted = new Uint8Array(itemCount).fill(waste?.knows(only) ? 0 : 1);
    for (const index of waste?.knows(only) ? waste.chosen(only) : []) {
      for (const each of waste?.itemsOf(index) ?? []) wanted[each] = 1;
    }
    const rows = new Int32Array(item.length);
    let count = 0;
    for (let row = 0; row < item.length; row++) {
      if (wanted[item[row]] && starts[item[row]] < starts[item[row] + 1]) rows[count++] = row;
    }
    return rows.subarray(0, count);
  });

  /** @param {string} view */
  #index(view) {
    const index = this.#indexes.get(view) ?? new NameIndex(this.report.ledger.names(view));
    this.#indexes.set(view, index);
    return index;
  }
}
