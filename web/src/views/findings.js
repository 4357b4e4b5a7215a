// The list of findings, each with its remedy to copy.
import { copyButton } from "../copy.js";
import { element, fill, link, paged, sizeElement } from "../dom.js";
import { countOf, formatSaving, formatSize } from "../format.js";
import { memoLast } from "../memo.js";
import { prose } from "../prose.js";
import { wordsOf } from "../search.js";
import { titleOf } from "../waste.js";

/** A finding is tall, and a few fill a screen. */
const USUAL_PAGE_SIZE = 20;

export class Findings {
  /**
   * @param {import("../types.js").App} app
   * @param {import("../waste.js").Waste} waste
   */
  constructor(app, waste) {
    this.app = app;
    this.waste = waste;
    /** @type {[string, HTMLElement][]} */
    this.kinds = [{ kind: "", ...waste.data, count: waste.findings.length }, ...waste.data.kinds]
      .map(({ kind, count, file_bytes: file, memory_bytes: memory }) => [kind,
        link(app.history, { only: kind }, "kind",
          element("span", "what", kind ? titleOf(kind) : "All, with each byte counted once"),
          element("span", "faint", countOf(count, "finding")),
          sizeElement("span", file, "", file || !memory ? formatSize(file) : "memory only"))]);
    this.list = element("div", "list");
    this.element = element("section", "findings",
      element("div", "aside",
        element("nav", { class: "card", "aria-label": "Kinds" }, ...this.kinds.map(([, a]) => a)),
        ...waste.data.notes.map((note) => element("p", "faint", ...prose(note))),
        element("p", "faint", "A ~ marks an estimate. Findings may overlap.")),
      this.list);
  }

  /** @param {import("../types.js").State} state */
  show({ only, search }) {
    const current = this.waste.kindOf(only) ?? "";
    for (const [kind, node] of this.kinds) node.setAttribute("aria-current", `${kind === current}`);
    this.#showList(only, search);
  }

  #showList = memoLast((/** @type {string} */ only, /** @type {string} */ search) => {
    const { waste, app: { report } } = this;
    const words = wordsOf(search);
    const chosen = waste.chosen(only).filter((index) => {
      const { kind, name, detail } = waste.findings[index];
      return words.every((word) =>
        [name, detail, kind, titleOf(kind)].some((text) => text.toLowerCase().includes(word)));
    });
    const step = report.about.start.rows === null ? USUAL_PAGE_SIZE : report.pageSize;
    const none = waste.findings.length > 0 ? "No finding matches." : "No waste was found.";
    fill(this.list, chosen.length > 0
      ? paged(element("ol"), chosen, step, (index) => this.#finding(index))
      : element("p", "card empty", none));
  });

  /** @param {number} index */
  #finding(index) {
    const { waste, app: { history } } = this;
    const { kind, name, detail, exact, ...finding } = waste.findings[index];
    const remedy = waste.data.remedies[finding.remedy];
    /** @type {(bytes: number, where: string) => HTMLElement} */
    const saving = (bytes, where) =>
      element("p", {}, sizeElement("strong", bytes, "", formatSaving(bytes, exact)), ` ${where}`);
    const inMap = { tab: "map", only: String(index + 1), search: "", zoom: [], selected: [] };
    return element("li", "card finding",
      element("div", "saving",
        saving(finding.file_bytes, "file"), saving(finding.memory_bytes, "memory")),
      element("div", "account",
        element("p", "tagline", element("span", "faint", `${index + 1}. ${titleOf(kind)}`),
          waste.itemsOf(index).length > 0 && link(history, inMap, "", "Show in the map")),
        element("h2", { title: name }, name),
        element("p", "detail", ...prose(detail)),
        element("div", "remedy",
          element("p", {}, ...prose(remedy, (code) => copyButton(code, "snippet", code))),
          copyButton(remedy))));
  }
}
