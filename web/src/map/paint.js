// Draws cells on a canvas, in the colours that the style sheet gives.
import { formatChange, formatCount, formatSize, kindClass, trendOf } from "../format.js";
import { memo } from "../memo.js";
import { statusOf } from "../metrics.js";
import { TITLE_HEIGHT } from "./layout.js";
import { Lettering } from "./lettering.js";
import { mesh, stripes } from "./patterns.js";

/** @import { Cell } from "./layout.js" */

const LINE_HEIGHT = 14;
const MARGIN = 4;

export class Painter {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {import("../ledger.js").Ledger} ledger
   */
  constructor(context, ledger) {
    this.context = context;
    this.kinds = ledger.names("kind").map(kindClass);
    const style = getComputedStyle(context.canvas);
    this.colour = memo((/** @type {string} */ name) => style.getPropertyValue(`--${name}`));
    context.font = `11px ${style.fontFamily}`;
    context.textBaseline = "middle";
    this.lettering = new Lettering(context);
    this.waste = stripes(context, this.colour("waste-fill"), this.colour("waste-stripe"));
    this.layout = stripes(context, "transparent", this.colour("layout-stripe"));
    this.crumbs = mesh(context, this.colour("mesh"));
  }

  /**
   * @param {Cell[]} cells
   * @param {number} depth
   */
  paint(cells, depth = 0) {
    for (const cell of cells) {
      if (cell.titled) this.#group(cell, depth);
      else this.#block(cell);
    }
  }

  /**
   * @param {Cell} cell
   * @param {number} depth
   */
  #group(cell, depth) {
    const { node, x, y, width } = cell;
    this.#fill(cell, this.colour(depth % 2 ? "frame-inner" : "frame"));
    const room = width - (2 * MARGIN) - 1;
    const [name] = this.lettering.wrap(node.shortName, room, 1);
    const middle = y + (TITLE_HEIGHT / 2) + 0.5;
    this.#text(name, x + MARGIN, middle, "text");
    const used = this.lettering.widthOf(name) + 6;
    if (used + this.lettering.widthOf(amountOf(node)) < room) {
      this.#text(amountOf(node), x + MARGIN + used, middle, "faint");
    }
    this.paint(cell.children, depth + 1);
  }

  /** @param {Cell} cell */
  #block(cell) {
    const { node, rest, x, y, width, height } = cell;
    const { sums } = rest ?? node;
    if (node.tree.metrics.isDiff) this.#change(cell, sums);
    else this.#size(cell, sums);
    if (rest) this.#fill(cell, this.crumbs);
    if (width < (rest ? 76 : 42) || height < LINE_HEIGHT + 2) return;

    const lines = Math.max(1, Math.floor((height - MARGIN) / LINE_HEIGHT));
    const room = width - (2 * MARGIN);
    const name = rest ? `${formatCount(rest.count)} smaller` : node.shortName;
    const names = this.lettering.wrapName(name, room, Math.min(Math.max(lines - 1, 1), 3));
    const top = y + Math.min(MARGIN + 6, height / 2);
    for (const [index, text] of names.entries()) {
      this.#text(text, x + MARGIN, top + (index * LINE_HEIGHT), "on-cell");
    }
    const amount = amountOf(node, sums);
    if (lines > 1 && this.lettering.widthOf(amount) < room) {
      this.#text(amount, x + MARGIN, top + (names.length * LINE_HEIGHT), "on-cell-faint");
    }
  }

  /**
   * In the colour of its largest part, with its share of waste as a band at the bottom.
   * @param {Cell} cell
   * @param {number[]} sums
   */
  #size(cell, sums) {
    const { metrics } = cell.node.tree;
    this.#fill(cell, this.colour(this.kinds[(cell.rest ?? cell.node).kind]));
    const [waste, layout] = [metrics.waste(sums), metrics.layout(sums)];
    // Every symbol has an entry to strip, and a sliver of that on each would only be noise.
    if (layout * cell.height > 4 * sums[0]) {
      this.#band(cell, (waste + layout) / sums[0], this.layout);
    }
    this.#band(cell, waste / sums[0], this.waste);
  }

  /**
   * A closed group may hold both growth and shrinkage, and shows each in its share.
   * @param {Cell} cell
   * @param {number[]} sums
   */
  #change(cell, sums) {
    const change = cell.node.tree.metrics.change(sums) || Number.MIN_VALUE;
    this.#fill(cell, this.colour(statusOf(sums) || trendOf(change)));
    this.#band(cell, (1 - (Math.abs(change) / sums[0])) / 2, this.colour(trendOf(-change)));
  }

  /**
   * @param {Cell} cell
   * @param {number} share
   * @param {string | CanvasPattern} style
   */
  #band({ x, y, width, height }, share, style) {
    const depth = Math.round((height - 1) * share);
    if (depth > 0) this.#fill({ x, y: y + height - 1 - depth, width, height: depth + 1 }, style);
  }

  /**
   * Leaves a pixel free between neighbours.
   * @param {import("./layout.js").Box} box
   * @param {string | CanvasPattern} style
   */
  #fill({ x, y, width, height }, style) {
    this.context.fillStyle = style;
    this.context.fillRect(x, y, Math.max(width - 1, 1), Math.max(height - 1, 1));
  }

  /** @type {(text: string, x: number, y: number, colour: string) => void} */
  #text = (text, x, y, colour) => {
    this.context.fillStyle = this.colour(colour);
    this.context.fillText(text, x, y);
  };
}

/**
 * A node's size, or in a diff its change.
 * @param {import("../tree.js").TreeNode} node
 */
export function amountOf(node, sums = node.sums) {
  const { metrics } = node.tree;
  return metrics.isDiff ? formatChange(metrics.change(sums)) : formatSize(sums[0]);
}
