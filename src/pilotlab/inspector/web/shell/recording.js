import { fixed, NOT_RECORDED } from "./numbers.js";

/** @import { Packet, Span } from "./api.js" */
/** @import { Source } from "./files.js" */

/**
 * @typedef {object} Column
 * @property {Float32Array | Float64Array} values NaN where nothing was recorded
 * @property {string[] | null} labels words, where the values are indices into them
 * @property {boolean} analysis computed afterwards
 */

/**
 * Something that happened in (`after_tick`, `until_tick`], or in one frame if they are equal.
 * @typedef {object} Interval
 * @property {string} kind
 * @property {number} after_tick
 * @property {number} until_tick
 * @property {number} sample the first that shows it
 * @property {string} text
 * @property {string | null} [when] in words, for a recording without ticks
 * @property {number | null} [body] the id of the object that it is about
 */

/**
 * What the header of every world's recording has.
 * @typedef {object} Header
 * @property {string} name
 * @property {"mcap" | "json"} container
 * @property {Span | null} file
 * @property {"frame"} [step] where every step of the run is a sample, and has this name
 * @property {{name: string, bits: number, span: Span, labels: string[] | null, analysis: boolean}[]} columns
 * @property {Interval[]} events
 * @property {[string, string][]} settings
 * @property {string | null} cut_note
 * @property {string | null} outcome how the run ended, in a few words
 */

/** @typedef {{state: "claim" | "fresh" | "identical" | "different", text: string}} Trust */

/** @type {Trust} */
const CLAIM = {
  state: "claim",
  text: "This is the file’s own claim, until Verify re-runs it.",
};

/**
 * The columns that the server validated, and the file that they came from.
 * @template {Header} [H=Header]
 */
export class Recording {
  /** @type {Source | undefined} from which it can be opened again */
  source;

  /**
   * @param {Packet<H>} packet
   * @param {Blob} [file] where the packet does not bring it
   */
  constructor(packet, file = new Blob()) {
    const { header } = packet;
    this.header = header;
    this.file = header.file ? packet.blob(header.file) : file;
    this.trust = CLAIM;
    /** @type {Map<string, Column>} */
    this.columns = new Map(
      header.columns.map(({ name, bits, span, labels, analysis }) => [
        name,
        { values: packet.floats(span, bits), labels, analysis },
      ]),
    );
    /** What a sample is called. */
    this.noun = header.step ?? "sample";
    /** The number of each sample's step, which events refer to. */
    this.ticks = this.values(header.step ?? "tick");
    const times = this.values("time_s");
    // Without ticks the clock has any origin, such as Unix time.
    const origin = this.columns.has("tick") ? 0 : times[0];
    /** Seconds since the start, for each sample. */
    this.times = Float64Array.from(times, (time) => time - origin);
  }

  /**
   * Empty if there is no such column.
   * @param {string} name
   */
  values(name) {
    return this.columns.get(name)?.values ?? new Float64Array();
  }

  /**
   * @param {string} name
   * @param {number} index
   */
  at(name, index) {
    return this.columns.get(name)?.values[index] ?? NaN;
  }

  /**
   * What the clock and the address call a sample: a frame's own number, or else its place from 1.
   * @param {number} index
   */
  numberOf(index) {
    return this.header.step ? this.ticks[0] + index : index + 1;
  }

  /**
   * The reverse of `numberOf`. The playhead brings it into range.
   * @param {number} number
   */
  indexOf(number) {
    return number - this.numberOf(0);
  }

  /**
   * The first of these columns that there is.
   * @param {string[]} names
   */
  firstOf(...names) {
    return names.find((name) => this.columns.has(name));
  }

  /**
   * @param {string} name
   * @param {number} index
   * @param {number} [digits] by default, up to six
   */
  text(name, index, digits) {
    const value = this.at(name, index);
    const { labels, analysis } = this.columns.get(name) ?? {};
    if ((analysis || this.header.step) && Number.isNaN(value)) return "unavailable";
    if (labels) return labels[value]?.replaceAll("_", " ") ?? NOT_RECORDED;
    return fixed(value, digits ?? (Number.isInteger(value) ? 0 : 6));
  }
}
