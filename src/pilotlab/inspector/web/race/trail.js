import { boxAround, overlap } from "../shell/viewport.js";

/** @import { Box } from "../shell/viewport.js" */

const STRETCH = 128; // segments that are culled together
const DETAIL_PX = 2; // a point nearer than this to the last one drawn is skipped
const DOT_SPACING_PX = 7;

/** A long line on the map, cut into stretches that each lie on one level. */
export class Trail {
  /** @type {{first: number, last: number, level: number, box: Box, before: number, length: number}[]} */
  #stretches = [];

  /**
   * @param {Float64Array} xs
   * @param {Float64Array} ys
   * @param {(segment: number) => number} levelOf
   */
  constructor(xs, ys, levelOf) {
    this.xs = xs;
    this.ys = ys;
    this.box = boxAround(xs, ys);
    for (let first = 0, before = 0; first < xs.length - 1;) {
      const level = levelOf(first);
      let [last, length] = [first, 0];
      while (last < xs.length - 1 && last < first + STRETCH && levelOf(last) === level) {
        length += Math.hypot(xs[last + 1] - xs[last], ys[last + 1] - ys[last]);
        last++;
      }
      const box = boxAround(xs.subarray(first, last + 1), ys.subarray(first, last + 1));
      this.#stretches.push({ first, last, level, box, before, length });
      [first, before] = [last, before + length];
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} level
   * @param {Box} box what is in view
   * @param {number} scale pixels to a metre
   * @param {{colour: string, width: number, dash?: number[], dots?: boolean}} style in pixels
   */
  draw(context, level, box, scale, { colour, width, dash = [], dots = false }) {
    const { xs, ys } = this;
    context.save();
    context.strokeStyle = context.fillStyle = colour;
    context.lineWidth = width / scale;
    context.lineJoin = "bevel";
    context.setLineDash(dash.map((pixels) => pixels / scale));
    for (const { first, last, before, length, ...stretch } of this.#stretches) {
      if (stretch.level !== level || !overlap(stretch.box, box)) continue;
      context.lineDashOffset = before;
      context.beginPath();
      context.moveTo(xs[first], ys[first]);
      for (let i = first + 1, drawn = first; i <= last; i++) {
        const away = Math.abs(xs[i] - xs[drawn]) + Math.abs(ys[i] - ys[drawn]);
        if (i < last && away * scale < DETAIL_PX) continue;
        context.lineTo(xs[i], ys[i]);
        drawn = i;
      }
      context.stroke();
      if (!dots || (length * scale) / (last - first) < DOT_SPACING_PX) continue;
      for (let i = first; i <= last; i++) {
        if (overlap([xs[i], ys[i], xs[i], ys[i]], box)) dot(context, xs[i], ys[i], 1.9 / scale);
      }
    }
    context.restore();
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
export function dot(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}
