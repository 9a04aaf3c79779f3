// A drive set against the fastest line's ideal lap. All of it is analysis.

import { interpolate } from "../shell/numbers.js";
import { progress } from "./analysis.js";

/** @import { Race, RacingLine } from "./types.js" */

/**
 * @typedef {object} Pace
 * @property {Float64Array} lost seconds, by each sample's place on the track
 * @property {Float64Array} speeds the flying lap's, at the same places
 * @property {boolean} standing the first lap is set against a standing start
 */

/**
 * @param {Race} recording
 * @param {RacingLine} line
 * @returns {Pace | null}
 */
export function paceAgainst(recording, line) {
  const driven = progress(recording);
  if (!driven) return null;
  const { course, places, clock } = driven;
  const { track_position_m: marks, speed_mps, lap_s, flying_lap_s, closed } = line;
  const [lap, first] = [marks[marks.length - 1], course.start_m];
  const standing = course.standing && Math.abs(first) < line.car_length_m;
  const flyingTimes = [...line.flying_s, flying_lap_s];
  const standingTimes = [...line.standing_s, lap_s];
  const speeds = [...speed_mps, speed_mps[closed ? 0 : speed_mps.length - 1]];

  /** @param {number} place */
  const lapsBy = (place) => (closed ? Math.floor(place / lap) : 0);
  /** @param {number} place */
  const withinLap = (place) => place - lapsBy(place) * lap;
  /** @param {number} place */
  const flying = (place) =>
    lapsBy(place) * flying_lap_s + interpolate(marks, flyingTimes, withinLap(place));
  /** @param {number} place */
  const ideal = (place) => {
    if (!standing) return flying(place) - flying(first);
    if (place > lap) return flying(place) + lap_s - flying_lap_s;
    // From rest, time goes with the root of distance.
    if (place < marks[1]) return standingTimes[1] * Math.sqrt(Math.max(place, 0) / marks[1]);
    return interpolate(marks, standingTimes, place);
  };
  return {
    lost: places.map((place, i) => clock[i] - ideal(place)),
    speeds: places.map((place) => interpolate(marks, speeds, withinLap(place))),
    standing,
  };
}
