// Shows the sentences and tables that tare also writes to a terminal; see src/report/document.h.
import { element } from "./dom.js";

/** @import { Grid, Passage, Words } from "./types.js" */

/**
 * @param {string} text In which backticks mark code.
 * @param {(code: string) => HTMLElement} showCode
 */
export function prose(text, showCode = (code) => element("code", {}, code)) {
  return text.split(/`([^`]*)`/).map((piece, index) => index % 2 ? showCode(piece) : piece);
}

/** @param {Words} words */
function paragraph({ text, tone }) {
  return element("p", `tone-${tone}`, ...prose(text));
}

/** @param {Grid} grid */
function table({ columns, rows }) {
  const heads = columns.map(({ title, kind }) => element("th", kind, title));
  const lines = rows.map(({ cells, notes }) => element("tr", notes.length > 0 ? "noted" : "",
    ...cells.map(({ text, tone }, index) => {
      const { kind } = columns[index];
      return element("td", `${kind} tone-${tone}`, ...kind === "name" ? [text] : prose(text));
    }),
    notes.length > 0 && element("td", "notes", ...notes.map(paragraph))));
  const titled = columns.some(({ title }) => title);
  return element("div", "scrolls", element("table", "grid",
    titled && element("thead", {}, element("tr", {}, ...heads)), element("tbody", {}, ...lines)));
}

/** @param {Passage} passage */
export function showPassage(passage) {
  return passage.map((part) => {
    if (part.type === "grid") return table(part);
    if (part.type === "listing") return element("pre", {}, part.lines.join("\n"));
    return part.type === "heading" ? element("h2", {}, ...prose(part.text)) : paragraph(part);
  });
}
