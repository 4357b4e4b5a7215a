// What comes first on a program's page: how big it is, where the bytes are, and what could go.
import { bar, element, link, sizeElement } from "../dom.js";
import { baseName, countOf, formatSaving, formatShare, kindClass } from "../format.js";
import { showPassage } from "../prose.js";
import { titleOf } from "../waste.js";

/** @import { App } from "../types.js" */

const SAVINGS_SHOWN = 4;

/**
 * @param {string} title
 * @param {string} subtitle
 * @param {string[]} files
 */
export function masthead(title, subtitle, files) {
  return element("div", "masthead",
    element("h1", { title: files.join("\n") }, title),
    element("span", "subtitle", subtitle),
    element("span", "brand", "tare"));
}

/** @param {App} app */
function totals({ report }) {
  const { about, ledger } = report;
  const [file, memory] = [report.total("file"), report.total("memory")];
  const size = (/** @type {number} */ bytes) => sizeElement("strong", bytes);
  const onDisk = [size(file), " on disk, ", size(memory), " in memory"];
  const [inFile, inMemory] = [report.byKind("file", 0), report.byKind("memory", 0)];
  const [sums, whole] = about.firmware ? [inMemory, memory] : [inFile, file];
  // The list is also the map's legend, so it has the kinds that take only memory.
  const kinds = ledger.names("kind")
    .map((name, index) => ({ name, bytes: sums[index], loaded: inMemory[index] }))
    .filter(({ bytes, loaded }) => bytes + loaded > 0)
    .sort((left, right) => right.bytes - left.bytes);
  const chip = [size(about.flash_bytes ?? 0), " of flash, ", size(about.ram_bytes ?? 0), " of RAM"];
  return element("section", { class: "card totals", "aria-label": "Totals" },
    element("p", "lede", ...about.firmware ? chip : onDisk),
    element("div", "stack", ...kinds.map(({ name, bytes }) => bar(kindClass(name), bytes / whole))),
    element("ul", "kinds", ...kinds.map(({ name, bytes, loaded }) =>
      element("li", { title: about.meanings[name] ?? "" },
        element("span", `swatch ${kindClass(name)}`), `${name} `,
        sizeElement("span", bytes || loaded),
        bytes === 0 && element("span", "faint", " in memory")))),
    about.firmware && element("p", "faint", "Initialised data counts in both. The ELF file is ",
      ...onDisk, "."));
}

/**
 * @param {App} app
 * @param {import("../waste.js").Waste} waste
 */
function savings({ report, history }, waste) {
  const { kinds, file_bytes: file, memory_bytes: memory } = waste.data;
  if (kinds.length === 0) {
    return element("section", "card savings", element("p", "lede", "No waste was found"));
  }
  // With one kind, its findings tell more than its total.
  const largest = kinds.length > 1
    ? kinds.slice(0, SAVINGS_SHOWN).map((each) => ({
        ...each, only: each.kind, exact: waste.isExact(each.kind), what: titleOf(each.kind),
        aside: countOf(each.count, "finding"),
      }))
    : waste.findings.slice(0, SAVINGS_SHOWN).map((each, index) =>
        ({ ...each, only: String(index + 1), what: each.name, aside: "" }));
  // The file's savings include symbol entries, which are never flashed.
  const { firmware } = report.about;
  const field = firmware ? "memory_bytes" : "file_bytes";
  largest.sort((left, right) => right[field] - left[field]);
  const rows = largest.map(({ kind, only, exact, what, aside, ...saved }) => {
    const bytes = saved[field] || saved.memory_bytes;
    return link(history, { tab: "findings", only, search: "" }, "ranked",
      sizeElement("span", bytes, "", formatSaving(bytes, exact)),
      element("span", "meter",
        bar(kind === "layout" ? "layout" : "waste", saved[field] / largest[0][field])),
      element("span", "what", what, saved[field] < bytes && ", in memory"),
      element("span", "faint", aside));
  });
  const amounts = firmware
    ? [sizeElement("strong", memory), " of flash or RAM"]
    : [sizeElement("strong", file), ` (${formatShare(file, report.total("file"))}) of the file`,
        ...memory > 0 ? [" and ", sizeElement("strong", memory), " of memory"] : []];
  return element("section", { class: "card savings", "aria-label": "Largest savings" },
    element("p", "lede", "Up to ", ...amounts, " could go"), ...rows);
}

/** @param {App} app */
export function summary(app) {
  const { about, waste } = app.report;
  const { files, remarks } = about;
  const title = files.length > 3 ? countOf(files.length, "file") : files.map(baseName).join(", ");
  return element("header", {},
    masthead(title, about.description ?? "", files),
    element("div", "cards", totals(app), waste && savings(app, waste)),
    remarks.length > 0 && element("section", "card remarks", ...showPassage(remarks)));
}
