// Numbers as people read them. Sizes read as they do in the terminal; see src/base/units.cpp.

/** @param {number} bytes */
export function formatSize(bytes) {
  if (bytes < 1024) return bytes === 0 ? "0" : `${bytes} B`;
  const units = ["KiB", "MiB", "GiB", "TiB"];
  let value = bytes / 1024;
  let unit = 0;
  for (; value >= 1023.5 && unit + 1 < units.length; unit++) value /= 1024;
  const digits = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  // toFixed rounds a tie up, and C++ to the even neighbour.
  const scaled = value * (10 ** digits);
  const even = scaled % 2 === 0.5 ? Math.floor(scaled) / (10 ** digits) : value;
  return `${even.toFixed(digits)} ${units[unit]}`;
}

/** @param {number} bytes */
export function formatChange(bytes) {
  return (bytes > 0 ? "+" : bytes < 0 ? "−" : "") + formatSize(Math.abs(bytes));
}

/**
 * @param {number} bytes
 * @param {boolean} exact
 */
export function formatSaving(bytes, exact) {
  return (exact || bytes === 0 ? "" : "~") + formatSize(bytes);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole > 0 ? 100 * part / whole : 0;
  if (part === whole && whole > 0) return "100%";
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** @param {number} count */
export function formatCount(count) {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * "1 unit", "2 units".
 * @param {number} count
 * @param {string} noun
 */
export function countOf(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

/** @param {number} change */
export function trendOf(change) {
  return change > 0 ? "grew" : change < 0 ? "shrank" : "same";
}

/**
 * The CSS class and colour of a kind of bytes.
 * @param {string} kind
 */
export function kindClass(kind) {
  return `kind-${kind.replace(/\W/g, "")}`;
}
