// Which channels of a race are charted.

import { columnTrace } from "../shell/charts.js";
import { fixed, signed } from "../shell/numbers.js";
import { farthest, speedColumn } from "./analysis.js";

/** @import { Axis, Sheet, Strip } from "../shell/charts.js" */
/** @import { Comparison } from "./analysis.js" */
/** @import { Pace } from "./ideal.js" */
/** @import { Race } from "./types.js" */

export const POSITION = "Track position";

/** @type {Record<string, string>} */
export const CONTROL_COLOURS = {
  steering: "steering",
  throttle: "good",
  brake: "bad",
  handbrake: "bad",
  boost: "boost",
  speed: "good",
};

/** @param {number} seconds */
export function gapText(seconds) {
  return Number.isNaN(seconds) ? "unavailable" : signed(seconds, 3);
}

/**
 * @param {Race} recording
 * @param {Race | null} ghost
 * @param {Comparison | null} comparison
 * @param {Pace | null} pace
 * @returns {Sheet}
 */
export function raceSheet(recording, ghost, comparison, pace) {
  const both = { recording, ghost };
  const speed = speedColumn(recording);
  const brakes = recording.header.drive?.output_slots.includes("brake");
  /** @param {string} name */
  const control = (name) =>
    columnTrace(both, `applied_${name}`, CONTROL_COLOURS[name], 2).map((trace) => ({
      ...trace,
      label: name,
    }));
  const brake = brakes ? control("brake").map((trace) => ({ ...trace, ghost: undefined })) : [];
  const pedals = [...control("throttle"), ...brake].map((trace) => ({ ...trace, filled: true }));
  const ghostSpeed = ghost?.values(speedColumn(ghost));
  /** @type {Strip[]} */
  const strips = [
    {
      title: "Speed",
      unit: "m/s",
      analysis: speed !== "speed_mps",
      traces: columnTrace(both, speed, "accent", 2).map((trace) => ({
        ...trace,
        ghost: ghostSpeed,
      })),
    },
    { title: "Steering, applied", traces: control("steering") },
    recording.header.drive?.output_slots.includes("speed")
      ? { title: "Target speed, applied", unit: "m/s", traces: control("speed") }
      : { title: brakes ? "Throttle, brake" : "Throttle, applied", traces: pedals },
  ];
  if (pace) strips.unshift(...paceStrips(pace));
  /** @type {Axis[]} */
  const axes = [{ label: "Time", unit: "s", values: recording.times }];
  if (ghost && comparison) {
    const { gaps, shift } = comparison;
    const traces = [
      { values: gaps, colour: "text", text: (/** @type {number} */ i) => gapText(gaps[i]) },
    ];
    strips.unshift({ title: "Gap to ghost", unit: "s", analysis: true, balance: true, traces });
    axes[0].ghost = ghost.times.map((time) => time - shift);
  }
  const values = farthest(recording);
  if (values) {
    const analysis = recording.columns.has("track_position_m");
    axes.push({
      label: POSITION,
      unit: "m",
      values,
      ghost: ghost ? farthest(ghost) : undefined,
      analysis,
    });
  }
  return { ...both, axes, strips };
}

/**
 * @param {Pace} pace
 * @returns {Strip[]}
 */
function paceStrips({ lost, speeds }) {
  return [
    {
      title: "Time lost",
      unit: "s",
      analysis: true,
      balance: true,
      traces: [{ values: lost, colour: "text", text: (i) => gapText(lost[i]) }],
    },
    {
      title: "Line’s speed",
      unit: "m/s",
      analysis: true,
      traces: [{ values: speeds, colour: "boost", text: (i) => fixed(speeds[i], 2) }],
    },
  ];
}
