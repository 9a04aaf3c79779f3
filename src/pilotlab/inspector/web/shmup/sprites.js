/** @import { Floats, Sprite } from "./types.js" */

const MAX_STAMPS = 1500;
const MAX_SIDE_PX = 512; // a larger sprite is stretched

/** Draws sprites from bitmaps, one for each sprite and size, which is quick enough for 1,000 bullets. */
export class Stamps {
  /** @type {Map<number, HTMLCanvasElement>} */
  #bitmaps = new Map();
  #sprites;
  #reaches;

  /** @param {Sprite[]} sprites */
  constructor(sprites) {
    this.#sprites = sprites;
    this.#reaches = sprites.map((layers) =>
      Math.max(1, ...layers.flatMap(([, points]) => points.flat().map(Math.abs))),
    );
  }

  /**
   * @param {CanvasRenderingContext2D} context without a transform
   * @param {Floats} rows as in a Scene
   * @param {number} scale
   */
  draw(context, rows, scale) {
    for (let i = 0; i < rows.length; i += 6) {
      const [sprite, angle, reach] = [rows[i], rows[i + 5], this.#reaches[rows[i]] * scale];
      const [x, y] = [rows[i + 1] * scale, rows[i + 2] * scale];
      const [across, down] = [rows[i + 3] * reach, rows[i + 4] * reach];
      const bitmap = this.#bitmap(sprite, 2 * across, 2 * down);
      if (angle) {
        const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
        context.setTransform(cos, sin, -sin, cos, x, y);
        context.drawImage(bitmap, -across, -down, 2 * across, 2 * down);
        context.resetTransform();
      } else {
        // On whole pixels, or seams would show between tiles.
        const [left, top] = [Math.round(x - across), Math.round(y - down)];
        const [right, bottom] = [Math.round(x + across), Math.round(y + down)];
        context.drawImage(bitmap, left, top, right - left, bottom - top);
      }
    }
  }

  /**
   * @param {number} sprite
   * @param {number[]} size
   */
  #bitmap(sprite, ...size) {
    const [width, height] = size.map((side) => Math.min(Math.ceil(side), MAX_SIDE_PX) || 1);
    const key = (sprite * 1024 + width) * 1024 + height;
    const kept = this.#bitmaps.get(key);
    if (kept) return kept;
    if (this.#bitmaps.size >= MAX_STAMPS) this.#bitmaps.clear();
    const bitmap = Object.assign(document.createElement("canvas"), { width, height });
    const context = /** @type {CanvasRenderingContext2D} */ (bitmap.getContext("2d"));
    const span = 2 * this.#reaches[sprite];
    context.setTransform(width / span, 0, 0, height / span, width / 2, height / 2);
    for (const [colour, points] of this.#sprites[sprite]) {
      context.beginPath();
      for (const [x, y] of points) context.lineTo(x, y);
      context.fillStyle = colour;
      context.fill();
    }
    this.#bitmaps.set(key, bitmap);
    return bitmap;
  }
}
