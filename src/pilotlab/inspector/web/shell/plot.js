// The look that every uPlot chart shares.

import uPlot from "../vendor/uplot/uPlot.esm.js";
import { el } from "./dom.js";
import { compact } from "./numbers.js";
import { colour, font } from "./theme.js";

/**
 * @param {uPlot.Axis} [changes]
 * @returns {uPlot.Axis}
 */
export function axis(changes) {
  return {
    stroke: colour("faint"),
    font: font(10),
    gap: 5,
    grid: { stroke: colour("grid"), width: 1 },
    ticks: { show: false },
    values: (_, splits) => splits.map(compact),
    ...changes,
  };
}

/**
 * A chart that fills `place`, until the function that it returns beside itself is called.
 * @param {HTMLElement} place
 * @param {Omit<uPlot.Options, "width" | "height">} options
 * @param {uPlot.AlignedData} data
 * @returns {[uPlot, () => void]}
 */
export function fillingPlot(place, options, data) {
  const size = () => ({ width: place.clientWidth || 200, height: place.clientHeight || 50 });
  const plot = new uPlot({ legend: { show: false }, ...options, ...size() }, data, place);
  const observer = new ResizeObserver(() => {
    const wanted = size();
    if (wanted.width !== plot.width || wanted.height !== plot.height) plot.setSize(wanted);
  });
  observer.observe(place);
  const destroy = () => {
    observer.disconnect();
    plot.destroy();
  };
  return [plot, destroy];
}

/** @param {string} name of a colour */
export function swatch(name) {
  const element = el("i", "swatch");
  element.style.color = `var(--${name})`;
  return element;
}
