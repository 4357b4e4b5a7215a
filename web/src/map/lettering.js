// Fits names into cells.

export class Lettering {
  /** Measuring each name would take longer than all the drawing. @type {number[]} */
  letterWidths = [];

  /** @param {CanvasRenderingContext2D} context With its font set. */
  constructor(context) {
    this.context = context;
  }

  /** @param {string} letter */
  #letterWidth(letter) {
    return this.letterWidths[letter.codePointAt(0) ?? 0] ??= this.context.measureText(letter).width;
  }

  /** @param {string} text */
  widthOf(text) {
    let width = 0;
    for (const letter of text) width += this.#letterWidth(letter);
    return width;
  }

  /**
   * Breaks a name into lines, and ends the last with an ellipsis if it does not fit. A narrow cell
   * gets one line, since scraps of a name on several read worse than its beginning.
   * @param {string} text
   * @param {number} room
   * @param {number} most
   */
  wrap(text, room, most) {
    const lines = [""];
    let used = 0;
    for (const letter of text) {
      used += this.#letterWidth(letter);
      if (used > room) {
        if (lines.length === most || room < 90) {
          const last = [...lines.pop() ?? ""];
          used += this.#letterWidth("…") - this.#letterWidth(letter);
          while (used > room && last.length > 0) used -= this.#letterWidth(last.pop() ?? "");
          return [...lines, `${last.join("")}…`];
        }
        lines.push("");
        used = this.#letterWidth(letter);
      }
      lines[lines.length - 1] += letter;
    }
    return lines;
  }

  /**
   * Like `wrap`, but a function that does not fit first loses its return type and its scope.
   * @param {string} name
   * @param {number} room
   * @param {number} most
   */
  wrapName(name, room, most) {
    const lines = this.wrap(name, room, most);
    const own = /^[^(]*::([^(:]+\(.*)$/.exec(name)?.[1];
    return own && lines.join("") !== name ? this.wrap(own, room, most) : lines;
  }
}
