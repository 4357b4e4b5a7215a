// The sortable tree table. It is also how the keyboard moves around the map.
import { button, element, fill } from "../dom.js";
import { memoLast } from "../memo.js";
import { linesUnder } from "./table-lines.js";
import { tableRow } from "./table-row.js";

/** @import { Scene } from "../scenes.js" */
/** @import { TreeNode } from "../tree.js" */
/** @import { Line } from "./table-lines.js" */

const PAGE_KEY_ROWS = 10;
/** How many children a group shows when it was not opened by hand. */
const GLIMPSE = 12;

/**
 * Names a node in any tree of one grouping, so that a search leaves open what was open.
 * @param {TreeNode} node
 */
function idOf(node) {
  return `${node.tree.hierarchy.views}:${node.lineage.map(({ key }) => key)}`;
}

export class Table {
  /** How many children a node shows; 0 if it was closed. @type {Map<string, number>} */
  #open = new Map();
  #openings = 0;
  /** @type {Line[]} */
  #lines = [];
  /** @type {Scene | undefined} */
  #scene;
  /** The line that the keyboard is on. */
  #cursor = -1;
  #scrolls = false;

  /**
   * @param {import("../types.js").App} app
   * @param {import("./explorer.js").Actions} actions
   */
  constructor(app, actions) {
    this.app = app;
    this.actions = actions;
    this.head = element("div", { role: "row", class: "head" });
    this.body = element("div", { role: "rowgroup" });
    this.element = element("div", { role: "treegrid", tabindex: 0, "aria-label": "Sizes" },
      this.head, this.body);
    this.body.addEventListener("click", (event) => this.#onClick(event));
    this.body.addEventListener("pointerover", (event) => actions.hover(this.#lineAt(event)?.node));
    this.body.addEventListener("pointerleave", () => actions.hover(undefined));
    this.element.addEventListener("keydown", (event) => {
      const plain = event.target === this.element && !event.altKey && !event.metaKey;
      if (plain && this.#onKey(event.key)) event.preventDefault();
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    const { zoom, selected, state } = scene;
    const moved = selected !== this.#scene?.selected;
    const zoomed = zoom !== this.#scene?.zoom;
    this.#scene = scene;
    for (const node of moved ? selected?.lineage.slice(zoom.depth + 1, -1) ?? [] : []) {
      if (!this.#isOpen(node)) this.#setOpen(node, this.app.report.pageSize);
    }
    this.#showHead(scene.tree.metrics, state.sort);
    if (moved && selected && !this.#lines.some(({ node }) => node === selected)) this.#openings++;
    this.#showLines(zoom, state.sort, this.#openings);
    this.#moveCursor(selected ? this.#lines.findIndex(({ node }) => node === selected) : -1);
    this.#scrolls = selected ? moved : zoomed;
  }

  /** Apart from `show`, so that the browser lays the page out once. */
  scrollToSelection() {
    if (this.#scrolls) this.#scrollToCursor();
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }

  /**
   * Marks the deepest row that holds a node.
   * @param {TreeNode | undefined} hovered
   */
  hover(hovered) {
    const lineage = hovered?.lineage ?? [];
    const index = this.#lines.findLastIndex(({ node }) => node && lineage[node.depth] === node);
    this.body.querySelector(".hovered")?.classList.remove("hovered");
    this.body.children[index]?.classList.add("hovered");
  }

  #showHead = memoLast((
    /** @type {import("../metrics.js").Metrics} */ { columns },
    /** @type {string} */ sort,
  ) => {
    const { history } = this.app;
    const focused = [...this.head.querySelectorAll("button")].findIndex((node) =>
      node === document.activeElement);
    const current = sort || history.state.measure;
    fill(this.head, ...[{ id: "name", title: "Name" }, ...columns].map(({ id, title }) => {
      const rising = (current === id) === (id === "name");
      const order = current.replace(/^-/, "") !== id ? "none" : rising ? "ascending" : "descending";
      return element("div", { role: "columnheader", "aria-sort": order },
        button({}, () => history.go({ sort: current === id ? `-${id}` : id }), title));
    }));
    this.head.querySelectorAll("button")[focused]?.focus();
  });

  /** @type {(zoom: TreeNode, sort: string, openings: number) => void} */
  #showLines = memoLast((zoom, sort) => {
    const pinned = this.#scene?.selected?.lineage ?? [];
    /** @type {(parent: TreeNode) => Line[]} */
    const under = (parent) => linesUnder(parent, sort, this.#limitOf(parent),
      pinned[parent.depth] === parent ? pinned[parent.depth + 1] : undefined)
      .flatMap((line) => line.node && this.#isOpen(line.node) ? [line, ...under(line.node)] : line);
    this.#lines = under(zoom);
    fill(this.body, ...this.#lines.map((line) => {
      const row = tableRow(this.app.report, line, zoom);
      if (line.node?.group) row.setAttribute("aria-expanded", String(this.#isOpen(line.node)));
      return row;
    }));
  });

  /** @param {TreeNode} node */
  #isOpen(node) {
    return !node.isLeaf && this.#limitOf(node) > 0;
  }

  /**
   * A group that is most of the view starts open, or the table would be one row and some crumbs.
   * @param {TreeNode} node
   */
  #limitOf(node) {
    const zoom = this.#scene?.zoom ?? node;
    const { pageSize } = this.app.report;
    const chosen = this.#open.get(idOf(node));
    if (node === zoom) return Math.max(chosen ?? 0, pageSize);
    return chosen ?? (node.sums[0] > 0.6 * zoom.sums[0] ? Math.min(GLIMPSE, pageSize) : 0);
  }

  /**
   * @param {TreeNode} node
   * @param {number} rows 0 closes it.
   */
  #setOpen(node, rows) {
    this.#open.set(idOf(node), rows);
    this.#openings++;
  }

  /**
   * Opens or closes a group, or shows more of a parent's children.
   * @param {Line} line
   */
  #toggle(line) {
    const { node, parent } = line;
    const { pageSize } = this.app.report;
    if (node?.isLeaf || line.unchanged || !this.#scene) return;
    const index = this.#lines.indexOf(line);
    if (node) this.#setOpen(node, this.#isOpen(node) ? 0 : pageSize);
    else this.#setOpen(parent, this.#limitOf(parent) + pageSize);
    this.show(this.#scene);
    if (!node) this.#moveTo(index);
  }

  /** @param {Event} event */
  #lineAt({ target }) {
    const row = target instanceof Element ? target.closest("[role=row]") : null;
    return this.#lines[[...this.body.children].findIndex((each) => each === row)];
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const line = this.#lineAt(event);
    if (!line) return;
    // The first click rebuilds the rows, so the browser would send no dblclick.
    if (event.detail === 2 && line.node?.group) {
      this.actions.zoom(line.node);
      return;
    }
    const onTwist = event.target instanceof Element && event.target.matches(".opens");
    const { node } = line;
    const toggles = !node || onTwist || !this.#isOpen(node) || node === this.#scene?.selected;
    if (node && !onTwist) this.actions.select(node);
    if (toggles) this.#toggle(line);
  }

  /**
   * Whether the key was one of the table's.
   * @param {string} key
   */
  #onKey(key) {
    /** @type {Line | undefined} */
    const line = this.#lines[this.#cursor];
    const group = line?.node?.group && line.node;
    /** @type {Record<string, () => unknown>} */
    const keys = {
      ArrowDown: () => this.#moveTo(this.#cursor + 1),
      ArrowUp: () => this.#moveTo(this.#cursor - 1),
      PageDown: () => this.#moveTo(this.#cursor + PAGE_KEY_ROWS),
      PageUp: () => this.#moveTo(this.#cursor - PAGE_KEY_ROWS),
      Home: () => this.#moveTo(0),
      End: () => this.#moveTo(Infinity),
      ArrowRight: () => line
        && (group && this.#isOpen(group) ? this.#moveTo(this.#cursor + 1) : this.#toggle(line)),
      ArrowLeft: () => line && (group && this.#isOpen(group)
        ? this.#toggle(line)
        : line.parent !== this.#scene?.zoom && this.actions.select(line.parent, "amend")),
      " ": () => line && this.#toggle(line),
      Enter: () => line && (group ? this.actions.zoom(group) : this.#toggle(line)),
      Backspace: () => this.#zoomOut(),
    };
    keys[key]?.();
    return key in keys;
  }

  #zoomOut() {
    const lineage = this.#scene?.zoom.lineage ?? [];
    const outer = lineage.slice(0, -1).findLast(({ partition }) => partition.count > 1);
    if (outer) this.app.history.go({ zoom: outer.path, selected: lineage[outer.depth + 1].path });
  }

  /** @param {number} wanted */
  #moveTo(wanted) {
    const index = Math.max(0, Math.min(wanted, this.#lines.length - 1));
    this.actions.select(this.#lines[index]?.node, "amend");
    this.#moveCursor(index);
    this.#scrollToCursor();
  }

  /** @param {number} index */
  #moveCursor(index) {
    const before = this.body.querySelector("#cursor");
    before?.removeAttribute("id");
    before?.removeAttribute("aria-selected");
    this.#cursor = index;
    const row = this.body.children[index];
    row?.setAttribute("id", "cursor");
    row?.setAttribute("aria-selected", "true");
    this.element.setAttribute("aria-activedescendant", row ? "cursor" : "");
  }

  /** Scrolls only the table, where scrollIntoView would also move the page. */
  #scrollToCursor() {
    const row = this.body.children[this.#cursor];
    const pane = this.element;
    if (!(row instanceof HTMLElement)) {
      pane.scrollTop = 0;
      return;
    }
    const lowest = row.offsetTop + (2 * row.offsetHeight) - pane.clientHeight;
    const highest = row.offsetTop - this.head.offsetHeight;
    pane.scrollTop = Math.min(Math.max(pane.scrollTop, lowest), highest);
  }
}
