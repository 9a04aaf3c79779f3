// The champions of a run, and where each is in their race. `inspector/race/generations.py` sends it.

import { blend } from "../race/car.js";
import { clamp, fixed, lastAtMost } from "../shell/numbers.js";
import { Recording } from "../shell/recording.js";

/** @import { Champion, Generation, Track } from "../race/types.js" */
/** @import { Header } from "../shell/recording.js" */

/**
 * @typedef {object} FieldHeader
 * @property {Track} track
 * @property {number} length_m
 * @property {number} car_length_m
 * @property {number} car_width_m
 * @property {Champion[]} champions the oldest first
 * @property {Generation[]} generations
 */

/** @type {Record<string, string>} */
const ENDINGS = { crashed: "hit a wall", stalled: "stalled", wrong_way: "turned back" };

/**
 * A car is an index into `champions`. Its columns hold every car's value for each sample in turn.
 * @extends {Recording<Header & FieldHeader>}
 */
export class Field extends Recording {
  champions = this.header.champions;

  /**
   * @param {string} name
   * @param {number} car
   * @param {number} index
   */
  of(name, car, index) {
    return this.at(name, index * this.champions.length + car);
  }

  /**
   * @param {number} car
   * @param {number} time
   * @param {boolean} smooth
   */
  pose(car, time, smooth) {
    const index = lastAtMost(this.times, time);
    const next = smooth ? Math.min(index + 1, this.times.length - 1) : index;
    const [from, to] = [index, next].map((sample) => ({
      x: this.of("x_m", car, sample),
      y: this.of("y_m", car, sample),
      heading: this.of("heading_rad", car, sample),
    }));
    if (next === index) return from;
    // Its last sample is of the tick at which it retired.
    const [tick, nextTick] = [this.at("tick", index), this.at("tick", next)];
    const driven = Math.max(1, Math.min(nextTick, this.champions[car].ticks) - tick);
    const share = (time - this.times[index]) / (this.times[next] - this.times[index]);
    return blend(from, to, clamp((share * (nextTick - tick)) / driven, 0, 1));
  }

  /**
   * @param {number} car
   * @param {number} index
   */
  state(car, index) {
    const { status, ticks } = this.champions[car];
    if (status === "active" || ticks > this.at("tick", index)) return "driving";
    return status === "finished" ? "home" : "out";
  }

  /**
   * @param {number} car
   * @param {number} index
   */
  result(car, index) {
    const { lap_s, status } = this.champions[car];
    const share = Math.max(0, this.of("progress_m", car, index)) / this.header.length_m;
    const far = `${fixed(100 * share, 0)}%`;
    const state = this.state(car, index);
    if (state === "home") return `${fixed(lap_s ?? NaN, 3)} s`;
    return state === "out" ? `${ENDINGS[status]} at ${far}` : far;
  }

  /**
   * The cars in order: finishers by their time, the others by distance.
   * @param {number} index
   */
  standings(index) {
    /** @param {number} car */
    const merit = (car) =>
      this.state(car, index) === "home"
        ? 1e9 - this.champions[car].ticks
        : this.of("progress_m", car, index);
    return [...this.champions.keys()].sort((a, b) => merit(b) - merit(a) || b - a);
  }

  /** @param {number | null} generation */
  carOf(generation) {
    return this.champions.findIndex((champion) => champion.generation === generation);
  }
}
