// The selected node: what it pays for, and for a symbol its source, its copies and its chain.
import { copyButton } from "../copy.js";
import { button, element, fill } from "../dom.js";
import { memoLast } from "../memo.js";
import { breakdown } from "./breakdown.js";
import { symbolFacts, symbolSections } from "./symbol-details.js";

/** @import { TreeNode } from "../tree.js" */

export class Details {
  /**
   * @param {import("../types.js").App} app
   * @param {import("./explorer.js").Actions} actions
   */
  constructor(app, actions) {
    this.app = app;
    this.actions = actions;
    this.element = element("aside", { class: "details", "aria-label": "Details", tabindex: 0 });
  }

  /** @param {import("../scenes.js").Scene} scene */
  show({ selected, state }) {
    this.element.hidden = !selected;
    if (selected) this.#showNode(selected, state.copy);
  }

  #showNode = memoLast((/** @type {TreeNode} */ node, /** @type {string} */ copy) => {
    const { app, actions } = this;
    const { ledger } = app.report;
    const { rows, views } = node.tree.hierarchy;
    const isSymbol = node.isLeaf && views.at(-1) === "symbol";
    const items = isSymbol ? [...new Set(node.rows.map((row) => rows.item[row]))] : [];
    const item = items.find((each) => String(each) === copy) ?? rows.item[node.lead];
    // A symbol shows all that it pays for, even where the grouping shows one section's part.
    const whole = isSymbol && !node.name.startsWith("[");
    const costs = whole
      ? breakdown(app, ledger.items, items)
      : breakdown(app, rows, node.rows);
    fill(this.element,
      element("div", "title",
        element("h2", {}, node.wholeName),
        !node.isLeaf && button("copy", () => actions.zoom(node), "Zoom in"),
        copyButton(node.wholeName),
        button({ class: "copy", "aria-label": "Close" }, () => actions.select(undefined), "✕")),
      element("div", "body",
        isSymbol && symbolFacts(app, item),
        element("section", "costs",
          element("h3", {}, whole && items.length > 1 ? `The ${items.length} pay for` : "Pays for"),
          costs),
        ...isSymbol ? symbolSections(app, item) : []));
  });
}
