// What comes first on a diff's page: whether it is fair, then how much changed, and where most.
import { bar, button, element, sizeElement } from "../dom.js";
import { baseName, countOf, formatChange, formatShare, formatSize, trendOf } from "../format.js";
import { showPassage } from "../prose.js";
import { masthead } from "./summary.js";

/** @import { About, App, Measure } from "../types.js" */

const CHANGES_SHOWN = 4;

/**
 * @param {App} app
 * @param {Measure} measure
 */
function sentence({ report }, measure) {
  const before = report.total(measure);
  const change = report.total(measure, report.about.files.length - 1) - before;
  if (change === 0) return [" kept its size"];
  const trend = trendOf(change);
  return [` ${trend} by `, sizeElement("strong", change, trend, formatSize(Math.abs(change))),
    before > 0 ? ` (${formatShare(Math.abs(change), before)})` : ""];
}

/**
 * The symbols that changed most from the first build to the last, each with one of its items.
 * @param {App} app
 */
function largestChanges({ report }) {
  const { items } = report.ledger;
  const measure = report.firstMeasure();
  const before = items.sizes(measure, 0);
  const after = items.sizes(measure, report.about.files.length - 1);
  const labels = items.labels("symbol");
  const changes = new Float64Array(report.ledger.names("symbol").length);
  const itemOf = new Int32Array(changes.length);
  for (let item = 0; item < labels.length; item++) {
    changes[labels[item]] += after[item] - before[item];
    if (after[item] !== before[item]) itemOf[labels[item]] = item;
  }
  return [...changes.keys()].filter((label) => changes[label] !== 0)
    .sort((left, right) => Math.abs(changes[right]) - Math.abs(changes[left]))
    .slice(0, CHANGES_SHOWN)
    .map((label) => ({ item: itemOf[label], change: changes[label] }));
}

/** @param {App} app */
function changesCard(app) {
  const largest = largestChanges(app);
  const where = app.report.firstMeasure() === "file" ? "in the file" : "in memory";
  return element("section", { class: "card changes", "aria-label": "Largest changes" },
    element("p", "lede", `${largest.length > 0 ? "Largest changes" : "No change"} ${where}`),
    ...largest.map(({ item, change }) => button("ranked", () => app.reveal(item),
      sizeElement("span", change, trendOf(change), formatChange(change)),
      element("span", "meter", bar(trendOf(change), Math.abs(change / largest[0].change))),
      element("span", "what", app.report.ledger.label("symbol", item)))));
}

/**
 * @param {App} app
 * @param {NonNullable<About["diff"]>} diff
 */
export function diffSummary(app, { setup, totals }) {
  const { files, remarks } = app.report.about;
  const names = new Set(files.map(baseName)).size === files.length ? files.map(baseName) : files;
  const title = files.length === 2 ? names.join(" → ") : countOf(files.length, "build");
  const verdict = "tone" in setup[0] ? setup[0].tone : "";
  return element("header", {},
    masthead(title, files.length === 2 ? "" : "from the first to the last", files),
    element("section", { class: `card setup ${verdict}`, "aria-label": "Set-up" },
      ...showPassage(setup)),
    remarks.length > 0 && element("section", "card remarks", ...showPassage(remarks)),
    element("div", "cards",
      element("section", { class: "card totals trends", "aria-label": "Totals" },
        element("p", "lede", "The file", ...sentence(app, "file"),
          ", and memory", ...sentence(app, "memory")),
        ...showPassage(totals)),
      changesCard(app)));
}
