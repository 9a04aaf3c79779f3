import { clamp } from "../shell/numbers.js";
import { Signal, watch } from "../shell/signal.js";
import { Frame } from "./frame.js";

/** @import { Shell } from "../shell/shell.js" */
/** @import { Film, Layer } from "./types.js" */

const FILL_S = 4; // for a whole band; the recording holds no times

/** What is on show: one film or two, at the same frame and the same step of their bands' orders. */
export class Showing {
  /** @type {Signal<Film | null>} */
  second = new Signal(null);
  /** @type {Signal<(Frame | null)[]>} for each film; null where it is too short */
  frames = new Signal([]);
  /** @type {Signal<Layer>} */
  layer = new Signal("picture");
  grid = new Signal(false);
  markStale = new Signal(true);
  /** How many subtiles of each band are shown. */
  step = new Signal(Infinity);
  filling = new Signal(false);
  /** @type {Signal<number | null>} a row of pixels in the selected band */
  selectedY = new Signal(null);
  /** @type {Signal<[number, number] | null>} the pixel under the pointer */
  pointer = new Signal(null);
  #request = 0;
  #playhead;

  /** @param {Shell} shell */
  constructor({ recording, playhead }) {
    /** @type {Signal<Film | null>} */
    this.first = /** @type {Signal<any>} */ (recording);
    this.#playhead = playhead;
    recording.subscribe(() => {
      this.stopAt(Infinity);
      this.selectedY.value = null;
    });
    playhead.playing.subscribe(() => this.filling.value && this.stopAt(Infinity));
    watch([recording, this.second], () => {
      const { times } = this;
      if (times.length && times.length !== playhead.times.length) playhead.resize(times);
    });
    watch([recording, this.second, playhead.index], () => {
      const number = playhead.index.value;
      this.frames.value = this.films.map((film) =>
        number < film.times.length ? new Frame(film, number) : null,
      );
    });
  }

  get films() {
    return [this.first.value, this.second.value].filter((film) => film !== null);
  }

  /** To the end of the longer film. They are compared frame by frame, at the first one's rate. */
  get times() {
    const length = Math.max(0, ...this.films.map((film) => film.times.length));
    return Float64Array.from({ length }, (_, frame) => frame / this.films[0].header.film.fps);
  }

  /** The most subtiles that a band on show traced. */
  get steps() {
    return Math.max(0, ...this.frames.value.map((frame) => frame?.steps ?? 0));
  }

  get shownStep() {
    return Math.min(this.step.value, this.steps);
  }

  /**
   * The last step stands for the whole of any frame.
   * @param {number} step
   */
  stopAt(step) {
    cancelAnimationFrame(this.#request);
    this.filling.value = false;
    this.step.value = step >= this.steps ? Infinity : Math.max(0, step);
  }

  toggleFilling() {
    if (this.filling.value) return this.stopAt(this.step.value);
    this.#playhead.pause();
    const [from, began] = [this.shownStep < this.steps ? this.shownStep : 0, performance.now()];
    /** @param {number} now */
    const advance = (now) => {
      const step = from + Math.floor(clamp((now - began) / 1000 / FILL_S, 0, 1) * this.steps);
      if (step >= this.steps) return this.stopAt(step);
      this.step.value = step;
      this.#request = requestAnimationFrame(advance);
    };
    this.filling.value = true;
    advance(began);
  }
}
