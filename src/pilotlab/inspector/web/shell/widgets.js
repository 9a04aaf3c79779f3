import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { watch } from "./signal.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
/** @import { Signal } from "./signal.js" */

/**
 * @param {string} kind its classes
 * @param {() => unknown} action
 * @param {Child[]} children
 */
export function button(kind, action, ...children) {
  const element = el("button", { type: "button", class: kind }, ...children);
  element.addEventListener("click", () => action());
  return element;
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} [key] its shortcut
 */
export function iconButton(name, label, action, key) {
  const element = button("square", action, icon(name));
  element.ariaLabel = label;
  element.title = key ? `${label} (${key})` : label;
  return element;
}

/**
 * @param {Signal<boolean>} signal
 * @param {string} title
 * @param {Child[]} children
 */
export function toggle(signal, title, ...children) {
  const element = button("toggle", () => (signal.value = !signal.value), ...children);
  element.title = title;
  watch([signal], () => (element.ariaPressed = String(signal.value)));
  return element;
}

/**
 * One of a few choices.
 * @template T
 * @param {string} label
 * @param {Signal<T>} signal
 * @param {[T, string][]} choices
 */
export function segmented(label, signal, choices) {
  const buttons = choices.map(([value, text]) => button("", () => (signal.value = value), text));
  watch([signal], () => {
    choices.forEach(([value], i) => (buttons[i].ariaPressed = String(value === signal.value)));
  });
  return el("div", { class: "segmented", role: "group", "aria-label": label }, ...buttons);
}

/** @typedef {{text: string, note?: string, action: () => unknown}} MenuItem */

/**
 * A button for the usual action, joined to a menu of the others.
 * @param {HTMLButtonElement} main
 * @param {string} label of the menu
 * @param {() => MenuItem[]} items
 */
export function splitButton(main, label, items) {
  const menu = el("div", { class: "menu", popover: "auto" });
  const opener = iconButton("more", label, () => {
    const { right, bottom } = opener.getBoundingClientRect();
    Object.assign(menu.style, { top: `${bottom + 6}px`, right: `${innerWidth - right}px` });
    fill(menu, ...items().map(menuButton));
  });
  opener.popoverTargetElement = menu;
  menu.addEventListener("click", () => menu.hidePopover());
  return el("fieldset", "split", main, opener, menu);
}

/**
 * A name that loses its start where there is no room, since paths differ at their ends.
 * @param {string} name
 */
export function pathText(name) {
  return el("span", { class: "clip path", title: name }, el("bdi", { dir: "ltr" }, name));
}

/** @param {MenuItem} item */
export function menuButton({ text, note, action }) {
  return button("item", action, el("span", "wrap", text), note && el("small", {}, note));
}

/**
 * @param {string} text
 * @param {string} [kind]
 * @param {string} [title]
 */
export function tag(text, kind = "", title) {
  return el("span", { class: `tag ${kind}`, title }, text);
}

export function analysisTag() {
  return tag("analysis", "analysis", "Computed afterwards from the samples; not recorded");
}

/**
 * A titled part of the side panel.
 * @param {string} title
 * @param {Child} aside
 * @param {Child[]} children
 */
export function section(title, aside, ...children) {
  const heading = el("header", {}, el("h3", {}, title), el("span", "aside", aside));
  return el("section", { class: "section", "aria-label": title }, heading, ...children);
}

/**
 * @param {string} kind
 * @param {string[]} headings
 * @param {HTMLTableRowElement[]} rows
 */
export function table(kind, headings, rows) {
  const head = el("tr", {}, ...headings.map((heading) => el("th", { scope: "col" }, heading)));
  return el("table", kind, headings.length > 0 && el("thead", {}, head), el("tbody", {}, ...rows));
}

/**
 * @param {Child} name
 * @param {Child[]} cells
 */
export function row(name, ...cells) {
  const heading = el("th", { scope: "row" }, name);
  return el("tr", {}, heading, ...cells.map((cell) => el("td", {}, cell)));
}
