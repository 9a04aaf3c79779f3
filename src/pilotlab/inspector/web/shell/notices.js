import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { button, iconButton } from "./widgets.js";

/** @typedef {{text: string, action: () => unknown}} Remedy */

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
        const message = error instanceof Error ? error.message : String(error);
        this.warn(failure, message, remedy?.(message));
      }
      fill(this.#progress);
      this.#count(-1);
    });
    return this.#queue;
  }

  /**
   * @param {string} heading
   * @param {string} message
   * @param {Remedy} [remedy]
   */
  warn(heading, message, remedy) {
    const offer = remedy && button("", remedy.action, remedy.text);
    const body = el("div", {}, el("strong", {}, heading), el("p", {}, message), offer);
    const close = iconButton("close", "Dismiss", () => this.dismiss(), "Escape");
    fill(this.#alert, icon("alert"), body, close);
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
