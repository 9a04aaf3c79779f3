// One channel chart.

import uPlot from "../vendor/uplot/uPlot.esm.js";
import { el } from "./dom.js";
import { roundValues } from "./numbers.js";
import { axis, fillingPlot } from "./plot.js";
import { colour } from "./theme.js";

/**
 * @typedef {object} Trace
 * @property {ArrayLike<number>} values for each sample; NaN leaves a gap
 * @property {string} colour
 * @property {boolean} [filled] down or up to zero
 * @property {ArrayLike<number>} [ghost] the same channel of the second recording
 */

export const X_LABELS = 9;
const Y_AXIS_PX = 38; // as `--y-axis` in the style sheet

const stepped = /** @type {uPlot.Series.PathBuilder} */ (uPlot.paths.stepped?.({ align: 1 }));
const thinned = /** @type {uPlot.Series.PathBuilder} */ (uPlot.paths.linear?.());

/**
 * Steps hold each sample until the next, and so draw no value that was not measured. Where
 * samples outnumber pixels, a line through each pixel's extremes looks the same, and is quicker.
 * @type {uPlot.Series.PathBuilder}
 */
const measured = (plot, series, first, last) =>
  (last - first > plot.width ? thinned : stepped)(plot, series, first, last);

/**
 * @param {HTMLElement} place
 * @param {Trace[]} traces
 * @param {Float64Array} xs
 * @param {Float64Array | undefined} ghostXs
 * @param {boolean} balance shade above zero as lost, and below as gained
 */
export function stripPlot(place, traces, xs, ghostXs, balance) {
  const ghosts = ghostXs ? traces.flatMap(({ ghost }) => (ghost ? [ghost] : [])) : [];
  const own = columns(
    xs,
    traces.map(({ values }) => values),
  );
  const data = ghostXs && ghosts.length ? uPlot.join([columns(ghostXs, ghosts), own]) : own;
  /** @type {(stroke: string, width: number, filled?: boolean) => uPlot.Series} */
  const series = (stroke, width, filled) => ({
    stroke,
    width,
    paths: measured,
    pxAlign: 0,
    fill: balance ? shading : filled ? `${stroke}30` : undefined,
    points: { size: 4, space: 12, width: 0, fill: stroke },
  });
  const area = el("div", "plot");
  place.append(area);
  return fillingPlot(
    area,
    {
      padding: [7, 0, 7, 0],
      cursor: { show: false },
      scales: {
        x: { time: false, auto: false },
        y: { range: (_, low, high) => range(low, high, balance) },
      },
      axes: [
        axis({
          size: 0,
          values: () => [],
          splits: (_, __, low, high) => roundValues(low, high, X_LABELS),
        }),
        axis({ size: Y_AXIS_PX, space: 15 }),
      ],
      series: [
        {},
        ...ghosts.map(() => series(`${colour("ghost")}99`, 1)),
        ...traces.map((trace) =>
          series(colour(trace.colour), trace.filled ? 1.25 : 1.5, trace.filled),
        ),
      ],
    },
    data,
  );
}

/**
 * @param {Float64Array} xs
 * @param {ArrayLike<number>[]} channels
 * @returns {uPlot.AlignedData}
 */
function columns(xs, channels) {
  return [xs, ...channels.map((values) => Array.from(values, (v) => (Number.isNaN(v) ? null : v)))];
}

/**
 * @param {number | null} low
 * @param {number | null} high
 * @param {boolean} withZero
 * @returns {uPlot.Range.MinMax}
 */
function range(low, high, withZero) {
  if (low === null || high === null) return [0, 1];
  const [from, to] = withZero ? [Math.min(low, 0), Math.max(high, 0)] : [low, high];
  const slack = Math.max(0, 0.01 + Math.abs(to) * 1e-6 - (to - from));
  return uPlot.rangeNum(from - (from === 0 ? 0 : slack), to + slack, 0.02, true);
}

/** @param {uPlot} plot */
function shading(plot) {
  const zero = plot.valToPos(0, "y", true) || 0;
  const gradient = plot.ctx.createLinearGradient(0, zero - 1, 0, zero + 1);
  gradient.addColorStop(0, `${colour("bad")}55`);
  gradient.addColorStop(1, `${colour("good")}55`);
  return gradient;
}
