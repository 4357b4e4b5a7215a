// The tabs, the choice of grouping and measure, and the search box.
import { button, element } from "../dom.js";
import { baseName } from "../format.js";

/** @import { App, State } from "../types.js" */

export class Toolbar {
  /** @type {((state: State) => void)[]} */
  #updates = [];

  /**
   * @param {App} app
   * @param {{id: string, title: string}[]} tabs
   */
  constructor({ report, history }, tabs) {
    this.history = history;
    const { diff, files } = report.about;
    const named = (/** @type {string} */ id) => ({ id, title: id.replaceAll(",", " › ") });
    const builds = files.map((file, index) =>
      ({ id: String(index + 1), title: `${index + 1}: ${baseName(file)}` })).slice(1);
    this.options = element("div", "options",
      this.#choice("Group by", "by", report.groupings.all.map(({ id }) => named(id)),
        { zoom: [], selected: [] }),
      this.#choice("Size in", "measure", ["file", "memory"].map(named)),
      diff && builds.length > 1 && this.#choice("Against the first", "build", builds));
    this.search = this.#searchBox();
    this.element = element("div", "toolbar",
      tabs.length > 1 && element("nav", "tabs", this.#choice("Show", "tab", tabs)),
      this.options, this.search);
  }

  /** @param {State} state */
  show(state) {
    for (const update of this.#updates) update(state);
    this.options.hidden = state.tab !== "map";
    this.search.hidden = state.tab === "effects";
    if (this.search.value !== state.search) this.search.value = state.search;
  }

  /**
   * @param {string} label
   * @param {keyof State} field
   * @param {{id: string, title: string}[]} values
   * @param {Partial<State>} reset What no longer holds once the field has changed.
   */
  #choice(label, field, values, reset = {}) {
    const buttons = values.map(({ id, title }) => {
      const node = button({}, () => this.history.go({ ...reset, [field]: id }), title);
      this.#updates.push((state) => node.setAttribute("aria-pressed", String(state[field] === id)));
      return node;
    });
    return element("div", { class: "choice", role: "group", "aria-label": label },
      element("span", { class: "label", "aria-hidden": true }, label),
      element("span", "buttons", ...buttons));
  }

  #searchBox() {
    const { history } = this;
    const box = element("input", {
      type: "search", placeholder: "Search  /", "aria-label": "Search", spellcheck: false,
    });
    box.addEventListener("input", () => {
      // Back undoes a whole search, not each letter.
      const starts = history.state.search === "";
      history[starts ? "go" : "amend"]({ search: box.value });
    });
    addEventListener("keydown", (event) => {
      if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
        event.preventDefault();
        box.focus();
        box.select();
      }
    });
    return box;
  }
}
