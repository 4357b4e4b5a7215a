// The viewer of tare's HTML report. esbuild bundles it, and tare puts it into each page.
import { element, fill } from "./dom.js";
import { baseName } from "./format.js";
import { History } from "./history.js";
import { Parts } from "./parts.js";
import { Report } from "./report.js";
import { scenesOf } from "./scenes.js";
import { diffSummary } from "./views/diff-summary.js";
import { summary } from "./views/summary.js";
import { tabsOf, Workspace } from "./views/workspace.js";

/** @import { App, State } from "./types.js" */

/** @param {Report} report */
function start(report) {
  const { about, groupings } = report;
  const tabs = tabsOf(report).map(({ id }) => id);
  const builds = about.files.map((_, index) => String(index + 1)).slice(1);
  /** @type {State} */
  const first = {
    tab: tabs.includes(about.start.tab) ? about.start.tab : "map",
    by: groupings.first,
    measure: report.firstMeasure(),
    search: "",
    sort: "",
    zoom: [],
    selected: [],
    copy: "",
    only: "",
    build: builds.at(-1) ?? "",
  };
  const choices = {
    tab: tabs, by: groupings.all.map(({ id }) => id), measure: ["file", "memory"], build: builds,
  };
  const sceneOf = scenesOf(report);
  const history = new History(first, choices, (state) => workspace.show(state));

  /** @param {number} item */
  function reveal(item) {
    for (const widening of [{}, { search: "", only: "" }]) {
      const { tree, zoom, state } = sceneOf({ ...history.state, ...widening });
      const leaf = tree.leafOf(tree.hierarchy.rows.rowOf(item));
      if (leaf) {
        const path = zoom.contains(leaf) ? state.zoom : leaf.parent?.path;
        history.go({ ...widening, tab: "map", zoom: path, selected: leaf.path, copy: `${item}` });
        return;
      }
    }
  }

  /** @type {App} */
  const app = { report, history, reveal };
  const workspace = new Workspace(app, sceneOf);
  const names = about.files.slice(0, 3).map(baseName);
  document.title = `${names.join(about.diff ? " → " : ", ")} · tare`;
  fill(document.body, about.diff ? diffSummary(app, about.diff) : summary(app), workspace.element);
  workspace.show(history.state);
}

Parts.load().then((parts) => start(new Report(parts))).catch((error) => {
  fill(document.body, element("p", "failure",
    `This report cannot be shown. It may be damaged, or the browser too old. (${error})`));
  throw error;
});
