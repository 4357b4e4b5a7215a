// The shapes of what src/report/html/ writes, and of what the viewer's modules pass each other.

/** @typedef {"file" | "memory"} Measure */
/** @typedef {{file_bytes: number, memory_bytes: number}} Sizes */

/** @typedef {{text: string, tone: string}} Words Prose, in which backticks mark code. */
/**
 * @typedef {object} Grid
 * @property {"grid"} type
 * @property {{title: string, kind: string}[]} columns
 * @property {{cells: Words[], notes: Words[]}[]} rows
 */
/**
 * @typedef {(Words & {type: "heading" | "paragraph"} | {type: "listing", lines: string[]}
 *   | Grid)[]} Passage
 */

/**
 * @typedef {object} About
 * @property {string[]} files
 * @property {string} [description]
 * @property {boolean} firmware
 * @property {number} [flash_bytes]
 * @property {number} [ram_bytes]
 * @property {{by: string[], measure: string, rows: number | null, tab: string}} start
 * @property {Record<string, string>} meanings Of each kind of bytes.
 * @property {Passage} remarks
 * @property {{setup: Passage, totals: Passage, effects: Passage}} [diff]
 */

/**
 * @typedef {Sizes & {kind: string, name: string, count: number, exact: boolean, detail: string,
 *   remedy: number}} Finding
 */
/**
 * @typedef {Sizes & {kinds: (Sizes & {kind: string, count: number})[], findings: Finding[],
 *   remedies: string[], notes: string[]}} WasteData
 */

/**
 * Everything about the view that a link should bring back.
 * @typedef {object} State
 * @property {string} tab
 * @property {string} by The grouping's id.
 * @property {Measure} measure
 * @property {string} search
 * @property {string} sort A column's id, with `-` in front to turn its usual order round.
 * @property {string[]} zoom The path to the node that fills the map.
 * @property {string[]} selected The path to the selected node; empty for none.
 * @property {string} copy Which of the selected row's symbols the details are of.
 * @property {string} only A kind of waste, or the number of a finding, to which the view is cut.
 * @property {string} build In a diff, the number of the build that is set against the first.
 */

/**
 * @typedef {object} App
 * @property {import("./report.js").Report} report
 * @property {import("./history.js").History} history
 * @property {(item: number) => void} reveal Shows an item in the map, and selects it.
 */

export {};
