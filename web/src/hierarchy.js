// The names that a grouping can give its nodes. Each has a number, its key, so that rows can be
// grouped without touching a string. A label leads to one key, or for a path to one for each step.

/** @import { Ledger } from "./ledger.js" */

/** @type {Record<string, string>} */
const SEPARATORS = { source: "/", directory: "/", inline: "/", namespace: "::" };

/** @typedef {{name: string, children: Map<string, Step>, labels: number[]}} Step */

/**
 * @param {string[]} labels
 * @param {string} separator
 * @param {(label: string) => boolean} skips
 */
function trieOf(labels, separator, skips) {
  /** @type {Step} */
  const root = { name: "", children: new Map(), labels: [] };
  for (const [index, label] of labels.entries()) {
    if (skips(label)) continue;
    let step = root;
    const names = label.startsWith("[") ? [label] : label.split(separator);
    // The root folder is no step of its own.
    if (names.length > 1 && names[0] === "") names.splice(0, 2, separator + names[1]);
    for (const name of names) {
      const next = step.children.get(name) ?? { name, children: new Map(), labels: [] };
      step.children.set(name, next);
      step = next;
    }
    step.labels.push(index);
  }
  return root;
}

/**
 * Labels that would only repeat the level next to them, such as `[padding]` in `[padding]`.
 * @param {Ledger} ledger
 * @param {string[]} views
 * @param {number} level
 */
function repeatsOf(ledger, views, level) {
  const repeats = new Set(views.at(-1) === "symbol" ? ledger.unnamed() : []);
  if (["namespace,scope", "input,member"].includes(`${views[level - 1]},${views[level]}`)) {
    for (const name of ledger.names(views[level - 1])) repeats.add(name);
  }
  return repeats;
}

export class Hierarchy {
  /**
   * @param {Ledger} ledger
   * @param {string[]} views
   */
  constructor(ledger, views) {
    this.views = views;
    this.rows = ledger.rowsFor(views);
    this.labels = views.map((view) => this.rows.labels(view));
    /** The last level's labels are their own keys. The keys of groups follow. */
    this.leafNames = ledger.names(views[views.length - 1]);
    this.leafBriefs = views.at(-1) === "symbol" ? ledger.briefs() : [];
    /** @type {{name: string, whole: string, level: number, depth: number}[]} */
    this.groups = [];
    /**
     * For each level but the last, and each step of its paths: the key of each label, or -1.
     * @type {Int32Array[][]}
     */
    this.steps = views.slice(0, -1).map(() => []);
    for (const level of this.steps.keys()) this.#addLevel(ledger, level);
    this.keyCount = this.leafNames.length + this.groups.length;
  }

  /**
   * Undefined for the key of a leaf.
   * @param {number} key
   */
  group(key) {
    return key < this.leafNames.length ? undefined : this.groups[key - this.leafNames.length];
  }

  /** @param {{level: number, depth: number}} group */
  holdsOnlyLeaves({ level, depth }) {
    return level === this.steps.length - 1 && depth === this.steps[level].length - 1;
  }

  /**
   * Gives the key of a row among the children of a group, or of the root.
   * @param {{level: number, depth: number}} [parent]
   * @returns {(row: number) => number}
   */
  keysUnder({ level, depth } = { level: 0, depth: -1 }) {
    const labels = this.labels[level];
    if (level === this.steps.length) return (row) => labels[row];
    const keys = this.steps[level][depth + 1];
    const next = this.keysUnder({ level: level + 1, depth: -1 });
    return keys ? (row) => keys[labels[row]] >= 0 ? keys[labels[row]] : next(row) : next;
  }

  /**
   * @param {Ledger} ledger
   * @param {number} level
   */
  #addLevel(ledger, level) {
    const names = ledger.names(this.views[level]);
    const separator = SEPARATORS[this.views[level]];
    const repeats = repeatsOf(ledger, this.views, level);
    const steps = this.steps[level];
    /** @type {(name: string, whole: string, depth: number) => number} */
    const addKey = (name, whole, depth) => {
      steps[depth] ??= new Int32Array(names.length).fill(-1);
      return this.leafNames.length + this.groups.push({ name, whole, level, depth }) - 1;
    };
    if (!separator) {
      for (const [label, name] of names.entries()) {
        const key = addKey(name, name, 0);
        steps[0][label] = repeats.has(name) ? -1 : key;
      }
      return;
    }
    /** @type {(first: Step, prefix: string, keys: number[]) => void} */
    const addSteps = (first, prefix, keys) => {
      let step = first;
      let { name } = first;
      // A folder that holds one thing would cost a click and tell nothing.
      while (step.labels.length === 0 && step.children.size === 1) {
        [step] = step.children.values();
        name += separator + step.name;
      }
      const path = [...keys, addKey(name, prefix + name, keys.length)];
      for (const label of step.labels) {
        for (const [depth, key] of path.entries()) steps[depth][label] = key;
      }
      for (const child of step.children.values()) addSteps(child, prefix + name + separator, path);
    };
    const root = trieOf(names, separator, (name) => repeats.has(name));
    for (const step of root.children.values()) addSteps(step, "", []);
  }
}
