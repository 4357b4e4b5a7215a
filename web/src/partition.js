// Groups some rows by key, and sums each group. A section can have 100,000 symbols, so groups are
// slots in typed arrays, and only those that are shown become objects.

/** @import { Sums } from "./metrics.js" */

/**
 * @param {Float64Array} values
 * @param {Int32Array} rows
 * @param {Int32Array} slots
 * @param {number} count
 */
function sumBySlot(values, rows, slots, count) {
  const sums = new Float64Array(count);
  for (let at = 0; at < rows.length; at++) sums[slots[at]] += values[rows[at]];
  return sums;
}

export class Partition {
  /** @type {{rows: Int32Array, ends: Int32Array} | undefined} */
  #sorted;

  /**
   * @param {Int32Array} rows
   * @param {(row: number) => number} keyOf
   * @param {Float64Array[]} columns What to sum, weights first.
   * @param {Int32Array} slotOfKey Scratch space, all -1, and left so.
   */
  constructor(rows, keyOf, columns, slotOfKey) {
    const [weights] = columns;
    const most = Math.min(rows.length, slotOfKey.length);
    const slots = new Int32Array(rows.length);
    const keys = new Int32Array(most);
    const leads = new Int32Array(most);
    let count = 0;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      const key = keyOf(row);
      let slot = slotOfKey[key];
      if (slot < 0) {
        slot = slotOfKey[key] = count++;
        keys[slot] = key;
        leads[slot] = row;
      } else if (weights[row] > weights[leads[slot]]) {
        leads[slot] = row;
      }
      slots[at] = slot;
    }
    for (let slot = 0; slot < count; slot++) slotOfKey[keys[slot]] = -1;
    this.count = count;
    this.keys = keys.subarray(0, count);
    /** The heaviest row of each slot. */
    this.leads = leads;
    this.rows = rows;
    this.slots = slots;
    /** For each of the columns, one for each slot. */
    this.sums = columns.map((values) => sumBySlot(values, rows, slots, this.count));
    this.weights = this.sums[0];
  }

  /**
   * Counts and sums the slots that pass, but for some.
   * @param {(slot: number) => boolean} passes
   * @param {number[]} but
   * @returns {{count: number, sums: Sums}}
   */
  rest(passes, but = []) {
    const counts = new Uint8Array(this.count);
    for (const slot of but) counts[slot] = 1;
    let count = 0;
    for (let slot = 0; slot < counts.length; slot++) {
      count += counts[slot] = counts[slot] === 0 && passes(slot) ? 1 : 0;
    }
    const sums = this.sums.map((values) => {
      let sum = 0;
      for (let slot = 0; slot < counts.length; slot++) sum += counts[slot] * values[slot];
      return sum;
    });
    return { count, sums };
  }

  /**
   * For each slot, the label that holds most of its weight, if one does (Boyer and Moore).
   * @param {Int32Array} labels Of each row.
   * @param {Float64Array} weights
   */
  majorities(labels, weights) {
    const { rows, slots } = this;
    const winners = new Int32Array(this.count);
    for (let slot = 0; slot < winners.length; slot++) winners[slot] = labels[this.leads[slot]];
    const margins = new Float64Array(this.count);
    for (let at = 0; at < rows.length; at++) {
      const slot = slots[at];
      const row = rows[at];
      margins[slot] += labels[row] === winners[slot] ? weights[row] : -weights[row];
      if (margins[slot] < 0) {
        margins[slot] = -margins[slot];
        winners[slot] = labels[row];
      }
    }
    return winners;
  }

  /** @param {number} slot */
  rowsOf(slot) {
    const { rows, ends } = this.#sorted ??= this.#sortRows();
    return rows.subarray(slot === 0 ? 0 : ends[slot - 1], ends[slot]);
  }

  /**
   * The first `limit` slots that pass, in order, without sorting the rest.
   * @param {number} limit
   * @param {(slot: number) => boolean} passes
   * @param {(left: number, right: number) => number} compare
   */
  first(limit, passes, compare) {
    /** @type {number[]} */
    const best = [];
    let bar = -1;
    for (let slot = 0; slot < this.count; slot++) {
      if (!passes(slot) || (bar >= 0 && compare(slot, bar) >= 0)) continue;
      if (best.push(slot) >= 2 * limit) {
        best.sort(compare).length = limit;
        bar = best[limit - 1];
      }
    }
    return best.sort(compare).slice(0, limit);
  }

  #sortRows() {
    const { slots } = this;
    const ends = new Int32Array(this.count + 1);
    for (let at = 0; at < slots.length; at++) ends[slots[at] + 1]++;
    for (let slot = 1; slot < this.count; slot++) ends[slot] += ends[slot - 1];
    const rows = new Int32Array(slots.length);
    for (let at = 0; at < slots.length; at++) rows[ends[slots[at]]++] = this.rows[at];
    return { rows, ends };
  }
}
