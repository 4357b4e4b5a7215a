// Keeps the state in the URL's fragment, so that Back, reloading and links all work.

/** @import { State } from "./types.js" */

/** Browsers limit how often a page may navigate, and a held key would pass that. */
const SETTLE_MILLISECONDS = 150;

export class History {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #pending;

  /**
   * @param {State} first What an empty fragment means.
   * @param {Partial<Record<keyof State, string[]>>} choices For fields that take only some values.
   * @param {(state: State) => void} show
   */
  constructor(first, choices, show) {
    this.first = first;
    this.choices = choices;
    this.show = show;
    this.state = this.#parse(location.hash);
    addEventListener("hashchange", () => {
      // Our own navigations are reported too, and perhaps after a later change.
      if (location.hash === this.written) return;
      this.#cancel();
      this.written = location.hash;
      this.state = this.#parse(location.hash);
      show(this.state);
    });
    this.written = location.hash;
  }

  /**
   * A step that Back undoes.
   * @param {Partial<State>} change
   */
  go(change) {
    this.#settle();
    const fragment = this.link(change);
    if (fragment !== this.link({})) {
      location.hash = fragment;
      this.written = location.hash;
    }
    this.#apply(change);
  }

  /**
   * A small change, such as a keystroke, that amends the last step.
   * @param {Partial<State>} change
   */
  amend(change) {
    this.#cancel();
    this.#pending = setTimeout(() => this.#settle(), SETTLE_MILLISECONDS);
    this.#apply(change);
  }

  /**
   * The fragment of the state with a change. It is never empty, which would scroll to the top.
   * @param {Partial<State>} change
   */
  link(change) {
    const fields = new URLSearchParams();
    for (const [key, value] of Object.entries({ ...this.state, ...change })) {
      if (key === "tab" || String(value) !== String(this.first[/** @type {keyof State} */ (key)])) {
        for (const each of [value].flat()) fields.append(key, each);
      }
    }
    return `#${fields}`;
  }

  /** @param {Partial<State>} change */
  #apply(change) {
    this.state = { ...this.state, ...change };
    this.show(this.state);
  }

  #cancel() {
    clearTimeout(this.#pending);
    this.#pending = undefined;
  }

  #settle() {
    if (this.#pending === undefined) return;
    this.#cancel();
    location.replace(new URL(this.link({}), location.href));
    this.written = location.hash;
  }

  /**
   * Anyone can write a link, so what is not known falls back to the first state.
   * @param {string} fragment
   * @returns {State}
   */
  #parse(fragment) {
    const fields = new URLSearchParams(fragment.slice(1));
    const entries = Object.entries(this.first).map(([key, usual]) => {
      const value = fields.get(key);
      if (Array.isArray(usual)) return [key, fields.getAll(key)];
      const choices = this.choices[/** @type {keyof State} */ (key)];
      return [key, value !== null && (choices?.includes(value) ?? true) ? value : usual];
    });
    return Object.fromEntries(entries);
  }
}
