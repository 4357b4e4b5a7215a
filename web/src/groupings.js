// The ways in which a page's bytes can be grouped.

/** @import { Ledger } from "./ledger.js" */

/**
 * @typedef {object} Grouping
 * @property {string} id
 * @property {string[]} views One for each level, outermost first.
 */

/**
 * Whether most of the program has a label in a view that is not in square brackets.
 * @param {Ledger} ledger
 * @param {string} view
 */
function tellsMuch(ledger, view) {
  const named = ledger.names(view).map((name) => !name.startsWith("["));
  const labels = ledger.items.labels(view);
  const sizes = ledger.items.sizes("memory", 0);
  let balance = 0;
  for (let item = 0; item < sizes.length; item++) {
    balance += named[labels[item]] ? 2 * sizes[item] : -3 * sizes[item];
  }
  return balance > 0;
}

/**
 * The groupings to offer, and the one to start with.
 * @param {Ledger} ledger
 * @param {import("./types.js").About} about
 */
export function groupingsOf(ledger, about) {
  const several = (/** @type {string} */ view) => ledger.names(view).length > 1;
  const files = ["input", "member"].filter(several);
  /** @type {[string, string[]][]} */
  const usual = [
    ["directory", ["source"]],
    ["unit", ["unit"]],
    ["namespace", ["namespace", "scope"]],
    ["section", ["section"]],
    ["kind", ["kind"]],
    ["region", about.firmware ? ["region"] : []],
    ["file", files],
  ];
  const all = usual
    .filter(([, views]) => views.length > 0 && views.every((view) => ledger.has(view)))
    .map(([id, views]) => ({ id, views: [...views, "symbol"] }));

  const { by } = about.start;
  const asked = by.length > 1 && by.at(-1) === "symbol" ? by.slice(0, -1).join() : by.join();
  if (asked && !all.some(({ id }) => id === asked)) {
    all.push({ id: asked, views: by.includes("symbol") ? by : [...by, "symbol"] });
  }
  const best = files.length > 0
    ? "file"
    : all.find(({ id, views: [view] }) => id === "section" || tellsMuch(ledger, view))?.id;
  return { all, first: asked || (best ?? "section") };
}
