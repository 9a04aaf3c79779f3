import { el, fill, onDrag, shareAcross, wheelZoom } from "./dom.js";
import { icon } from "./icons.js";
import { interpolate, nearestIndex, roundValues } from "./numbers.js";
import { swatch } from "./plot.js";
import { Readouts } from "./readouts.js";
import { percent, rulerMarks } from "./ruler.js";
import { paint, Signal } from "./signal.js";
import { stripPlot, X_LABELS } from "./strip.js";
import { theme } from "./theme.js";
import { analysisTag, button, iconButton, segmented } from "./widgets.js";

/** @import uPlot from "../vendor/uplot/uPlot.esm.js" */
/** @import { Playhead } from "./playhead.js" */
/** @import { Recording } from "./recording.js" */
/** @import { Trace } from "./strip.js" */

/**
 * @typedef {object} Strip
 * @property {string} title
 * @property {string} [unit]
 * @property {boolean} [analysis]
 * @property {boolean} [balance] above zero is a loss, and below a gain
 * @property {(Trace & {text: (index: number) => string, label?: string})[]} traces
 *   without any, it reads "unavailable"
 */

/**
 * @typedef {object} Axis
 * @property {string} label
 * @property {string} unit
 * @property {Float64Array} values for each sample; they never fall
 * @property {Float64Array} [ghost]
 * @property {boolean} [analysis]
 */

/**
 * What a world wants charted. Time is the first axis.
 * @typedef {{recording: Recording, ghost: Recording | null, axes: Axis[], strips: Strip[]}} Sheet
 */

/** The channel charts, which share one axis, the playhead and its zoom. */
export class Charts {
  /** @type {Signal<Sheet | null>} */
  sheet = new Signal(null);
  /** @type {Signal<string[]>} the columns that the user added */
  pinned = new Signal([]);
  axisLabel = new Signal("Time");
  #playhead;
  /** @type {Axis} */
  #axis = { label: "Time", unit: "s", values: Float64Array.of(0) };
  /** @type {[uPlot, () => void][]} */
  #plots = [];
  /** @type {Readouts | null} */
  #readouts = null;
  #strips = el("div", "strips");
  #axes = el("div", "axes");
  #ruler = el("div", "ruler");
  #head = el("div", "head");
  #selection = el("div", { class: "window", hidden: "" });
  #surface = el("div", "surface", this.#selection, this.#head);

