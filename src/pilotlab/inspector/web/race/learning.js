// A training folder's learning curve, beside the map.

import { el, fill } from "../shell/dom.js";
import { compact, counted, fixed } from "../shell/numbers.js";
import { axis, fillingPlot, swatch } from "../shell/plot.js";
import { paint } from "../shell/signal.js";
import { colour, theme } from "../shell/theme.js";
import { showView } from "../shell/views.js";
import { button, iconButton } from "../shell/widgets.js";
import uPlot from "../vendor/uplot/uPlot.esm.js";
import { dot } from "./trail.js";

/** @import { Signal } from "../shell/signal.js" */
/** @import { Champion, Generation, Training } from "./types.js" */

/** @typedef {[label: string, field: keyof Generation, colour: string]} Curve */

/** @type {[title: string, digits: number, curves: Curve[]][]} */
const CHARTS = [
  [
    "Reward",
    0,
    [
      ["mean", "mean_reward", "faint"],
      ["best", "best_reward", "accent"],
    ],
  ],
  [
    "Lap, s",
    2,
    [
      ["latest", "lap_s", "faint"],
      ["best", "best_lap_s", "good"],
    ],
  ],
];

/** @param {Signal<Training | null>} training */
export function learningCurve(training) {
  const card = el("section", { class: "learning", "aria-label": "Learning curve" });
  /** @type {(() => void)[]} */
  let cleanUps = [];
  paint([training, theme], () => {
    for (const cleanUp of cleanUps.splice(0)) cleanUp();
    card.hidden = !training.value;
    if (!training.value) return;
    const { name, generations, folder, champions = [] } = training.value;
    const ticks = compact(generations.at(-1)?.ticks ?? 0);
    const close = iconButton("close", "Close the learning curve", () => (training.value = null));
    fill(
      card,
      el("header", {}, el("h3", {}, "Learning curve"), folder && close),
      el(
        "p",
        { class: "note clip", title: name },
        `${counted(generations.length, "generation")} · ${ticks} ticks · ${name}`,
      ),
    );
    cleanUps = CHARTS.map((chart) => curveChart(card, generations, champions, ...chart));
    if (champions.length) card.append(el("p", "note", "Dots are the laps of this race."));
    if (folder?.view === "generations") {
      card.append(button("", () => showView("generations", folder), "Race of generations"));
    }
  });
  return card;
}

/**
 * Its legend shows the generation under the pointer, or else the last that was measured.
 * @param {HTMLElement} card
 * @param {Generation[]} generations
 * @param {Champion[]} champions whose laps a chart of laps shows too
 * @param {string} title
 * @param {number} digits
 * @param {Curve[]} curves
 */
function curveChart(card, generations, champions, title, digits, curves) {
  const columns = curves.map(([, field]) => generations.map((generation) => generation[field]));
  const [legend, area] = [el("div", "legend"), el("div", "plot")];
  card.append(legend, area);
  /** @param {number | null} [index] */
  const describe = (index) => {
    const values = curves.map(([label, , paint], i) => {
      const value = index == null ? columns[i].findLast((v) => v !== null) : columns[i][index];
      return el(
        "span",
        {},
        swatch(paint),
        `${label} `,
        el("b", {}, value == null ? "none" : fixed(value, digits)),
      );
    });
    fill(legend, el("strong", {}, title), ...values);
  };
  describe();
  if (columns.flat().every((value) => value === null)) {
    fill(area, el("p", "empty", "None measured yet."));
    return () => {};
  }
  const series = curves.map(([, , paint]) => ({
    stroke: colour(paint),
    width: 1.5,
    spanGaps: true,
    pxAlign: 0,
    points: { size: 3 },
  }));
  const laps = curves.some(([, field]) => field === "lap_s")
    ? champions.filter((one) => one.lap_s)
    : [];
  /** @param {uPlot} plot */
  const drawLaps = (plot) => {
    for (const { trained_ticks, lap_s, colour: fill } of laps) {
      const [x, y] = [
        plot.valToPos(trained_ticks ?? NaN, "x", true),
        plot.valToPos(lap_s ?? NaN, "y", true),
      ];
      plot.ctx.fillStyle = fill;
      dot(plot.ctx, x, y, 2.75 * devicePixelRatio);
    }
  };
  /** @type {uPlot.Range.Function} */
  const range = (_, low, high) => {
    const times = laps.map((one) => one.lap_s ?? low);
    return uPlot.rangeNum(Math.min(low, ...times), Math.max(high, ...times), 0.1, true);
  };
  const [, destroy] = fillingPlot(
    area,
    {
      padding: [6, 12, 0, 0],
      cursor: { y: false, drag: { x: false } },
      scales: { x: { time: false }, y: laps.length ? { range } : {} },
      axes: [axis({ size: 20, space: 45 }), axis({ size: 36, space: 22 })],
      series: [{}, ...series],
      hooks: { setCursor: [(plot) => describe(plot.cursor.idx)], draw: [drawLaps] },
    },
    [generations.map(({ ticks }) => ticks), ...columns],
  );
  return destroy;
}
