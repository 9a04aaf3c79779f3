import { el } from "./dom.js";
import { plain } from "./numbers.js";

/** @param {number} share */
export function percent(share) {
  return `${100 * share}%`;
}

/**
 * Labels to lay along an axis.
 * @param {number[]} values
 * @param {[number, number]} range
 * @param {string} unit
 */
export function rulerMarks(values, [low, high], unit) {
  return values.map((value) => {
    const share = (value - low) / (high - low);
    const mark = el("span", share > 0.96 ? "mark last" : "mark", `${plain(value)} ${unit}`);
    mark.style.left = percent(share);
    return mark;
  });
}
