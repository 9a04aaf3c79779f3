import { call, CallError } from "../shell/api.js";
import { Signal } from "../shell/signal.js";

/** @import { Packet } from "../shell/api.js" */
/** @import { Run } from "./types.js" */

const STRETCH = 25; // frames in one answer
const KEPT = 8; // stretches

/**
 * Something that the server works out for each frame, fetched a stretch at a time. With one call
 * under way at most, scrubbing skips the places that it only passes.
 * @template T
 */
export class Feed {
  /** Changes whenever what it holds does. */
  news = new Signal(0);
  /** @type {Map<number, T[] | Error>} the oldest first; an error is a refusal, which would come again */
  #stretches = new Map();
  /** @type {{run: Run, request: object} | null} */
  #source = null;
  /** @type {number[]} */
  #wanted = [];
  #calling = false;
  #name;
  #decode;

  /**
   * @param {string} name of the call
   * @param {(frame: any, packet: Packet<any>) => T} decode
   */
  constructor(name, decode) {
    this.#name = name;
    this.#decode = decode;
  }

  /**
   * Forget everything, even an answer that is on its way.
   * @param {Run | null} run null to fetch nothing
   * @param {object} [request]
   */
  restart(run, request = {}) {
    this.#source = run && { run, request };
    this.#stretches.clear();
    this.#wanted = [];
    this.news.value += 1;
  }

  /**
   * @param {number} index
   * @param {number} ahead a second sample, to have ready
   */
  want(index, ahead) {
    this.#wanted = [index, ahead].map((sample) => Math.floor(sample / STRETCH));
    this.#fetch();
  }

  /**
   * Undefined until it has arrived, and where it failed.
   * @param {number} index
   */
  at(index) {
    const stretch = this.#stretches.get(Math.floor(index / STRETCH));
    return stretch instanceof Error ? undefined : stretch?.[index % STRETCH];
  }

  /** @param {number} index */
  faultAt(index) {
    const stretch = this.#stretches.get(Math.floor(index / STRETCH));
    return stretch instanceof Error ? stretch.message : "";
  }

  /** @param {number} index */
  awaits(index) {
    return this.#source !== null && !this.#stretches.has(Math.floor(index / STRETCH));
  }

  async #fetch() {
    const source = this.#source;
    const stretch = this.#wanted.find((each) => !this.#stretches.has(each));
    if (this.#calling || !source || stretch === undefined) return;
    this.#calling = true;
    const wanted = () => source === this.#source && this.#wanted.includes(stretch);
    const frames = await this.#ask(source, stretch, wanted).catch((error) => error);
    this.#calling = false;
    if (source === this.#source && !(frames instanceof CallError && frames.passing)) {
      this.#stretches.set(stretch, frames);
      const spare = [...this.#stretches.keys()].find((each) => !this.#wanted.includes(each));
      if (this.#stretches.size > KEPT && spare !== undefined) this.#stretches.delete(spare);
      this.news.value += 1;
    }
    this.#fetch();
  }

  /**
   * @param {{run: Run, request: object}} source
   * @param {number} stretch
   * @param {() => boolean} wanted
   * @returns {Promise<T[]>}
   */
  async #ask({ run: { header, ticks, file }, request }, stretch, wanted) {
    const { key, name } = header;
    const asked = { ...request, key, name, first: ticks[stretch * STRETCH], count: STRETCH };
    let packet = await call(this.#name, asked, { wanted });
    if (!packet.header.frames) packet = await call(this.#name, asked, { file, wanted }); // it was let go
    return packet.header.frames.map((/** @type {any} */ frame) => this.#decode(frame, packet));
  }
}
