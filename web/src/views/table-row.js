// One row of the tree table.
import { bar, element, sizeElement } from "../dom.js";
import { formatCount, kindClass, trendOf } from "../format.js";
import { statusOf } from "../metrics.js";

/** @import { Line } from "./table-lines.js" */

/**
 * @param {import("../report.js").Report} report
 * @param {Line} line
 */
function nameParts(report, { node, sums, count = 0, unchanged }) {
  if (!node) {
    const text = `[${formatCount(count)} ${unchanged ? "unchanged" : "more"}]`;
    const look = unchanged ? "faint" : "link";
    return [element("span", "twist"), element("span", `text ${look}`, text)];
  }
  const { hierarchy: { rows }, metrics } = node.tree;
  const kind = report.ledger.names("kind")[node.kind];
  const copies = node.isLeaf && report.symbols?.isDefined(rows.item[node.lead])
    ? new Set(node.rows.map((row) => rows.item[row])).size
    : 1;
  const status = metrics.isDiff ? statusOf(sums) : "";
  const colour = metrics.isDiff ? status || trendOf(metrics.change(sums)) : kindClass(kind);
  return [
    element("span", node.isLeaf ? `swatch ${colour}` : "twist opens"),
    element("span", { class: node.name.startsWith("[") ? "text faint" : "text", title: node.name },
      node.shortName),
    copies > 1 && element("span", "tag", `×${copies}`),
    status !== "" && element("span", "tag", status),
  ];
}

/**
 * @param {import("../report.js").Report} report
 * @param {Line} line
 * @param {import("../tree.js").TreeNode} zoom
 */
export function tableRow(report, line, zoom) {
  const { sums, parent } = line;
  const level = parent.depth - zoom.depth;
  const name = element("div", { role: "gridcell", class: "name" },
    bar("share", sums[0] / zoom.sums[0]), ...nameParts(report, line));
  name.style.paddingLeft = `${8 + (14 * level)}px`;
  const { metrics } = zoom.tree;
  const cells = metrics.columns.map(({ id, value, format }) => {
    const bytes = value(sums);
    const look = id === "change" ? trendOf(bytes) : metrics.waste(sums) > 0 ? id : "";
    const cell = sizeElement("div", bytes, look, format(bytes));
    cell.setAttribute("role", "gridcell");
    return cell;
  });
  return element("div", { role: "row", "aria-level": level + 1 }, name, ...cells);
}
