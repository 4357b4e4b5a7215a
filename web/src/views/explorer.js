// The map beside the table, kept in step, with the breadcrumbs above and the details below.
import { element, fill, link, sizeElement } from "../dom.js";
import { formatChange, formatShare } from "../format.js";
import { Treemap } from "../map/treemap.js";
import { titleOf } from "../waste.js";
import { Details } from "./details.js";
import { Table } from "./table.js";

/** @import { App } from "../types.js" */
/** @import { Scene } from "../scenes.js" */
/** @import { TreeNode } from "../tree.js" */

/**
 * What the map and the table can ask for.
 * @typedef {object} Actions
 * @property {(node: TreeNode) => void} zoom
 * @property {(node: TreeNode | undefined, step?: "go" | "amend") => void} select
 * @property {(node: TreeNode | undefined) => void} hover
 */

/** @param {App} app */
function legend({ report }) {
  /** @type {(className: string, text: string) => HTMLElement} */
  const key = (className, text) => element("li", {}, element("span", `swatch ${className}`), text);
  const hint = element("li", "hint", "Click a group to zoom in, or a symbol for its details");
  if (report.about.diff) {
    return element("ul", "legend", key("added", "+ added"), key("grew", "+ grew"),
      key("shrank", "− shrank"), key("removed", "− removed"), hint);
  }
  const kinds = report.waste?.data.kinds.map(({ kind }) => kind) ?? [];
  return element("ul", "legend",
    kinds.some((kind) => kind !== "layout") && key("waste", "could go"),
    kinds.includes("layout") && key("layout", "strippable, or page padding"), hint);
}

export class Explorer {
  /** @param {App} app */
  constructor(app) {
    const { history } = app;
    this.app = app;
    /** @type {Actions} */
    const actions = {
      zoom: (node) => history.go({ zoom: node.path }),
      select: (node, step = "go") => history[step]({ selected: node?.path ?? [], copy: "" }),
      hover: (node) => {
        this.map.hover(node);
        this.table.hover(node);
      },
    };
    this.map = new Treemap(app.report, actions);
    this.table = new Table(app, actions);
    this.details = new Details(app, actions);
    this.crumbs = element("nav", { class: "crumbs", "aria-label": "Breadcrumbs" });
    this.status = element("p", { class: "status", role: "status" });
    this.element = element("section", "card explorer",
      element("div", "trail", this.crumbs, this.status),
      element("div", "map-pane", this.map.element, legend(app)),
      element("div", "side-pane", this.table.element, this.details.element));
    addEventListener("keydown", (event) => {
      const typing = event.target instanceof HTMLInputElement;
      if (event.key === "Escape" && !typing && history.state.selected.length > 0) {
        actions.select(undefined);
      }
      if (typing && event.key === "ArrowDown") this.table.focus();
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    const hadFocus = this.element.contains(document.activeElement);
    this.#showTrail(scene);
    this.details.show(scene);
    this.table.show(scene);
    this.map.show(scene);
    this.table.scrollToSelection();
    // The link that was followed may be gone, and the keyboard should not start over at the top.
    if (hadFocus && !this.element.contains(document.activeElement)) this.table.focus();
  }

  /** @param {Scene} scene */
  #showTrail({ state, tree, zoom }) {
    const { history, report } = this.app;
    // A crumb that leads only to the next one is skipped on the way in, so it is no link.
    fill(this.crumbs, ...zoom.lineage.map((node) =>
      node === zoom || (node.partition.count === 1 && state.zoom.length <= node.depth)
        ? element("span", { "aria-current": node === zoom }, node.name)
        : link(history, { zoom: node.path }, "", node.name)));

    const kind = report.waste?.kindOf(state.only);
    const finding = report.waste?.findings[Number(state.only) - 1];
    const change = tree.metrics.change(zoom.sums);
    const share = formatShare(zoom.sums[0], report.total(state.measure));
    const place = state.measure === "file" ? "the file" : "memory";
    fill(this.status,
      kind && link(history, { only: "" }, "chip",
        element("span", "what", `Only: ${finding?.name ?? titleOf(kind)}`), " ✕"),
      state.search.trim() !== "" && "Matches: ",
      ...tree.metrics.isDiff
        ? [sizeElement("strong", change, "", formatChange(change)), ` in ${place}`]
        : [sizeElement("strong", zoom.sums[0]), `, ${share} of ${place}`]);
  }
}