  /**
   * @param {HTMLElement} place
   * @param {Playhead} playhead
   * @param {() => void} addChannel
   */
  constructor(place, playhead, addChannel) {
    this.#playhead = playhead;
    const reset = iconButton("fit", "Show the whole recording", () => playhead.show(0, Infinity));
    const tools = el(
      "fieldset",
      {},
      button("quiet", addChannel, icon("chart"), "Add channel"),
      iconButton("minus", "Zoom the charts out", () => playhead.zoom(0.5), "X"),
      iconButton("plus", "Zoom the charts in", () => playhead.zoom(2), "Z"),
      reset,
    );
    const heading = el("header", {}, el("h3", {}, "Channels"), this.#axes, tools);
    place.append(heading, el("div", "scroller", this.#strips), this.#ruler);
    this.#listen();
    const content = [this.sheet, this.pinned, this.axisLabel, theme];
    paint(content, () => {
      place.hidden = !this.sheet.value;
      this.#build();
    });
    paint([...content, playhead.window], () => this.#showWindow());
    paint([...content, playhead.window, playhead.index], () => this.#showSample());
  }

  /** @param {string} column */
  togglePin(column) {
    const others = this.pinned.value.filter((name) => name !== column);
    const adding = others.length === this.pinned.value.length;
    this.pinned.value = adding ? [column, ...others] : others;
  }

  #build() {
    for (const [, destroy] of this.#plots.splice(0)) destroy();
    const sheet = this.sheet.value;
    this.#readouts = null;
    if (!sheet) return;
    const axis = sheet.axes.find(({ label }) => label === this.axisLabel.value) ?? sheet.axes[0];
    const chosen = new Signal(axis.label);
    chosen.subscribe(() => (this.axisLabel.value = chosen.value));
    const choices = segmented(
      "Chart axis",
      chosen,
      sheet.axes.map(({ label }) => [label, label]),
    );
    fill(this.#axes, sheet.axes.length > 1 && choices, axis.analysis && analysisTag());

    const pinned = this.pinned.value.filter((name) => sheet.recording.columns.has(name));
    const strips = [...pinned.map((name) => pinnedStrip(sheet, name)), ...sheet.strips];
    const readouts = new Readouts(sheet.recording);
    const rows = strips.map((strip) => stripRow(strip, readouts));
    pinned.forEach((name, i) => {
      rows[i].append(iconButton("close", `Remove ${name}`, () => this.togglePin(name)));
    });
    fill(this.#strips, ...rows, this.#surface);
    strips.forEach(({ traces, balance = false }, i) => {
      if (traces.length)
        this.#plots.push(stripPlot(rows[i], traces, axis.values, axis.ghost, balance));
    });
    [this.#axis, this.#readouts] = [axis, readouts];
  }

  /** @returns {[number, number]} the window, along the present axis */
  #range() {
    const { times, window } = this.#playhead;
    const { values } = this.#axis;
    const [low, high] = window.value.map((t) =>
      values === times ? t : interpolate(times, values, t),
    );
    return [low, Math.max(high, low + 0.01)];
  }

  #showWindow() {
    const [min, max] = this.#range();
    for (const [plot] of this.#plots) plot.setScale("x", { min, max });
    const values = this.sheet.value ? roundValues(min, max, X_LABELS) : [];
    fill(this.#ruler, ...rulerMarks(values, [min, max], this.#axis.unit));
  }

  #showSample() {
    const index = this.#playhead.index.value;
    const [low, high] = this.#range();
    this.#head.style.translate = percent((this.#axis.values[index] - low) / (high - low));
    this.#readouts?.update(index);
  }

  #listen() {
    const [surface, playhead, selection] = [this.#surface, this.#playhead, this.#selection];
    /** @param {MouseEvent} event */
    const under = (event) => {
      const [low, high] = this.#range();
      return low + shareAcross(surface, event) * (high - low);
    };
    /** @param {MouseEvent} event */
    const timeUnder = (event) => interpolate(this.#axis.values, playhead.times, under(event));
    onDrag(
      surface,
      (event, _, press) => {
        if (!press.shiftKey) return playhead.seek(nearestIndex(this.#axis.values, under(event)));
        const [a, b] = [shareAcross(surface, press), shareAcross(surface, event)];
        selection.hidden = false;
        selection.style.left = percent(Math.min(a, b));
        selection.style.width = percent(Math.abs(a - b));
      },
      (event, press) => {
        selection.hidden = true;
        const [a, b] = [timeUnder(press), timeUnder(event)];
        if (press.shiftKey && a !== b) playhead.show(Math.min(a, b), Math.abs(a - b));
      },
    );
    surface.addEventListener("dblclick", () => playhead.show(0, Infinity));
    /** @param {WheelEvent} event */
    const wheel = (event) => {
      event.preventDefault();
      const [from, to] = playhead.window.value;
      if (Math.abs(event.deltaX) <= Math.abs(event.deltaY)) {
        playhead.zoom(wheelZoom(event), timeUnder(event));
      } else playhead.show(from + ((to - from) * event.deltaX) / surface.clientWidth, to - from);
    };
    surface.addEventListener("wheel", wheel, { passive: false });
  }
}

/**
 * A column, and the same column of the ghost.
 * @param {Pick<Sheet, "recording" | "ghost">} sheet
 * @param {string} column
 * @param {string} colour
 * @param {number} [digits]
 * @returns {Strip["traces"]} empty if it was not recorded
 */
export function columnTrace({ recording, ghost }, column, colour, digits) {
  if (!recording.columns.has(column)) return [];
  /** @param {number} index */
  const text = (index) => recording.text(column, index, digits);
  return [
    { values: recording.values(column), ghost: ghost?.columns.get(column)?.values, colour, text },
  ];
}

/**
 * @param {Sheet} sheet
 * @param {string} column
 * @returns {Strip}
 */
function pinnedStrip(sheet, column) {
  const analysis = sheet.recording.columns.get(column)?.analysis;
  return { title: column, analysis, traces: columnTrace(sheet, column, "text") };
}

/**
 * @param {Strip} strip
 * @param {Readouts} readouts
 */
function stripRow({ title, unit, analysis, traces }, readouts) {
  const values = traces.map(({ colour, text, label }) =>
    el("span", { title: label }, swatch(colour), readouts.text(text, unit)),
  );
  const name = el(
    "div",
    "name",
    el("span", { class: "clip", title }, title),
    analysis && analysisTag(),
  );
  const gutter = el("div", "gutter", name, el("div", "values", ...values));
  const missing = !traces.length && el("p", "missing", "unavailable: not recorded");
  return el("div", { class: "strip", role: "group", "aria-label": title }, gutter, missing);
}
