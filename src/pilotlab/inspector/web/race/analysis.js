// Everything here is computed afterwards from the samples, and the page labels it so.

import { clamp, interpolate, lastAtMost } from "../shell/numbers.js";

/** @import { Race, Route, Track } from "./types.js" */

/** @param {Race} recording */
export function speedColumn(recording) {
  return recording.firstOf("speed_mps", "speed_from_velocity_mps") ?? "speed_from_poses_mps";
}

/** @param {Race} recording */
export function pieceColumn(recording) {
  return recording.firstOf("nearest_piece") ?? "piece";
}

/**
 * The farthest point along the track that the car had reached by each sample.
 * @param {Race} recording
 */
export function farthest(recording) {
  const column = recording.firstOf("track_position_m", "progress_m");
  let reached = -Infinity;
  const positions = Float64Array.from(
    recording.values(column ?? ""),
    (m) => (reached = Math.max(reached, m)),
  );
  return Number.isFinite(reached) ? positions : undefined;
}

/**
 * @typedef {object} Comparison
 * @property {Float64Array} gaps seconds lost to the ghost by each sample's place on the track;
 *   NaN where the ghost never came
 * @property {number} shift seconds to add to the playhead for the ghost's own clock
 */

/**
 * @param {Race} recording
 * @param {Race} ghost
 * @returns {Comparison}
 */
export function compare(recording, ghost) {
  const [own, other] = [farthest(recording), farthest(ghost)];
  if (!own || !other) return { gaps: recording.times.map(() => NaN), shift: 0 };
  const [ownEnd, otherEnd] = [own[own.length - 1], other[other.length - 1]];
  // Drives with ticks share their start. A log of poses may begin anywhere, so the clocks are
  // set level at the first place that both cover.
  const first = Math.max(own[0], other[0]);
  const level =
    (recording.header.drive && ghost.header.drive) || first > Math.min(ownEnd, otherEnd);
  /** @param {number} place */
  const lead = (place) => arrival(own, recording.times, place) - arrival(other, ghost.times, place);
  const shift = level ? 0 : -lead(first);
  const gaps = own.map((place) =>
    place < other[0] || place > otherEnd ? NaN : lead(place) + shift,
  );
  return { gaps, shift };
}

/**
 * When a car first reached a place.
 * @param {Float64Array} positions
 * @param {Float64Array} times
 * @param {number} place
 */
function arrival(positions, times, place) {
  if (place <= positions[0]) return times[0];
  const justBefore = place - 1e-9;
  const index = lastAtMost(positions, justBefore);
  return positions[index + 1] === place
    ? times[index + 1]
    : interpolate(positions, times, justBefore);
}

/**
 * From a measured sample to the nearest part of the line on the car's own level.
 * @param {Route} route
 * @param {Track} track
 * @param {Race} recording
 * @param {number} index
 */
export function distanceToLine({ points, pieces }, track, recording, index) {
  const [x, y] = [recording.at("x_m", index), recording.at("y_m", index)];
  const hidden = track.pieces[recording.at(pieceColumn(recording), index)]?.hidden ?? [];
  let least = Infinity;
  points.forEach(([ax, ay], i) => {
    if (hidden.includes(pieces[i])) return;
    const [bx, by] = points[(i + 1) % points.length];
    const [dx, dy] = [bx - ax, by - ay];
    const share = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy), 0, 1);
    least = Math.min(least, (ax + share * dx - x) ** 2 + (ay + share * dy - y) ** 2);
  });
  return Math.sqrt(least);
}
