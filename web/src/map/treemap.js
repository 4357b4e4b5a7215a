// The zoomable treemap. Cells are on a canvas, as there are thousands; outlines lie above it.
import { element } from "../dom.js";
import { memoLast } from "../memo.js";
import { deepest, layOut } from "./layout.js";
import { amountOf, Painter } from "./paint.js";
import { Tooltip } from "./tooltip.js";

/** @import { Cell } from "./layout.js" */
/** @import { Scene } from "../scenes.js" */
/** @import { TreeNode } from "../tree.js" */

/**
 * @param {HTMLElement} outline
 * @param {Cell | undefined} cell
 */
function place(outline, cell) {
  outline.hidden = !cell;
  if (!cell) return;
  const { x, y, width, height } = cell;
  Object.assign(outline.style,
    { left: `${x}px`, top: `${y}px`, width: `${width - 1}px`, height: `${height - 1}px` });
}

/** @param {Scene} scene */
function reasonForNothing({ tree, state }) {
  if (tree.rows.length === 0) return "Nothing matches.";
  const where = state.measure === "file" ? "the file" : "memory";
  return tree.metrics.isDiff ? `Nothing here changed in ${where}.` : `None of this is in ${where}.`;
}

export class Treemap {
  /** @type {Cell[]} */
  #cells = [];
  /** @type {Scene | undefined} */
  #scene;
  /** @type {Cell | undefined} */
  #pointed;

  /**
   * @param {import("../report.js").Report} report
   * @param {import("../views/explorer.js").Actions} actions
   */
  constructor(report, actions) {
    this.report = report;
    this.actions = actions;
    this.canvas = element("canvas", { role: "img" });
    this.hovered = element("div", { class: "outline hovered", hidden: "" });
    this.selected = element("div", { class: "outline selected", hidden: "" });
    this.empty = element("p", "empty");
    this.tooltip = new Tooltip();
    this.element = element("div", "map",
      this.canvas, this.hovered, this.selected, this.empty, this.tooltip.element);
    this.dark = matchMedia("(prefers-color-scheme: dark)");

    // Under another tab the map has no size, and keeps what it drew.
    const redraw = () => this.#scene && this.element.clientWidth > 0 && this.show(this.#scene);
    new ResizeObserver(redraw).observe(this.element);
    this.dark.addEventListener("change", redraw);
    this.canvas.addEventListener("pointermove", (event) => {
      this.#point(this.#cellAt(event));
      this.tooltip.follow(event);
    });
    this.canvas.addEventListener("pointerleave", () => this.#point(undefined));
    this.canvas.addEventListener("click", (event) => {
      const cell = this.#cellAt(event);
      if (cell?.node.isLeaf) actions.select(cell.node);
      else if (cell) actions.zoom(cell.node);
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    const { clientWidth, clientHeight } = this.element;
    this.#draw(scene.zoom, clientWidth, clientHeight, devicePixelRatio, this.dark.matches);
    this.empty.textContent = this.#cells.length === 0 ? reasonForNothing(scene) : "";
    place(this.selected, this.#cellOf(scene.selected));
  }

  /** @param {TreeNode | undefined} node */
  hover(node) {
    place(this.hovered, this.#pointed ?? this.#cellOf(node));
  }

  /** @type {(zoom: TreeNode, ...window: [number, number, number, dark: boolean]) => void} */
  #draw = memoLast((zoom, width, height, scale) => {
    const { canvas } = this;
    this.#point(undefined);
    this.#cells = layOut(zoom, width, height);
    canvas.width = Math.round(width * scale);
    canvas.height = Math.round(height * scale);
    canvas.setAttribute("aria-label",
      `Treemap of ${zoom.name}, ${amountOf(zoom)}. The table has the same rows.`);
    const context = canvas.getContext("2d");
    if (!context) return;
    context.scale(scale, scale);
    new Painter(context, this.report.ledger).paint(this.#cells);
  });

  /** @param {Cell | undefined} cell */
  #point(cell) {
    if (cell === this.#pointed) return;
    this.#pointed = cell;
    const zooms = cell && !cell.node.isLeaf && cell.node !== this.#scene?.zoom;
    this.canvas.style.cursor = zooms ? "zoom-in" : cell?.node.isLeaf ? "pointer" : "";
    this.tooltip.describe(cell);
    this.actions.hover(cell?.node);
  }

  /** @param {MouseEvent} event */
  #cellAt({ offsetX, offsetY }) {
    return deepest(this.#cells, ({ x, y, width, height }) =>
      offsetX >= x && offsetX < x + width && offsetY >= y && offsetY < y + height);
  }

  /**
   * A node's cell, or the one that it lies in if it is too small for its own.
   * @param {TreeNode | undefined} node
   */
  #cellOf(node) {
    const lineage = node?.lineage ?? [];
    return deepest(this.#cells, (cell) =>
      lineage[cell.node.depth] === cell.node && !(cell.rest && cell.node === node));
  }
}
