import { el, fill } from "./dom.js";
import { paint, Signal } from "./signal.js";
import { button } from "./widgets.js";

/** @import { Sources } from "./signal.js" */

/**
 * What a tab shows. `update` is called with each sample while the tab is in front.
 * @typedef {{nodes: Node[], update?: (index: number) => void}} View
 */

/** The tabs of the side panel. */
export class Panel {
  current = new Signal("");
  #tabs = el("div", { class: "tabs", role: "tablist" });
  #page = el("div", { class: "page", role: "tabpanel", tabindex: 0 });
  #index;
  #live;

  /**
   * @param {HTMLElement} place
   * @param {Signal<number>} index
   * @param {Sources} others after whose changes, too, the view in front is updated
   */
  constructor(place, index, others) {
    this.#index = index;
    this.#live = [index, ...others];
    place.append(this.#tabs, this.#page);
    this.current.subscribe(() => this.#page.scrollTo(0, 0));
  }

  /**
   * @param {string} name
   * @param {Sources} sources the view is built again when one of them changes
   * @param {() => View} build
   */
  add(name, sources, build) {
    const tab = button("", () => (this.current.value = name), name);
    tab.role = "tab";
    this.#tabs.append(tab);
    this.current.value ||= name;
    /** @type {View | null} */
    let view = null;
    for (const source of [this.current, ...sources]) source.subscribe(() => (view = null));
    paint([this.current, ...this.#live, ...sources], () => {
      const inFront = this.current.value === name;
      if (tab.ariaSelected !== String(inFront)) tab.ariaSelected = String(inFront);
      if (!inFront) return;
      if (!view) {
        view = build();
        this.#page.ariaLabel = name;
        fill(this.#page, ...view.nodes);
      }
      view.update?.(this.#index.value);
    });
  }

  /** @param {number} position */
  select(position) {
    this.current.value = this.#tabs.children[position]?.textContent ?? this.current.value;
  }
}

/**
 * @param {string} text
 * @returns {View}
 */
export function emptyView(text) {
  return { nodes: [el("p", "empty", text)] };
}
