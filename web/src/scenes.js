// Turns a state into the nodes that it means, redoing only what the last change touched.
import { Hierarchy } from "./hierarchy.js";
import { memo, memoLast } from "./memo.js";
import { changeMetrics, sizeMetrics } from "./metrics.js";
import { Search } from "./search.js";
import { Tree } from "./tree.js";

/** @import { Measure, State } from "./types.js" */
/** @import { TreeNode } from "./tree.js" */

/**
 * @typedef {object} Scene
 * @property {State} state
 * @property {Tree} tree
 * @property {TreeNode} zoom
 * @property {TreeNode | undefined} selected Under `zoom`.
 */

/**
 * @param {import("./report.js").Report} report
 * @returns {(state: State) => Scene}
 */
export function scenesOf(report) {
  const { ledger, groupings } = report;
  const search = new Search(report);
  const hierarchyOf = memo((/** @type {string} */ by) =>
    new Hierarchy(ledger, groupings.all.find(({ id }) => id === by)?.views ?? ["symbol"]));
  const metricsOf = memoLast((
    /** @type {import("./ledger.js").Rows} */ rows,
    /** @type {Measure} */ measure,
    /** @type {number} */ build,
  ) => report.about.diff
    ? changeMetrics(rows, measure, build)
    : sizeMetrics(rows, measure, report.waste !== undefined));
  const treeOf = memoLast(
    (/** @type {ConstructorParameters<typeof Tree>} */ ...parts) => new Tree(...parts));

  // Other groupings are readied while the reader looks, one at a time so that no click waits long.
  const waiting = groupings.all.map(({ id }) => id);
  const prepareNext = () => {
    hierarchyOf(waiting.shift() ?? "");
    if (waiting.length > 0) globalThis.requestIdleCallback?.(prepareNext);
  };
  globalThis.requestIdleCallback?.(prepareNext);

  return (state) => {
    const hierarchy = hierarchyOf(state.by);
    const tree = treeOf(hierarchy,
      metricsOf(hierarchy.rows, state.measure, Number(state.build) - 1),
      search.rows(hierarchy, state.search, state.only));
    const nearest = tree.nearest(state.zoom);
    let zoom = nearest.isLeaf ? nearest.parent ?? nearest : nearest;
    // Folders above all that there is to see would only be frames around it.
    while (zoom.partition.count === 1 && !zoom.child(0).isLeaf) zoom = zoom.child(0);
    const found = tree.nearest(state.selected);
    const shown = found.depth === state.selected.length && found !== zoom && zoom.contains(found);
    return { state, tree, zoom, selected: shown ? found : undefined };
  };
}
