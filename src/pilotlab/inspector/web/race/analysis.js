// Everything here is computed afterwards from the samples, and the page labels it so.

import { clamp, lastAtMost } from "../shell/numbers.js";

/** @import { Course, Race, Route, Track } from "./types.js" */

/** @param {Race} recording */
export function speedColumn(recording) {
  return recording.firstOf("speed_mps", "speed_from_velocity_mps") ?? "speed_from_poses_mps";
}

/** @param {Race} recording */
export function pieceColumn(recording) {
  return recording.firstOf("nearest_piece") ?? "piece";
}

/**
 * @typedef {object} Progress
 * @property {Course} course
 * @property {Float64Array} places the farthest along the track that the car had come by each sample
 * @property {Float64Array} clock seconds from setting off, until the finish or the last stop
 * @property {number} end_m
 */

/** @type {WeakMap<Race, Progress>} */
const known = new WeakMap();

/**
 * A drive that ends with a lap ends exactly on the line, however far past it the last sample is.
 * @param {Race} recording
 * @returns {Progress | undefined}
 */
export function progress(recording) {
  const { course } = recording.header;
  if (!course || known.has(recording)) return known.get(recording);
  const { laps, lap_m, start_m, start_s, end_s } = course;
  const { times, lap: { way = 1, before_m = 0 } = {} } = recording;
  const final = laps.at(-1);
  const finishes = final?.reverse === course.reverse && final.end_s >= end_s - 1e-9;
  const line = finishes && lap_m ? final.start_m + lap_m : Infinity;
  let reached = start_m;
  const measured = recording.values(recording.firstOf("track_position_m") ?? "progress_m");
  const places = Float64Array.from(measured, (m, i) => {
    if (times[i] > start_s) reached = Math.max(reached, way * m - before_m);
    const isOver = times[i] >= end_s - 1e-9 || i === times.length - 1;
    return isOver && finishes ? line : Math.min(reached, line - 1e-5);
  });
  const clock = times.map((time) => clamp(time, start_s, end_s) - start_s);
  if (finishes) clock[clock.length - 1] = end_s - start_s;
  known.set(recording, { course, places, clock, end_m: places[places.length - 1] });
  return known.get(recording);
}

/**
 * When a car first reached a place.
 * @param {Progress} progress
 * @param {number} place
 */
export function arrival({ course, places, clock }, place) {
  if (place <= course.start_m + 1e-9) return 0;
  const index = place - 1e-9 < places[0] ? -1 : lastAtMost(places, place - 1e-9);
  const [from, left] = index < 0 ? [course.start_m, 0] : [places[index], clock[index]];
  if (index === places.length - 1) return left;
  const share = Math.min(1, (place - from) / (places[index + 1] - from));
  return share === 1 ? clock[index + 1] : left + share * (clock[index + 1] - left);
}

/**
 * From a measured sample to the nearest part of the line on the car's own level.
 * @param {Route} route
 * @param {Track} track
 * @param {Race} recording
 * @param {number} index
 */
export function distanceToLine({ points, pieces, closed }, track, recording, index) {
  const [x, y] = [recording.at("x_m", index), recording.at("y_m", index)];
  const hidden = track.pieces[recording.at(pieceColumn(recording), index)]?.hidden ?? [];
  let least = Infinity;
  points.forEach(([ax, ay], i) => {
    if (hidden.includes(pieces[i]) || (!closed && i === points.length - 1)) return;
    const [bx, by] = points[(i + 1) % points.length];
    const [dx, dy] = [bx - ax, by - ay];
    const share = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy), 0, 1);
    least = Math.min(least, (ax + share * dx - x) ** 2 + (ay + share * dy - y) ** 2);
  });
  return Math.sqrt(least);
}
