// What the details tell of one symbol, besides its bytes.
import { button, element, link, paged, sizeElement } from "../dom.js";
import { formatCount, formatSaving } from "../format.js";
import { titleOf } from "../waste.js";

/** @import { App } from "../types.js" */
/** @import { Symbols } from "../symbols.js" */

const COPIES_SHOWN = 5;
const LINKS_SHOWN = 30;

/**
 * A name that leads to its item, unless that is the one shown or has no bytes in the page.
 * @param {App} app
 * @param {number} item
 * @param {number} shown
 */
function itemLink(app, item, shown, text = app.report.ledger.label("symbol", item)) {
  return item === shown || app.report.ledger.items.rowOf(item) < 0
    ? element("span", { class: "what", title: text, "aria-current": item === shown }, text)
    : button({ class: "what link", title: text }, () => app.reveal(item), text);
}

/**
 * Where it comes from.
 * @param {App} app
 * @param {number} item
 */
export function symbolFacts({ report: { ledger, symbols } }, item) {
  if (ledger.label("symbol", item).startsWith("[") && !symbols?.isDefined(item)) return undefined;
  const several = (/** @type {string} */ view) => ledger.names(view).length > 1;
  const input = several("input") ? ledger.label("input", item) : "";
  const member = several("member") ? ledger.label("member", item) : "";
  const facts = [
    ["Source", symbols?.source(item) ?? ledger.label("source", item)],
    ["Unit", ledger.label("unit", item)],
    ["File", input],
    ["Member", member === input ? "" : member],
  ].filter(([, value]) => value !== "" && !value.startsWith("["));
  return element("dl", {}, ...facts.flatMap(([name, value]) =>
    [element("dt", {}, name), element("dd", {}, value)]));
}

/**
 * @param {App} app
 * @param {number} item
 */
function wasteSection({ report: { waste }, history }, item) {
  const found = waste?.concerning(item) ?? [];
  return waste && found.length > 0 && element("section", "concerns",
    element("h3", {}, "Part of these findings"),
    paged(element("ul"), found, COPIES_SHOWN, (index) => {
      const { kind, name, exact, file_bytes: file, memory_bytes: memory } = waste.findings[index];
      return element("li", {},
        link(history, { tab: "findings", only: String(index + 1), search: "" }, "what",
          `${titleOf(kind)}: ${name}`),
        sizeElement("span", file || memory, "", formatSaving(file || memory, exact)));
    }));
}

/**
 * @param {App} app
 * @param {Symbols} symbols
 * @param {number} item
 */
function copiesSection(app, symbols, item) {
  const { ledger, waste } = app.report;
  if (!symbols.isDefined(item)) return undefined;
  const twins = new Set(waste?.twinsOf(item));
  const copies = [...new Set([item, ...twins, ...symbols.namesakes(item)])];
  const name = ledger.label("symbol", item);
  const what = twins.size === copies.length ? "identical copies" : "copies, by name or contents";
  return copies.length > 1 && element("section", "copies",
    element("h3", {}, `${formatCount(copies.length)} ${what}`),
    paged(element("ul"), copies, COPIES_SHOWN, (copy) => {
      const own = ledger.label("symbol", copy);
      const unit = ledger.label("unit", copy);
      return element("li", {}, itemLink(app, copy, item, own === name ? unit : own),
        sizeElement("span", ledger.items.sizes(app.history.state.measure, 0)[copy]));
    }));
}

/**
 * @param {App} app
 * @param {Symbols} symbols
 * @param {number} item
 */
function chainSection(app, symbols, item) {
  const { chain, reason } = symbols.keeping(item);
  if (reason === undefined) {
    return symbols.isDefined(item) && element("section", "chain", element("h3", {}, "Not linked"),
      element("p", {}, "A link would leave this out, or take another copy."));
  }
  const { file, memory } = symbols.retained(item);
  const why = chain.length > 1 ? `The first is kept because ${reason}.` : `Kept because ${reason}.`;
  return element("section", "chain",
    element("h3", {}, reason === "" ? "Dead" : "Kept by"),
    chain.length > 1 && paged(element("ol"), chain, LINKS_SHOWN, (each) =>
      element("li", {}, itemLink(app, each, item))),
    element("p", {}, reason === "" ? "No root reaches it. " : `${why} `,
      ...file + memory > 0
        ? [sizeElement("strong", file), " of the file and ", sizeElement("strong", memory),
            " of memory would go with it."]
        : []));
}

/**
 * @param {App} app
 * @param {number} item
 */
export function symbolSections(app, item) {
  const { symbols } = app.report;
  return symbols
    ? [wasteSection(app, item), copiesSection(app, symbols, item), chainSection(app, symbols, item)]
    : [];
}
