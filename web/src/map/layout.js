// Cuts a rectangle into nested cells. Only what is large enough to see is opened or laid out.
import { hierarchy, treemapSquarify } from "d3-hierarchy";

/** @import { TreeNode } from "../tree.js" */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * A node's cell, or one for all the children of a group that are too small to draw.
 * @typedef {Box & {node: TreeNode, rest?: {count: number, sums: number[], kind: number},
 *   children: Cell[], titled: boolean}} Cell
 */

export const TITLE_HEIGHT = 18;
const FRAME = 2;
const SMALLEST_AREA = 60;
const MOST_CHILDREN = 1500;
const MOST_KINDS = 16;

/** Squares are laid out and then stretched, since a name needs a wide cell. */
const STRETCH = 1.7;

/**
 * The commonest kind of bytes among the children that are lighter than `least`.
 * @param {TreeNode} node
 * @param {number} least
 */
function kindBelow({ partition: { weights }, childKinds }, least) {
  const sums = new Float64Array(MOST_KINDS);
  for (let slot = 0; slot < weights.length; slot++) {
    if (weights[slot] < least) sums[childKinds[slot]] += weights[slot];
  }
  return sums.indexOf(Math.max(...sums));
}

/**
 * @param {TreeNode} node
 * @param {Box} box
 * @returns {Cell[]}
 */
function childCells(node, { x, y, width, height }) {
  const { partition } = node;
  const { weights: all } = partition;
  const least = node.sums[0] * SMALLEST_AREA / (width * height);
  const slots = partition.first(MOST_CHILDREN, (slot) => all[slot] >= least,
    (left, right) => all[right] - all[left] || left - right);
  const weights = slots.map((slot) => all[slot]);
  const rest = { ...partition.rest((slot) => all[slot] > 0, slots), kind: kindBelow(node, least) };
  if (rest.count > 0) weights.push(rest.sums[0]);

  const parent = /** @type {import("d3-hierarchy").HierarchyRectangularNode<number>} */ (
    hierarchy(-1, (index) => index < 0 ? [...weights.keys()] : null)
      .sum((index) => weights[index] ?? 0));
  treemapSquarify.ratio(1)(parent, 0, 0, width / STRETCH, height);
  return (parent.children ?? []).map(({ data: index, x0, x1, y0, y1 }) => {
    const [left, top] = [Math.round(x + (x0 * STRETCH)), Math.round(y + y0)];
    const box = {
      x: left,
      y: top,
      width: Math.round(x + (x1 * STRETCH)) - left,
      height: Math.round(y + y1) - top,
    };
    return index < slots.length
      ? cellOf(node.child(slots[index]), box)
      : { ...box, node, rest, children: [], titled: false };
  });
}

/**
 * Tells without opening it that a group is like a symbol table: many leaves, and all too small.
 * @param {TreeNode} node
 * @param {Box} box
 */
function holdsOnlyCrumbs({ tree, group, lead, sums }, { width, height }) {
  return group !== undefined && tree.hierarchy.holdsOnlyLeaves(group)
    && tree.metrics.values[0][lead] / sums[0] * width * height < SMALLEST_AREA;
}

/**
 * @param {TreeNode} node
 * @param {Box} box
 * @returns {Cell}
 */
function cellOf(node, box) {
  const titled = !node.isLeaf && box.width >= 48 && box.height >= 2.5 * TITLE_HEIGHT;
  const inside = {
    x: box.x + FRAME,
    y: box.y + TITLE_HEIGHT,
    width: box.width - (2 * FRAME),
    height: box.height - TITLE_HEIGHT - FRAME,
  };
  const children = titled && !holdsOnlyCrumbs(node, inside) ? childCells(node, inside) : [];
  // A title over nothing but crumbs, or over its own name, says less than the group as one block.
  const opens = children.length > 1
    || children.some((child) => !child.rest && child.node.name !== `[${node.name}]`);
  return { ...box, node, children: opens ? children : [], titled: opens };
}

/**
 * @param {TreeNode} zoom
 * @param {number} width
 * @param {number} height
 */
export function layOut(zoom, width, height) {
  return zoom.sums[0] > 0 && width * height > 0
    ? childCells(zoom, { x: 0, y: 0, width, height })
    : [];
}

/**
 * The deepest cell for which it and all around it pass a test.
 * @param {Cell[]} cells
 * @param {(cell: Cell) => boolean} test
 * @returns {Cell | undefined}
 */
export function deepest(cells, test) {
  const cell = cells.find(test);
  return cell && (deepest(cell.children, test) ?? cell);
}
