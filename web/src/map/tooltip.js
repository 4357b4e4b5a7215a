// Names the cell under the pointer.
import { element, fill } from "../dom.js";
import { formatCount } from "../format.js";

const GAP = 14;

export class Tooltip {
  element = element("div", { class: "tooltip", role: "tooltip", hidden: "" });

  /** @param {import("./layout.js").Cell | undefined} cell */
  describe(cell) {
    this.element.hidden = !cell;
    if (!cell) return;
    const { node, rest } = cell;
    const figures = node.tree.metrics.columns
      .map(({ id, value, format }) => ({ id, bytes: value((rest ?? node).sums), format }))
      .filter(({ id, bytes }) => id !== "waste" || bytes > 0)
      .map(({ id, bytes, format }) => `${id} ${format(bytes)}`);
    const holder = rest ? node : node.parent;
    fill(this.element,
      element("strong", {}, rest ? `${formatCount(rest.count)} smaller` : node.name),
      holder?.parent && element("span", "faint", `in ${holder.wholeName}`),
      element("span", {}, figures.join(" · ")));
  }

  /** @param {MouseEvent} event */
  follow({ clientX, clientY }) {
    const { offsetWidth, offsetHeight, style } = this.element;
    const x = Math.min(clientX + GAP, document.documentElement.clientWidth - offsetWidth - GAP);
    const fitsBelow = clientY + GAP + offsetHeight < innerHeight;
    const y = fitsBelow ? clientY + GAP : clientY - GAP - offsetHeight;
    style.translate = `${Math.max(x, 0)}px ${y}px`;
  }
}
