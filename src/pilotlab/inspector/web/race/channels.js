// Which channels of a race are charted.

import { columnTrace } from "../shell/charts.js";
import { fixed, signed } from "../shell/numbers.js";
import { progress, speedColumn } from "./analysis.js";

/** @import { Axis, Sheet, Strip } from "../shell/charts.js" */
/** @import { Comparison } from "./gap.js" */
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
 * @param {Comparison | null} comparison
 * @param {Pace | null} pace
 * @returns {Sheet}
 */
export function raceSheet(recording, comparison, pace) {
  const ghost = comparison?.ghost ?? null;
  const both = { recording, ghost };
  const speed = speedColumn(recording);
  const { drive, game } = recording.header;
  const brakes = (drive ?? game)?.output_slots.includes("brake");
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
    ...(recording.header.logged
      ? loggedStrips(both)
      : [
          { title: "Steering, applied", traces: control("steering") },
          drive?.output_slots.includes("speed")
            ? { title: "Target speed, applied", unit: "m/s", traces: control("speed") }
            : { title: brakes ? "Throttle, brake" : "Throttle, applied", traces: pedals },
        ]),
  ];
  if (pace) strips.unshift(...paceStrips(pace));
  /** @type {Axis[]} */
  const axes = [{ label: "Time", unit: "s", values: recording.times }];
  if (comparison) {
    const { gaps, times } = comparison;
    const traces = [
      { values: gaps, colour: "text", text: (/** @type {number} */ i) => gapText(gaps[i]) },
    ];
    strips.unshift({ title: "Gap to ghost", unit: "s", analysis: true, balance: true, traces });
    axes[0].ghost = times;
  }
  const values = progress(recording)?.places;
  if (values) {
    const analysis = recording.columns.has("track_position_m");
    axes.push({
      label: POSITION,
      unit: "m",
      values,
      ghost: comparison?.places,
      analysis,
    });
  }
  return { ...both, axes, strips };
}

/**
 * @param {Pick<Sheet, "recording" | "ghost">} both
 * @returns {Strip[]}
 */
function loggedStrips(both) {
  const steering = columnTrace(both, "command_steering_rad", CONTROL_COLOURS.steering, 3);
  const speed = columnTrace(both, "command_speed_mps", CONTROL_COLOURS.speed, 2);
  return [
    { title: "Steering, commanded", unit: "rad", traces: steering },
    { title: "Speed, commanded", unit: "m/s", traces: speed },
  ];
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
