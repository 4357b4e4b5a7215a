// Reads the named parts of the page's data, as src/report/html/page.cpp writes them.

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  const [inflated] = await Promise.all([
    new Response(inflater.readable).arrayBuffer(), writer.write(bytes), writer.close()]);
  return new Uint8Array(inflated);
}

export class Parts {
  static async load() {
    const scripts = [...document.querySelectorAll("script[data-part]")];
    const contents = await Promise.all(scripts.map((script) => inflate(script.textContent ?? "")));
    return new Parts(new Map(
      scripts.map((script, index) => [script.getAttribute("data-part") ?? "", contents[index]])));
  }

  /** @param {Map<string, Uint8Array>} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  /** @param {string} name */
  has(name) {
    return this.bytes.has(name);
  }

  /** @param {string} name */
  text(name) {
    return new TextDecoder().decode(this.bytes.get(name));
  }

  /** @param {string} name */
  lines(name) {
    const lines = this.text(name).split("\n");
    lines.pop();
    return lines;
  }

  /**
   * LEB128. Sizes may pass 32 bits, so it multiplies where one would shift.
   * @param {string} name
   */
  numbers(name) {
    const bytes = this.bytes.get(name) ?? new Uint8Array();
    const values = new Float64Array(bytes.length);
    let count = 0;
    for (let at = 0; at < bytes.length; at++) {
      let value = bytes[at] & 0x7f;
      for (let scale = 0x80; bytes[at] >= 0x80; scale *= 0x80) {
        value += (bytes[++at] & 0x7f) * scale;
      }
      values[count++] = value;
    }
    return values.subarray(0, count);
  }

  /** @param {string} name */
  indexes(name) {
    return new Int32Array(this.numbers(name));
  }

  /**
   * Indexes that are stored as steps from one to the next, with the sign in the lowest bit.
   * @param {string} name
   */
  steps(name) {
    const values = this.indexes(name);
    for (let at = 0, value = 0; at < values.length; at++) {
      value += (values[at] >>> 1) ^ -(values[at] & 1);
      values[at] = value;
    }
    return values;
  }

  /**
   * Where each of some lists starts, and the last one ends, from their lengths.
   * @param {string} name
   */
  starts(name) {
    const lengths = this.numbers(name);
    const starts = new Int32Array(lengths.length + 1);
    for (let at = 0; at < lengths.length; at++) starts[at + 1] = starts[at] + lengths[at];
    return starts;
  }
}
