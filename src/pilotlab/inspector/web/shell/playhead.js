import { clamp, lastAtMost, nearestIndex } from "./numbers.js";
import { paintDue, Signal } from "./signal.js";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];
const LEAST_WINDOW_S = 0.1;
const LONGEST_FRAME_S = 0.25; // a hidden tab must not skip ahead

/** The one moment and the one zoom that every view shares. At rest it is on a real sample. */
export class Playhead {
  /** @type {Float64Array} */
  times = Float64Array.of(0);
  /** Counts the changes of `times`. */
  loads = new Signal(0);
  /** Between two samples only while playing. */
  time = new Signal(0);
  /** The last sample at or before `time`. */
  index = new Signal(0);
  playing = new Signal(false);
  /** Counts the times that it was stopped on a chosen sample, even the one that it was on. */
  stops = new Signal(0);
  speed = new Signal(1);
  /** @type {Signal<[number, number]>} the times that the charts show */
  window = new Signal([0, 1]);
  /** Whether playing goes on from the start, once it is past the end. */
  loops = false;
  #frame = 0;

  get last() {
    return this.times.length - 1;
  }

  /** @returns {[number, number]} */
  get whole() {
    return [0, this.times[this.last] || 1];
  }

  get zoomed() {
    const [from, to] = this.window.value;
    return to - from < this.whole[1] * (1 - 1e-9);
  }

  /** @param {Float64Array} [times] */
  load(times = Float64Array.of(0)) {
    this.pause();
    this.times = times;
    this.window.value = this.whole;
    this.seek(0);
    this.loads.value += 1;
  }

  /**
   * Another length for the same run, which keeps the place if it can.
   * @param {Float64Array} times
   */
  resize(times) {
    const index = this.index.value;
    this.load(times);
    this.seek(index);
  }

  /** @param {number} index */
  seek(index) {
    this.#moveTo(this.times[clamp(index, 0, this.last)]);
  }

  /** @param {number} time */
  seekNear(time) {
    this.seek(nearestIndex(this.times, time));
  }

  /**
   * Stop on this sample.
   * @param {number} index
   */
  stopAt(index) {
    cancelAnimationFrame(this.#frame);
    this.playing.value = false;
    this.seek(index);
    this.stops.value += 1;
  }

  /** @param {number} samples */
  step(samples) {
    this.stopAt(this.index.value + samples);
  }

  pause() {
    this.step(0);
  }

  toggle() {
    if (this.playing.value || this.last === 0) return this.pause();
    if (this.index.value === this.last) this.seek(0);
    this.playing.value = true;
    let before = performance.now();
    /** @param {number} now */
    const advance = (now) => {
      const passed = clamp((now - before) / 1000, 0, LONGEST_FRAME_S);
      const time = this.time.value + passed * this.speed.value;
      before = now;
      const isOver = time >= this.times[this.last];
      if (isOver && !this.loops) return this.stopAt(this.last);
      this.#frame = requestAnimationFrame(advance);
      this.#moveTo(isOver ? this.times[0] : time);
      paintDue();
    };
    this.#frame = requestAnimationFrame(advance);
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  show(from, length) {
    const end = this.whole[1];
    const span = Math.min(end, Math.max(LEAST_WINDOW_S, length));
    const start = clamp(from, 0, end - span);
    this.window.value = [start, start + span];
  }

  /**
   * @param {number} factor above 1 magnifies
   * @param {number} about the time that stays in place
   */
  zoom(factor, about = this.time.value) {
    const [from, to] = this.window.value;
    const allowed = Math.min(factor, (to - from) / LEAST_WINDOW_S);
    this.show(about - (about - from) / allowed, (to - from) / allowed);
  }

  /** @param {number} time */
  #moveTo(time) {
    this.time.value = time;
    this.index.value = lastAtMost(this.times, time);
    const [from, to] = this.window.value;
    if (time < from || time > to)
      this.show(time - (to - from) * (time < from ? 0.9 : 0.1), to - from);
  }
}
