import { el, setText } from "./dom.js";
import { NOT_RECORDED } from "./numbers.js";

/** @import { Recording } from "./recording.js" */

/** The values in a view that follow the selected sample. */
export class Readouts {
  /** @type {((index: number) => void)[]} */
  #updates = [];

  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
  }

  /** @param {(index: number) => void} update */
  add(update) {
    this.#updates.push(update);
  }

  /**
   * @param {(index: number) => string} text
   * @param {string} [unit]
   */
  text(text, unit) {
    const element = el("span", { class: "value", "data-unit": unit });
    this.add((index) => {
      const shown = text(index);
      setText(element, shown);
      element.classList.toggle("missing", shown === NOT_RECORDED || shown === "unavailable");
    });
    return element;
  }

  /**
   * @param {string} column
   * @param {number} [digits]
   * @param {string} [unit]
   */
  field(column, digits, unit) {
    const element = this.text((index) => this.recording.text(column, index, digits), unit);
    element.dataset.field = column;
    return element;
  }

  /** @param {number} index */
  update = (index) => {
    for (const update of this.#updates) update(index);
  };
}
