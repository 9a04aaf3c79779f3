// The opponents and boxes of a recording, where its samples have them.

import { lastAtMost } from "../shell/numbers.js";
import { colour } from "../shell/theme.js";
import { blend, drawBody } from "./car.js";

/** @import { Point, Race } from "./types.js" */

const LEAST_BOX_PX = 6;

/** One of them. */
export class Body {
  #origin;
  #name;

  /**
   * @param {Race} recording
   * @param {string} name what the names of its columns begin with
   * @param {Point} origin of the map's coordinates
   */
  constructor(recording, name, origin) {
    this.recording = recording;
    this.#name = name;
    this.#origin = origin;
    this.pieces = recording.values(`${name}_piece`);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} time
   * @param {boolean} smooth
   * @param {number} scale
   */
  draw(context, time, smooth, scale) {
    const { times } = this.recording;
    const from = lastAtMost(times, time);
    if (!this.#at("present", from)) return;
    const to = smooth && this.#at("present", from + 1) ? from + 1 : from;
    const share = to > from ? Math.max(0, (time - times[from]) / (times[to] - times[from])) : 0;
    const pose = blend(this.#pose(from), this.#pose(to), share);
    const [length, width] = [this.#at("length_m", from), this.#at("width_m", from)];
    if (this.#name.startsWith("opponent")) {
      const size = { car_length_m: length, car_width_m: width };
      return drawBody(context, pose, size, scale, { fill: colour("opponent"), radius: 6 });
    }
    const [along, across] = [length, width].map((side) => Math.max(side, LEAST_BOX_PX / scale));
    context.save();
    context.translate(pose.x, pose.y);
    context.rotate(pose.heading);
    context.fillStyle = colour("obstacle");
    context.fillRect(-along / 2, -across / 2, along, across);
    Object.assign(context, { strokeStyle: colour("wall"), lineWidth: 1 / scale });
    context.strokeRect(-along / 2, -across / 2, along, across);
    context.restore();
  }

  /** @param {string} field @param {number} index */
  #at(field, index) {
    return this.recording.at(`${this.#name}_${field}`, index);
  }

  /** @param {number} index */
  #pose(index) {
    return {
      x: this.#at("x_m", index) - this.#origin[0],
      y: this.#at("y_m", index) - this.#origin[1],
      heading: this.#at("heading_rad", index),
    };
  }
}
