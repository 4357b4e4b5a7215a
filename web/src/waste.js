// The findings of a page, and the items that each concerns.
import { memo } from "./memo.js";

/** @import { WasteData } from "./types.js" */

/** @type {Record<string, string>} */
const TITLES = {
  "duplicate-data": "Copies of the same data",
  "static-init": "Objects built at start-up",
  "duplicate-code": "Identical functions",
  "dead-code": "Code and data that nothing uses",
  "dead-vtable": "Classes that are never created",
  relocations: "Pointers that the loader fills in",
  exports: "Needless exports",
  layout: "Strippable bytes and padding",
};

/** @param {string} kind */
export function titleOf(kind) {
  return TITLES[kind] ?? kind;
}

export class Waste {
  /** @param {import("./parts.js").Parts} parts */
  constructor(parts) {
    /** @type {WasteData} */
    this.data = JSON.parse(parts.text("waste"));
    this.findings = this.data.findings;
    this.lists = memo(() => ({
      starts: parts.starts("finding.counts"),
      subjects: parts.indexes("finding.subjects"),
      items: parts.indexes("finding.items"),
    }));
  }

  /**
   * The items that a finding is about, or would take bytes from.
   * @param {number} index
   */
  itemsOf(index) {
    const { starts, items } = this.lists();
    return items.subarray(starts[index], starts[index + 1]);
  }

  /**
   * The indexes of the findings that concern an item.
   * @param {number} item
   */
  concerning(item) {
    const { starts, items } = this.lists();
    const found = [];
    for (let at = items.indexOf(item), index = 0; at >= 0; at = items.indexOf(item, at + 1)) {
      while (starts[index + 1] <= at) index++;
      found.push(index);
    }
    return found;
  }

  /**
   * The items that were found to have the same contents as this one, itself included.
   * @param {number} item
   */
  twinsOf(item) {
    return this.concerning(item)
      .filter((index) => this.findings[index].kind.startsWith("duplicate"))
      .map((index) => [...this.itemsOf(index).subarray(0, this.lists().subjects[index])])
      .filter((subjects) => subjects.includes(item))
      .flat();
  }

  /**
   * The indexes of the findings that a state's `only` means; all, if it means none.
   * @param {string} only
   */
  chosen(only) {
    return [...this.findings.keys()].filter((index) =>
      !this.knows(only) || only === this.findings[index].kind || Number(only) === index + 1);
  }

  /** @param {string} only */
  knows(only) {
    return this.kindOf(only) !== undefined;
  }

  /** @param {string} only */
  kindOf(only) {
    return (this.findings[Number(only) - 1] ?? this.data.kinds.find(({ kind }) => kind === only))
      ?.kind;
  }

  /** @param {string} kind */
  isExact(kind) {
    return this.findings.every((finding) => finding.kind !== kind || finding.exact);
  }
}
