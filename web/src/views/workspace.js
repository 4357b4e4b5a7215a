// All below the summary: the toolbar, and the tab that it has chosen.
import { element, fill } from "../dom.js";
import { formatCount } from "../format.js";
import { showPassage } from "../prose.js";
import { Explorer } from "./explorer.js";
import { Findings } from "./findings.js";
import { Toolbar } from "./toolbar.js";

/** @import { App, State } from "../types.js" */

/** @param {import("../report.js").Report} report */
export function tabsOf({ waste, about }) {
  const tabs = [{ id: "map", title: "Map" }];
  const count = waste && formatCount(waste.findings.length);
  if (count) tabs.push({ id: "findings", title: `Findings (${count})` });
  if (about.diff?.effects.length) tabs.push({ id: "effects", title: "Side effects" });
  return tabs;
}

export class Workspace {
  /**
   * @param {App} app
   * @param {(state: State) => import("../scenes.js").Scene} sceneOf
   */
  constructor(app, sceneOf) {
    const { waste, about } = app.report;
    this.sceneOf = sceneOf;
    this.toolbar = new Toolbar(app, tabsOf(app.report));
    this.explorer = new Explorer(app);
    this.findings = waste && new Findings(app, waste);
    this.effects = element("section", "card effects");
    fill(this.effects, ...showPassage(about.diff?.effects ?? []));
    this.element = element("main", {},
      this.toolbar.element, this.explorer.element, this.findings?.element, this.effects);
  }

  /** @param {State} state */
  show(state) {
    this.toolbar.show(state);
    this.explorer.element.hidden = state.tab !== "map";
    this.effects.hidden = state.tab !== "effects";
    if (this.findings) this.findings.element.hidden = state.tab !== "findings";
    if (state.tab === "map") this.explorer.show(this.sceneOf(state));
    if (state.tab === "findings") this.findings?.show(state);
  }
}
