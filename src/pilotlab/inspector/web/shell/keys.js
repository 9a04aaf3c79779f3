import { el, fill } from "./dom.js";
import { iconButton } from "./widgets.js";

/** @type {Record<string, string>} */
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", "=": "+" };

/** The keyboard shortcuts, and the dialog that lists them. */
export class Keys {
  /** @type {Map<string, () => unknown>} */
  #actions = new Map();
  #list = el("dl", "shortcuts");
  #dialog = el("dialog", { "aria-label": "Keyboard and mouse" });

  constructor() {
    const close = iconButton("close", "Close", () => this.#dialog.close());
    fill(this.#dialog, el("header", {}, el("h2", {}, "Keyboard and mouse"), close), this.#list);
    document.body.append(this.#dialog);
    addEventListener("keydown", (event) => this.#press(event));
    releaseFocusAfterPointer();
  }

  /**
   * @param {string} description
   * @param {Record<string, () => unknown>} actions by key, such as "C" or "Shift ←"
   */
  bind(description, actions) {
    for (const [key, action] of Object.entries(actions)) this.#actions.set(key, action);
    this.describe(description, ...Object.keys(actions));
  }

  /**
   * @param {string} description
   * @param {string[]} gestures
   */
  describe(description, ...gestures) {
    const keys = el("dd", {}, ...gestures.map((gesture) => el("kbd", {}, gesture)));
    this.#list.append(el("div", {}, el("dt", {}, description), keys));
  }

  showHelp() {
    this.#dialog.showModal();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    // Many layouts type brackets with AltGr, which Windows reports as Ctrl and Alt.
    const chord = event.metaKey || (event.ctrlKey !== event.altKey && !"[]".includes(event.key));
    if (chord || event.defaultPrevented || this.#dialog.open) return;
    const owners = event.key === " " ? "input, select, button" : "input, select";
    if (event.target instanceof Element && event.target.closest(owners)) return;
    const key = NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
    const action = (event.shiftKey && this.#actions.get(`Shift ${key}`)) || this.#actions.get(key);
    if (!action) return;
    event.preventDefault();
    action();
  }
}

/** After a click on Record or a pick from a list, Space and the arrows should steer playback. */
function releaseFocusAfterPointer() {
  let byPointer = false;
  addEventListener("pointerdown", () => (byPointer = true), true);
  addEventListener("keydown", () => (byPointer = false), true);
  for (const [type, selector] of Object.entries({
    click: "button, [tabindex]",
    change: "select",
  })) {
    addEventListener(type, () => {
      const focused = document.activeElement;
      if (byPointer && focused instanceof HTMLElement && focused.matches(selector)) focused.blur();
    });
  }
}
