// Builds elements. Text only ever becomes text nodes, so no name can turn into markup.
import { formatCount, formatSize } from "./format.js";

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | number | boolean>} attributes Or just the class.
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  const named = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(named)) node.setAttribute(name, String(value));
  return fill(node, ...children);
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  return parent;
}

/**
 * @param {string | Record<string, string | number | boolean>} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
  const node = element("button", attributes, ...children);
  node.addEventListener("click", action);
  return node;
}

/**
 * A link to another view, which can also be opened in a new tab or copied.
 * @param {import("./history.js").History} history
 * @param {Partial<import("./types.js").State>} change
 * @param {string} className
 * @param {Child[]} children
 */
export function link(history, change, className, ...children) {
  const node = element("a", { class: className, href: history.link(change) }, ...children);
  // The rest of the state may have changed since the link was made.
  for (const type of ["pointerdown", "focus", "click"]) {
    node.addEventListener(type, () => node.setAttribute("href", history.link(change)));
  }
  node.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.go(change);
  });
  return node;
}

/**
 * A size, with the exact number of bytes as its tooltip.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {number} bytes
 */
export function sizeElement(tag, bytes, className = "", text = formatSize(bytes)) {
  return element(tag, {
    class: `size ${bytes === 0 ? "faint" : className}`,
    title: `${formatCount(bytes)} bytes`,
  }, text);
}

/**
 * A bar as long as a share of its parent. The content security policy allows no style attribute.
 * @param {string} className
 * @param {number} share
 */
export function bar(className, share) {
  const node = element("span", className);
  node.style.width = `${100 * Math.min(share || 0, 1)}%`;
  return node;
}

/**
 * Shows the first of a long list, with a button that adds more.
 * @template Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {number} step
 * @param {(item: Item) => HTMLElement} render
 */
export function paged(parent, items, step, render) {
  const batch = items.slice(0, step).map(render);
  parent.append(...batch);
  if (items.length > step) {
    const more = element("li", "more", button("link", () => {
      const position = parent.children.length - 1;
      more.remove();
      paged(parent, items.slice(step), Math.max(step, 50), render);
      parent.children[position].querySelector("button")?.focus();
    }, `Show more (${formatCount(items.length - step)} left)`));
    parent.append(more);
  }
  return parent;
}
