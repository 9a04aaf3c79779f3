// The network, with each input level with its sensor's row. Units show recorded activations.

import { el, svg } from "../shell/dom.js";
import { clamp, NOT_RECORDED } from "../shell/numbers.js";

/** @import { Readouts } from "../shell/readouts.js" */
/** @import { Drive, Point } from "./types.js" */

const ROW_PX = 17; // as in the style sheet
const WIDTH_PX = 214;
const LABELS_PX = 58;
const LEAST_ROWS = 6;
const MOST_EDGES = 90; // a layer's strongest weights

/**
 * @param {Readouts} readouts
 * @param {Drive} drive
 */
export function networkDiagram(readouts, drive) {
  const hidden = [...drive.hidden_columns];
  const layers = [
    drive.sensors.map(({ column }) => column),
    ...drive.hidden_layers.map((width) => hidden.splice(0, width)),
    drive.output_slots.map((slot) => `output_${slot}`),
  ];
  const height =
    ROW_PX * Math.max(drive.sensors.length, LEAST_ROWS, 1.6 * drive.output_slots.length);
  const places = layers.map((columns, layer) => {
    const x = 8 + (layer * (WIDTH_PX - LABELS_PX - 14)) / (layers.length - 1);
    const pitch = layer === 0 ? ROW_PX : Math.min(height / columns.length, 3 * ROW_PX);
    const top = layer === 0 ? 0 : (height - pitch * columns.length) / 2;
    return columns.map((_, unit) => /** @type {Point} */ ([x, top + (unit + 0.5) * pitch]));
  });
  const units = layers.flatMap((columns, layer) => {
    const radius = clamp(height / columns.length / 2 - 1, 1, 5.5);
    return columns.map((column, i) => unit(readouts, column, places[layer][i], radius));
  });
  const labels = drive.output_slots.map((slot, i) => {
    const label = el("div", "output", el("small", {}, slot), readouts.field(`output_${slot}`, 3));
    label.style.top = `${places[layers.length - 1][i][1]}px`;
    return label;
  });
  const wires =
    drive.weights?.flatMap((weights, i) => edges(weights, places[i], places[i + 1])) ?? [];
  const size = { width: WIDTH_PX, height };
  const recorded =
    !drive.hidden_columns.length || readouts.recording.columns.has(drive.hidden_columns[0]);
  const key = recorded
    ? el("small", "key", "−1", el("i"), "+1")
    : el("small", "key missing", `activations ${NOT_RECORDED}`);
  const drawing = el(
    "div",
    {},
    svg("svg", size, ...wires),
    svg("svg", { ...size, class: "units" }, ...units),
    ...labels,
  );
  return el("div", { class: "network", role: "group", "aria-label": "Network" }, key, drawing);
}

/**
 * @param {Readouts} readouts
 * @param {string} column
 * @param {Point} place
 * @param {number} r
 */
function unit(readouts, column, [cx, cy], r) {
  const circle = svg("circle", { cx, cy, r, "data-field": column }, svg("title", {}, column));
  let shown = "";
  readouts.add((index) => {
    const value = readouts.recording.at(column, index);
    const strength = Math.round(Math.min(1, Math.abs(value)) * 20) * 5;
    const tint = `var(--${value < 0 ? "negative" : "positive"}) ${strength}%`;
    const fill = Number.isNaN(value) ? "none" : `color-mix(in srgb, ${tint}, var(--raised))`;
    if (fill !== shown) circle.style.fill = shown = fill;
  });
  return circle;
}

/**
 * @param {number[][]} weights a row for each unit of `to`
 * @param {Point[]} from
 * @param {Point[]} to
 */
function edges(weights, from, to) {
  const all = weights.flatMap((row, j) =>
    row.map((weight, i) => ({ size: Math.abs(weight), weight, i, j })),
  );
  const strongest = all
    .filter(({ size }) => size > 0)
    .sort((a, b) => b.size - a.size)
    .slice(0, MOST_EDGES);
  return strongest.map(({ weight, i, j }, rank) => {
    const [[x1, y1], [x2, y2]] = [from[i], to[j]];
    const opacity = 0.1 + 0.4 * (1 - rank / strongest.length) ** 3;
    return svg("line", { x1, y1, x2, y2, opacity, class: weight < 0 ? "negative" : "positive" });
  });
}
