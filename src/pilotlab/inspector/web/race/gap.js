// A drive set against its ghost, place by place. All of it is analysis.

import { lastAtMost } from "../shell/numbers.js";
import { arrival, progress } from "./analysis.js";
import { excerpt } from "./excerpt.js";

/** @import { Progress } from "./analysis.js" */
/** @import { Race } from "./types.js" */

const WHOLE_LAPS = 0.995; // a log that is cut at the line may lack a sample
const NEAR_LAPS = 0.02;
const RUN_OUT_LAPS = 0.25; // for which the gap at the finish stays on show
const MAX_SAMPLES = 2_000_000; // of a ghost that is repeated
const HAIR_M = 1e-6;

/**
 * @typedef {object} Comparison
 * @property {Float64Array} gaps seconds lost to the ghost by each sample's place on the track;
 *   NaN where the ghost never came
 * @property {Race} ghost its samples in the order in which they lie along this drive
 * @property {Float64Array} times of those samples, on this drive's clock
 * @property {Float64Array} [places]
 * @property {(time: number) => number} ghostTime the ghost's own clock at the playhead's
 * @property {boolean} [repeated] the ghost's last lap stands in for laps that it did not drive
 * @property {boolean} [opposed] the two go round in opposite directions
 */

/**
 * The clocks are set level at the first place that both cover.
 * @param {Race} recording
 * @param {Race} ghost
 * @returns {Comparison}
 */
export function compare(recording, ghost) {
  const [own, its] = [progress(recording), progress(ghost)];
  const opposed = own && its && own.course.reverse !== its.course.reverse;
  if (!own || !its || opposed) {
    const gaps = recording.times.map(() => NaN);
    return { gaps, ghost, times: ghost.times, ghostTime: (time) => time, opposed };
  }
  const { laps, lap_m, reverse, start_m, start_s } = own.course;
  const final = laps.findLast((lap) => lap.reverse === reverse);
  const finish = final && lap_m ? Math.min(final.start_m + lap_m, own.end_m) : own.end_m;
  // Two simulated drives began together, and neither is given laps that it did not drive.
  const together = recording.header.drive && ghost.header.drive;
  const { rows, other } = alongside(its, own, together ? -Infinity : finish);
  const first = Math.max(start_m, other.course.start_m);
  const shift =
    first > Math.min(own.end_m, other.end_m) ? 0 : arrival(other, first) - arrival(own, first);
  const runOut = final && other.end_m > finish - HAIR_M ? RUN_OUT_LAPS * (lap_m ?? 0) : HAIR_M;
  const gaps = own.places.map((reached) => {
    if (reached < first || reached > other.end_m + runOut) return NaN;
    const place = reached > other.end_m ? Math.min(finish, other.end_m) : reached;
    return arrival(own, place) - arrival(other, place) + shift;
  });
  const repeated = rows.some((row, i) => row !== i);
  return {
    gaps,
    ghost:
      rows.length === its.places.length && !repeated
        ? ghost
        : excerpt(ghost, (values) => Float64Array.from(rows, (row) => values[row])),
    times: other.clock.map((time) => time - shift + start_s),
    places: other.places,
    ghostTime(time) {
      const clock = time - start_s + shift;
      const index = lastAtMost(other.clock, clock + 1e-9);
      return ghost.times[rows[index]] + Math.max(0, clock - other.clock[index]);
    },
    repeated,
  };
}

/**
 * The ghost's progress, moved by whole laps to lie beside a drive's, and carried on round the track.
 * @param {Progress} ghost
 * @param {Progress} own
 * @param {number} goal the place up to which its last lap is repeated, if it has driven one
 */
function alongside(ghost, own, goal) {
  const { course, end_m } = ghost;
  const lap_m = course.lap_m ?? own.course.lap_m ?? 0;
  const repeats = lap_m > 0 && goal > -Infinity && end_m - course.start_m >= WHOLE_LAPS * lap_m;
  const apart = lap_m && (own.course.start_m - course.start_m) / lap_m;
  const [behind, ahead] = [Math.floor(apart + NEAR_LAPS), Math.ceil(apart)].map((n) => n * lap_m);
  /** @param {number} moved */
  const shared = (moved) =>
    Math.min(own.end_m, end_m + moved) - Math.max(own.course.start_m, course.start_m + moved);
  const moved = repeats || shared(behind) >= shared(ahead) ? behind : ahead;

  const again = repeats ? Math.ceil((goal - HAIR_M - end_m - moved) / lap_m) : 0;
  const count = again > 0 ? ghost.places.indexOf(end_m) + 1 : ghost.places.length;
  const rows = Array.from({ length: count }, (_, row) => row);
  const lastLap = rows.filter((row) => ghost.places[row] > end_m - lap_m + HAIR_M);
  const lap_s = arrival(ghost, end_m) - arrival(ghost, end_m - lap_m);
  const turns = rows.map(() => 0);
  for (let turn = 1; turn <= again && rows.length < MAX_SAMPLES; turn++) {
    for (const row of lastLap) {
      rows.push(row);
      turns.push(turn);
    }
  }
  const places = Float64Array.from(rows, (row, i) => ghost.places[row] + moved + turns[i] * lap_m);
  /** @type {Progress} */
  const other = {
    course: { ...course, start_m: course.start_m + moved },
    places,
    clock: Float64Array.from(rows, (row, i) => ghost.clock[row] + turns[i] * lap_s),
    end_m: places[places.length - 1],
  };
  return { rows, other };
}
