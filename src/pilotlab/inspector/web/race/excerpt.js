// Parts of a recording, which the rest of the page can treat as recordings.

import { fixed, lastAtMost } from "../shell/numbers.js";
import { Recording } from "../shell/recording.js";

/** @import { Lap, Race } from "./types.js" */

/** @typedef {Float32Array | Float64Array} Values */

/**
 * @param {Race} whole
 * @param {(values: Values) => Values} pick the same samples from any column
 * @param {Partial<Race["header"]>} [changes]
 * @returns {Race}
 */
export function excerpt(whole, pick, changes = {}) {
  const { header, file } = whole;
  const names = new Map(header.columns.map(({ span, name }) => [span, name]));
  return new Recording(
    {
      header: { ...header, ...changes },
      floats: (span) => pick(whole.values(names.get(span) ?? "")),
      blob: () => file,
    },
    file,
  );
}

/** @param {Race} recording or one of its laps */
export function wholeOf(recording) {
  return recording.lap?.whole ?? recording;
}

/** @param {Race} recording or one of its laps */
export function lapsOf(recording) {
  return wholeOf(recording).header.course?.laps ?? [];
}

/** @param {Lap} lap */
export function lapTime({ start_s, end_s }) {
  return end_s - start_s;
}

/**
 * The number of the fastest lap, of the suitable ones if there are any.
 * @param {Race} recording
 * @param {(lap: Lap, number: number) => boolean} [suits]
 * @returns {number | null}
 */
export function bestLap(recording, suits = () => true) {
  const laps = lapsOf(recording).map((lap, i) => ({ lap, number: i + 1 }));
  laps.sort((a, b) => lapTime(a.lap) - lapTime(b.lap));
  return (laps.find(({ lap, number }) => suits(lap, number)) ?? laps[0])?.number ?? null;
}

/**
 * One lap on its own clock. Its samples keep their numbers, and its file is the whole one.
 * @param {Race} recording
 * @param {number | null} number from 1; without one, the whole recording
 * @returns {Race}
 */
export function lapOf(recording, number) {
  const whole = wholeOf(recording);
  const { course, events, breaks } = whole.header;
  const lap = course?.laps[(number ?? 0) - 1];
  if (!number || !lap || !course?.lap_m) return whole;
  const [first, last] = [lap.start_s, lap.end_s].map((time) => {
    const before = lastAtMost(whole.times, time);
    return Math.min(before + Number(whole.times[before] < time - 1e-9), whole.times.length - 1);
  });
  const before_m = Math.floor(lap.start_m / course.lap_m + 0.1) * course.lap_m;
  const { reverse, standing } = lap;
  const ends = { start_s: 0, end_s: lapTime(lap), start_m: lap.start_m - before_m };
  const part = excerpt(whole, (values) => values.subarray(first, last + 1), {
    course: { ...course, ...ends, reverse, standing, laps: [{ ...lap, ...ends }] },
    outcome: `lap ${number} of ${course.laps.length}, ${fixed(lapTime(lap), 3)} s`,
    events: events
      .filter(({ sample }) => sample > first && sample <= last)
      .map((event) => ({ ...event, sample: event.sample - first })),
    breaks: breaks.map((sample) => sample - first),
  });
  part.times = whole.times.slice(first, last + 1).map((time) => Math.max(0, time - lap.start_s));
  part.numberOf = (index) => whole.numberOf(first + index);
  Object.assign(part, { source: whole.source, driver: whole.driver });
  part.lap = { number, whole, way: reverse === course.reverse ? 1 : -1, before_m };
  return Object.defineProperty(part, "trust", {
    get: () => whole.trust,
    set: (trust) => (whole.trust = trust),
  });
}
