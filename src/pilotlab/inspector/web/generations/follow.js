// Asks the server for news of a training folder, for as long as the page is open.

import { backOff, call, CallError } from "../shell/api.js";
import { refreshLibrary } from "../shell/library.js";
import { Signal } from "../shell/signal.js";
import { Field } from "./field.js";

/** @import { Entry } from "../shell/library.js" */

const PAUSE_MS = 700;
const REST_SHARE = 3; // times the length of a look, so that watching leaves the cores to training
const once = () => false; // the next look is the next try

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
  #failures = 0;
  #folder;

  /** @param {Entry} folder */
  constructor(folder) {
    this.#folder = folder;
  }

  /** Fulfilled after the first look. */
  async follow() {
    const [began, isFirst] = [performance.now(), this.#stamp === null];
    let backedOff;
    try {
      const look = { key: this.#folder.key, stamp: this.#stamp };
      const packet = await call("race/generations", look, { wanted: once });
      const { stamp, state, recordings } = packet.header;
      if (stamp !== this.#stamp)
        this.field.value = Object.assign(new Field(packet), { source: this.#folder });
      this.#stamp = stamp;
      // An ended run has its best lap, and the demo's autopilot may land at any time.
      if (state !== this.state.value || recordings !== this.#recordings) await refreshLibrary(once);
      [this.state.value, this.#recordings] = [state, recordings];
      [this.fault.value, this.#failures] = ["", 0];
    } catch (error) {
      // Even a refusal may pass here, since the run is still writing the folder.
      const { message } = /** @type {Error} */ (error);
      const isLocked = error instanceof CallError && error.locked;
      this.fault.value = isLocked ? message : `${message.replace(/(?<![.?])$/, ".")} Trying again…`;
      backedOff = backOff(this.#failures++, error);
    }
    const rest = isFirst ? 0 : REST_SHARE * (performance.now() - began); // the first may compile
    const rested = new Promise((done) => setTimeout(done, Math.max(PAUSE_MS, rest)));
    Promise.all([rested, backedOff]).then(() => this.follow());
  }
}
