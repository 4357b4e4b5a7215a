// What a page knows of each symbol besides its bytes: its line, its namesakes, and what keeps it.
import { memo } from "./memo.js";

export class Symbols {
  /**
   * @param {import("./parts.js").Parts} parts
   * @param {import("./ledger.js").Ledger} ledger
   */
  constructor(parts, ledger) {
    this.ledger = ledger;
    this.column = memo((/** @type {string} */ name) => parts.numbers(name));
    this.reasons = parts.lines("reasons");
  }

  /**
   * Whether it is one function or variable, as opposed to an import or bytes without a name.
   * @param {number} item
   */
  isDefined(item) {
    return this.column("symbol.defined")[item] === 1;
  }

  /**
   * Its file and line; empty if the file is unknown.
   * @param {number} item
   */
  source(item) {
    const file = this.ledger.label("source", item);
    const line = this.column("symbol.line")[item];
    return file.startsWith("[") ? "" : line ? `${file}:${line}` : file;
  }

  /**
   * The definitions with the same name, itself included.
   * @param {number} item
   */
  namesakes(item) {
    const labels = this.ledger.items.labels("symbol");
    const found = [];
    for (let at = -1; (at = labels.indexOf(labels[item], at + 1)) >= 0;) {
      if (this.isDefined(at)) found.push(at);
    }
    return found;
  }

  /**
   * The chain of items from a root to this one, and why that root is kept. The reason is empty if
   * the item is dead, and undefined if it is no part of a link. See src/report/html/chains.cpp.
   * @param {number} item
   * @returns {{chain: number[], reason: string | undefined}}
   */
  keeping(item) {
    const symbolCount = this.column("retained.file").length;
    if (item >= symbolCount) return { chain: [], reason: undefined };
    const previous = this.column("link.previous");
    const links = [item];
    for (let link = item; previous[link] > 0; link = previous[link] - 1) {
      links.push(previous[link] - 1);
    }
    links.reverse();
    const told = this.column("link.item");
    return {
      chain: links.map((link) => link < symbolCount ? link : told[link - symbolCount]),
      reason: this.reasons[this.column("link.reason")[links[0]] - 1],
    };
  }

  /**
   * What would go with it.
   * @param {number} item
   */
  retained(item) {
    return {
      file: this.column("retained.file")[item],
      memory: this.column("retained.memory")[item],
    };
  }
}
