import { fixed, plain } from "../shell/numbers.js";

/** @import { Film } from "./types.js" */

/** One frame of a film. Its tables have an entry for each subtile, band by band. */
export class Frame {
  #bands;

  /**
   * @param {Film} film
   * @param {number} number
   */
  constructor(film, number) {
    const { subtiles, bands, hash } = film.reel.header.frames[number];
    const { width, height, subtile_width, band_height } = film.header.film;
    this.film = film;
    this.number = number;
    this.hash = hash;
    this.columns = Math.ceil(width / subtile_width);
    this.rows = Math.ceil(height / band_height);
    const [tables, size] = [film.reel.floats(subtiles, 32), this.columns * this.rows];
    const table = (/** @type {number} */ n) => tables.subarray(n * size, (n + 1) * size);
    this.rays = table(0);
    this.hits = table(1);
    this.noCandidate = table(2);
    /** Each subtile's position in its band's order, from 1; or 0 if it is stale. */
    this.ordinals = table(3);
    this.#bands = film.reel.floats(bands, 32);
    const found = new Float64Array(this.columns + 1);
    this.ordinals.forEach((ordinal, i) => (found[ordinal] += this.hits[i]));
    for (let step = 1; step < found.length; step++) found[step] += found[step - 1];
    /** The share of the frame's hits in the first so many subtiles of every band. */
    this.shares = found.map((hits) => hits / found[this.columns]);
    /** How many subtiles each band traced. */
    this.steps = this.ordinals.subarray(0, this.columns).filter(Boolean).length;
  }

  /** @param {number} step */
  shareAt(step) {
    return this.shares[Math.min(step, this.columns)];
  }

  /** Decodes it. */
  picture() {
    const { blob, header } = this.film.reel;
    return createImageBitmap(blob(header.frames[this.number].png));
  }

  /** In a preview, a mask with a pixel for each that could be traced: opaque where it was not. */
  async filledIn() {
    const { blob, header } = this.film.reel;
    const { samples } = header.frames[this.number];
    if (!samples) return null;
    const rays = await createImageBitmap(blob(samples));
    const mask = new OffscreenCanvas(rays.width, rays.height);
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (mask.getContext("2d"));
    pen.drawImage(rays, 0, 0);
    rays.close();
    const image = pen.getImageData(0, 0, mask.width, mask.height);
    for (let i = 0; i < image.data.length; i += 4) image.data[i + 3] = image.data[i] ? 0 : 255;
    pen.putImageData(image, 0, 0);
    return mask;
  }

  /**
   * The band that holds a row of pixels.
   * @param {number | null} y
   */
  bandAt(y) {
    const { height, band_height } = this.film.header.film;
    return y === null || y < 0 || y >= height ? null : Math.floor(y / band_height);
  }

  /**
   * A value of the frame's summary, as its log line has it.
   * @param {string} key
   */
  summary(key) {
    const [value, labels] = [this.film.at(key, this.number), this.film.columns.get(key)?.labels];
    return labels ? labels[value] : spelled(value, /Share|Ordinal/.test(key));
  }

  /**
   * A value of a band's log line.
   * @param {number} band
   * @param {string} key
   */
  band(band, key) {
    const { band_keys, band_words } = this.film.reel.header;
    const value = this.#bands[band * band_keys.length + band_keys.indexOf(key)];
    return band_words[key]?.[value] ?? spelled(value, false);
  }

  /**
   * A band's subtiles, as they ran.
   * @param {number} band
   */
  order(band) {
    const order = new Array(this.steps);
    const ordinals = this.ordinals.subarray(band * this.columns, (band + 1) * this.columns);
    ordinals.forEach((ordinal, subtile) => ordinal && (order[ordinal - 1] = subtile));
    return order;
  }

  /**
   * The order that the ranking would have given a band, in a film that only observed it.
   * @param {number} band
   */
  wouldOrder(band) {
    const { header, floats } = this.film.reel;
    const orders = header.frames[this.number].would_orders;
    return orders && floats(orders, 32).subarray(band * this.columns, (band + 1) * this.columns);
  }
}

/**
 * @param {number} value
 * @param {boolean} fractional
 */
function spelled(value, fractional) {
  return Number.isNaN(value) ? "none" : fractional ? fixed(value, 3) : plain(value);
}

/** @param {Film} film */
export function modeName({ header: { schedule } }) {
  const mode = schedule.mode === "off" ? "scheduler off" : schedule.mode;
  return schedule.budget ? `${mode}, budget ${plain(schedule.budget)}` : mode;
}
