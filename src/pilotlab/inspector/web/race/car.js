// A recorded car on the map: its path, its pose, its body and its rays.

import { lastAtMost } from "../shell/numbers.js";
import { colour } from "../shell/theme.js";
import { pieceColumn } from "./analysis.js";
import { dot, Trail } from "./trail.js";

/** @import { Road } from "./road.js" */
/** @import { Point, Race } from "./types.js" */

/** @typedef {{x: number, y: number, heading: number}} Pose */

const NOWHERE = -1; // a level that is never drawn
const LEAST_BODY_PX = 13; // below this, a marker stands for the car

export class Car {
  #origin;
  #breaks;

  /**
   * @param {Race} recording
   * @param {Road | null} road
   * @param {Point} origin of the map's coordinates
   */
  constructor(recording, road, origin) {
    this.recording = recording;
    this.#origin = origin;
    this.pieces = recording.values(pieceColumn(recording));
    /** @param {number} index */
    this.level = (index) => road?.level(this.pieces[index]) ?? 0;
    this.#breaks = new Set(recording.header.breaks);
    /** @param {number} segment */
    const levelOf = (segment) => Math.max(this.level(segment), this.level(segment + 1));
    this.path = new Trail(
      Float64Array.from(recording.values("x_m"), (x) => x - origin[0]),
      Float64Array.from(recording.values("y_m"), (y) => y - origin[1]),
      (segment) => (this.#breaks.has(segment + 1) ? NOWHERE : levelOf(segment)),
    );
    const contacts = recording.values("contacts");
    const before = recording.lap ? contacts[0] : 0;
    /** @param {number} index */
    const rose = (index) => contacts[index] > (contacts[index - 1] ?? before);
    /** The samples by which the contact counter rose, and the stretches that lead to them. */
    this.touches = [...contacts.keys()].filter(rose);
    this.scrapes = this.touches.length
      ? new Trail(this.path.xs, this.path.ys, (segment) =>
          rose(segment + 1) ? levelOf(segment) : NOWHERE,
        )
      : null;
  }

  /**
   * The last sample's pose, or with smoothing a blend of it and the next.
   * @param {number} time
   * @param {boolean} smooth
   * @returns {Pose}
   */
  pose(time, smooth) {
    const { times } = this.recording;
    const { xs, ys } = this.path;
    const headings = this.recording.values("heading_rad");
    const from = lastAtMost(times, time);
    const to = smooth && !this.#breaks.has(from + 1) ? Math.min(from + 1, times.length - 1) : from;
    const share = to > from ? Math.max(0, (time - times[from]) / (times[to] - times[from])) : 0;
    const [first, second] = [from, to].map((i) => ({ x: xs[i], y: ys[i], heading: headings[i] }));
    return blend(first, second, share);
  }

  /**
   * From the pose at the decision to the recorded ends. Neither is ever blended.
   * @param {CanvasRenderingContext2D} context
   * @param {number} index
   * @param {number} scale
   */
  drawRays(context, index, scale) {
    const { recording } = this;
    /** @param {string} name @returns {Point} */
    const point = (name) => [
      recording.at(`${name}_x_m`, index) - this.#origin[0],
      recording.at(`${name}_y_m`, index) - this.#origin[1],
    ];
    const start = point("sensor");
    if (Number.isNaN(start[0])) return;
    context.strokeStyle = context.fillStyle = colour("ray");
    context.lineWidth = 1 / scale;
    recording.header.drive?.sensors.forEach(({ range_m }, sensor) => {
      if (!range_m) return;
      const end = point(`ray_${sensor}`);
      context.beginPath();
      context.moveTo(...start);
      context.lineTo(...end);
      context.stroke();
      const metWall = recording.at(`ray_${sensor}_distance_m`, index) < Math.fround(range_m);
      if (metWall) dot(context, ...end, Math.min(2.5, 1 + scale) / scale);
    });
  }
}

/**
 * Turning the short way.
 * @param {Pose} from
 * @param {Pose} to
 * @param {number} share
 * @returns {Pose}
 */
export function blend(from, to, share) {
  const turn = to.heading - from.heading;
  return {
    x: from.x + share * (to.x - from.x),
    y: from.y + share * (to.y - from.y),
    heading: from.heading + share * Math.atan2(Math.sin(turn), Math.cos(turn)),
  };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pose} pose
 * @param {{car_length_m: number | null, car_width_m: number | null}} car
 * @param {number} scale pixels to a metre
 * @param {{fill: string, edge?: string, radius?: number}} style `radius` is a marker's, in pixels
 */
export function drawBody(
  context,
  { x, y, heading },
  car,
  scale,
  { fill, edge = "#fff", radius = 7.5 },
) {
  const { car_length_m: length, car_width_m: width } = car;
  const toScale = length && width && length * scale >= LEAST_BODY_PX;
  context.save();
  context.translate(x, y);
  context.rotate(heading);
  context.beginPath();
  if (toScale) context.rect(-length / 2, -width / 2, length, width);
  else context.arc(0, 0, radius / scale, 0, 2 * Math.PI);
  context.fillStyle = fill;
  context.fill();
  context.strokeStyle = context.fillStyle = edge;
  context.lineWidth = 1.25 / scale;
  context.stroke();
  const size = toScale ? Math.min(width, length) * 0.3 : (0.48 * radius) / scale;
  context.translate(toScale ? length / 2 - 2 * size : 0, 0);
  context.beginPath();
  for (const [ahead, left] of [
    [1.3, 0],
    [-0.9, 1],
    [-0.4, 0],
    [-0.9, -1],
  ]) {
    context.lineTo(ahead * size, left * size);
  }
  context.fill();
  context.restore();
}
