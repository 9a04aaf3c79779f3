// Asks the server for news of a training folder, for as long as the page is open.

import { call } from "../shell/api.js";
import { refreshLibrary } from "../shell/library.js";
import { Signal } from "../shell/signal.js";
import { Field } from "./field.js";

const PAUSE_MS = 700;
const REST_SHARE = 3; // times the length of a look, so that watching leaves the cores to training

export class Follower {
  /** @type {Signal<Field | null>} */
  field = new Signal(null);
  /** @type {Signal<"training" | "ended" | "quiet" | null>} */
  state = new Signal(null);
  /** Why the latest look failed. The race that is showing stays. */
  fault = new Signal("");
  /** @type {string | null} */
  #stamp = null;
  #recordings = 0;
  #key;

  /** @param {string} key of the folder */
  constructor(key) {
    this.#key = key;
  }

  /** Fulfilled after the first look. */
  async follow() {
    const [began, isFirst] = [performance.now(), this.#stamp === null];
    try {
      const packet = await call("race/generations", { key: this.#key, stamp: this.#stamp });
      const { stamp, state, recordings } = packet.header;
      if (stamp !== this.#stamp) this.field.value = new Field(packet);
      this.#stamp = stamp;
      // An ended run has its best lap, and the demo's autopilot may land at any time.
      if (state !== this.state.value || recordings !== this.#recordings) await refreshLibrary();
      [this.state.value, this.#recordings] = [state, recordings];
      this.fault.value = "";
    } catch (error) {
      this.fault.value = /** @type {Error} */ (error).message;
    }
    const rest = isFirst ? 0 : REST_SHARE * (performance.now() - began); // the first may compile
    setTimeout(() => this.follow(), Math.max(PAUSE_MS, rest));
  }
}
