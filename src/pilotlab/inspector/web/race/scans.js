// A real car's scans, fetched a few at a time and drawn where they were logged.

import { call } from "../shell/api.js";
import { Signal } from "../shell/signal.js";
import { colour } from "../shell/theme.js";

/** @import { Span } from "../shell/api.js" */
/** @import { Notices } from "../shell/notices.js" */
/** @import { Point, Race } from "./types.js" */

/** @typedef {{lidar: Point, echoes: ArrayLike<number>}} Scan `echoes` are pairs, from the lidar */

const PAGE = 50;
const PAGES_KEPT = 20;
const ECHO_PX = 2;

export class Scans {
  /** Counts the answers, after each of which the map is drawn again. */
  arrivals = new Signal(0);
  /** @type {Map<string, Scan[]>} the oldest first */
  #pages = new Map();
  #busy = false;
  #notices;

  /** @param {Notices} notices */
  constructor(notices) {
    this.#notices = notices;
  }

  /**
   * The latest scan at a sample. Until it has arrived nothing is drawn, and never an older one.
   * @param {CanvasRenderingContext2D} context
   * @param {Race} recording
   * @param {number} index
   * @param {number[]} origin of the map's coordinates
   * @param {number} scale
   */
  draw(context, recording, index, origin, scale) {
    const [key, number] = [recording.header.logged?.scans, recording.at("scan_index", index)];
    if (!key || Number.isNaN(number)) return;
    const page = Math.floor(number / PAGE);
    const lacking = [page, page + 1].find((each) => !this.#pages.has(`${key} ${each}`));
    if (lacking !== undefined && !this.#busy) this.#fetch(key, lacking, recording.file);
    const scan = this.#pages.get(`${key} ${page}`)?.[number % PAGE];
    if (!scan) return;
    const [x, y] = scan.lidar.map((place, axis) => place - origin[axis]);
    const [{ echoes }, size] = [scan, ECHO_PX / scale];
    context.fillStyle = colour("ray");
    context.beginPath();
    for (let i = 0; i < echoes.length; i += 2) {
      context.rect(x + echoes[i] - size / 2, y + echoes[i + 1] - size / 2, size, size);
    }
    context.fill();
  }

  /**
   * @param {string} key
   * @param {number} page
   * @param {Blob} file for a server that no longer has it
   */
  async #fetch(key, page, file) {
    const [name, wanted] = [`${key} ${page}`, { key, first: page * PAGE, count: PAGE }];
    this.#busy = true;
    try {
      let packet = await call("race/scans", wanted);
      if (!packet.header.scans) packet = await call("race/scans", wanted, { file });
      /** @type {{lidar: Point, echoes: Span}[]} */
      const scans = packet.header.scans;
      this.#pages.set(
        name,
        scans.map(({ lidar, echoes }) => ({ lidar, echoes: packet.floats(echoes, 32) })),
      );
    } catch (error) {
      this.#pages.set(name, []);
      this.#notices.fail("No scans", error, () => {
        this.#pages.delete(name);
        this.arrivals.value += 1;
      });
    }
    if (this.#pages.size > PAGES_KEPT) this.#pages.delete([...this.#pages.keys()][0]);
    this.#busy = false;
    this.arrivals.value += 1;
  }
}
