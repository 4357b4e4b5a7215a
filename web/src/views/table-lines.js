// Which lines the tree table has, and in what order.

/** @import { TreeNode } from "../tree.js" */
/** @import { Sums } from "../metrics.js" */

/**
 * A node, or the rest of a parent's children, so that what is shown always sums to the parent.
 * @typedef {object} Line
 * @property {TreeNode} parent
 * @property {TreeNode} [node]
 * @property {Sums} sums
 * @property {number} [count] How many children the rest stands for.
 * @property {boolean} [unchanged] Whether they are all the same in both builds.
 */

/**
 * Sizes sort largest first and names from A to Z; a `-` in front turns that round.
 * @param {TreeNode} parent
 * @param {string} sort
 * @returns {(left: number, right: number) => number}
 */
function comparer({ tree, partition: { keys, sums, weights } }, sort) {
  const sign = sort.startsWith("-") ? -1 : 1;
  const id = sort.replace(/^-/, "");
  if (id === "name") {
    return (left, right) => {
      const [first, second] = [tree.nameOf(keys[left]), tree.nameOf(keys[right])];
      return sign * (first < second ? -1 : first > second ? 1 : left - right);
    };
  }
  const { columns, isDiff, change } = tree.metrics;
  const value = columns.find((column) => column.id === id)?.value
    ?? (isDiff ? (/** @type {Sums} */ each) => Math.abs(change(each)) : undefined);
  const own = sums.map(() => 0);
  const values = !value
    ? weights
    : weights.map((_, slot) => {
        for (let column = 0; column < own.length; column++) own[column] = sums[column][slot];
        return value(own);
      });
  return (left, right) => (sign * (values[right] - values[left]))
    || weights[right] - weights[left] || left - right;
}

/**
 * @param {TreeNode} parent
 * @param {string} sort
 * @param {number} limit
 * @param {TreeNode | undefined} pinned A child to show even if it ranks too low.
 * @returns {Line[]}
 */
export function linesUnder(parent, sort, limit, pinned) {
  const { partition } = parent;
  const { weights } = partition;
  const listed = (/** @type {number} */ slot) => !parent.tree.metrics.isDiff || weights[slot] > 0;
  const slots = partition.first(limit, listed, comparer(parent, sort));
  if (pinned && !slots.includes(pinned.slot)) slots.push(pinned.slot);
  const more = { parent, ...partition.rest(listed, slots) };
  const unchanged = { parent, ...partition.rest((slot) => !listed(slot), slots), unchanged: true };
  return [
    ...slots.map((slot) => parent.child(slot)).map((node) => ({ parent, node, sums: node.sums })),
    ...[more, unchanged].filter(({ count }) => count > 0),
  ];
}
