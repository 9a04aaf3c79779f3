import { byId, el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { button, iconButton } from "./widgets.js";

/** @typedef {{text: string, action: () => unknown}} Remedy */

export const LOCKED = "This page is locked";

/** What keeps a request from being answered, on show until it ends. It needs no view. */
export class Trouble {
  /** @type {Map<Trouble, [string, string]>} */
  static #all = new Map();

  /**
   * @param {string} heading
   * @param {string} message
   */
  say(heading, message) {
    Trouble.#all.set(this, [heading, message]);
    Trouble.#show();
  }

  end() {
    if (Trouble.#all.delete(this)) Trouble.#show();
  }

  static #show() {
    const latest = [...Trouble.#all.values()].at(-1);
    fill(byId("trouble"), latest && icon("alert"), latest && notice(...latest));
  }
}

/**
 * The library spells a parameter as `name=value`, and a page has neither those nor flags.
 * @param {string} message
 */
export function inWords(message) {
  return message.replace(/(^|\. )?`([a-z][a-z0-9_]*)=([^`]*)`/g, (_, start, name, value) => {
    const shown = ["True", "False"].includes(value) ? "" : value.replace(/['"]/g, "");
    const words = [value === "False" && "no", name.replaceAll("_", " "), shown].filter(Boolean);
    return `${start === undefined ? "the" : `${start}The`} option “${words.join(" ")}”`;
  });
}

/**
 * @param {string} heading
 * @param {string} message
 * @param {Node} [offer]
 */
function notice(heading, message, offer) {
  return el("div", {}, el("strong", {}, heading), el("p", {}, inWords(message)), offer);
}

/** Runs what the user asks for, in order, and says what is going on or what went wrong. */
export class Notices {
  #progress = el("div", { class: "progress", role: "status" });
  #alert = el("div", { class: "alert", role: "alert" });
  #queue = Promise.resolve();
  #waiting = 0;

  /** @param {HTMLElement} place */
  constructor(place) {
    place.append(this.#alert, this.#progress);
  }

  /**
   * @param {string} doing such as "Opening"
   * @param {string} failure the heading of the message if it fails
   * @param {() => Promise<unknown>} work
   * @param {(message: string) => Remedy | undefined} [remedy]
   */
  run(doing, failure, work, remedy) {
    this.dismiss();
    this.#count(1);
    this.#queue = this.#queue.then(async () => {
      fill(this.#progress, el("span", "spinner"), `${doing}…`);
      try {
        await work();
      } catch (error) {
        this.fail(failure, error, () => this.run(doing, failure, work, remedy), remedy);
      }
      fill(this.#progress);
      this.#count(-1);
    });
    return this.#queue;
  }

  /**
   * @param {string} heading of a refusal
   * @param {any} error
   * @param {() => unknown} again offered if the fault may pass
   * @param {(message: string) => Remedy | undefined} [remedy]
   */
  fail(heading, error, again, remedy) {
    const message = error instanceof Error ? error.message : String(error);
    if (!error?.passing) return this.warn(heading, message, remedy?.(message));
    const action = () => (this.dismiss(), again());
    this.warn(error.locked ? LOCKED : "The request failed", message, { text: "Try again", action });
  }

  /**
   * @param {string} heading
   * @param {string} message
   * @param {Remedy} [remedy]
   */
  warn(heading, message, remedy) {
    const offer = remedy && button("", remedy.action, remedy.text);
    const close = iconButton("close", "Dismiss", () => this.dismiss(), "Escape");
    fill(this.#alert, icon("alert"), notice(heading, message, offer), close);
  }

  dismiss() {
    fill(this.#alert);
  }

  /** @param {number} change */
  #count(change) {
    this.#waiting += change;
    document.body.ariaBusy = String(this.#waiting > 0);
  }
}
