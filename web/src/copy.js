// Buttons that copy text.
import { button, element } from "./dom.js";

/** @param {string} text */
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served over plain HTTP, or in a frame, has only the older way.
    const holder = element("span", "offscreen", text);
    document.body.append(holder);
    getSelection()?.selectAllChildren(holder);
    const copied = document.execCommand("copy");
    holder.remove();
    return copied;
  }
}

/**
 * @param {string} text What is copied.
 * @param {string} className
 * @param {string} label
 */
export function copyButton(text, className = "copy", label = "Copy") {
  const node = button({ class: className, title: "Copy" }, async () => {
    node.dataset.outcome = await copyText(text) ? "Copied" : "Not copied";
    setTimeout(() => delete node.dataset.outcome, 1200);
  }, label);
  return node;
}
