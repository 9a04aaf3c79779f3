// Draws one frame, in the film's own pixels from its top left corner.

import { colour, font } from "../shell/theme.js";
import { blender, channels, HEATS } from "./layers.js";

/** @import { Frame } from "./frame.js" */
/** @import { Showing } from "./showing.js" */

const HEAT_ALPHA = 216; // the picture shows faintly through
const FILLED_ALPHA = 0.3;
const LEAST_GRID_PX = 4;
const LEAST_LABEL_PX = [24, 13];

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} scale screen pixels to one of the film
 * @param {Frame} frame
 * @param {ImageBitmap} picture
 * @param {Showing} showing
 */
export function drawFrame(context, scale, frame, picture, showing) {
  const { width, height, subtile_width: wide, band_height: high } = frame.film.header.film;
  context.beginPath();
  context.rect(0, 0, width, height);
  context.clip();
  context.imageSmoothingEnabled = scale < 3;
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0);
  const heat = HEATS[showing.layer.value];
  if (heat) {
    // In grey, so that the picture's colours cannot pass for the scale's.
    context.globalCompositeOperation = "saturation";
    context.fillRect(0, 0, width, height);
    context.globalCompositeOperation = "source-over";
  }
  if (heat || showing.step.value < frame.steps) {
    context.imageSmoothingEnabled = false;
    context.drawImage(cover(frame, showing), 0, 0, frame.columns * wide, frame.rows * high);
  }
  if (showing.markStale.value && frame.steps < frame.columns) drawStale(context, scale, frame);
  const hasLabels = heat && wide * scale >= LEAST_LABEL_PX[0] && high * scale >= LEAST_LABEL_PX[1];
  if (hasLabels || (showing.grid.value && Math.min(wide, high) * scale >= LEAST_GRID_PX)) {
    context.beginPath();
    for (let x = wide; x < width; x += wide) context.rect(x, 0, 1 / scale, height);
    for (let y = high; y < height; y += high) context.rect(0, y, width, 1 / scale);
    context.fillStyle = "#80808066";
    context.fill();
  }
  if (hasLabels) drawLabels(context, scale, frame, showing);
}

/**
 * A pixel for each subtile: blank until its step has come, and then clear or in its heat's colour.
 * @param {Frame} frame
 * @param {Showing} showing
 */
function cover(frame, { layer, step }) {
  const [heat, blank] = [HEATS[layer.value], [...channels(colour("untraced")), 255]];
  const [image, blend] = [new ImageData(frame.columns, frame.rows), heat && blender(heat.ramp)];
  frame.ordinals.forEach((ordinal, i) => {
    if (ordinal > step.value || (heat && !ordinal)) image.data.set(blank, 4 * i);
    else if (heat && blend) image.data.set([...blend(heat.share(frame, i)), HEAT_ALPHA], 4 * i);
  });
  const canvas = new OffscreenCanvas(frame.columns, frame.rows);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * Tints the pixels that a preview did not trace.
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {OffscreenCanvas} mask
 */
export function drawFilledIn(context, { film }, mask) {
  const { stride } = film.header.film;
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (mask.getContext("2d"));
  Object.assign(pen, { globalCompositeOperation: "source-in", fillStyle: colour("stale") });
  pen.fillRect(0, 0, mask.width, mask.height);
  Object.assign(context, { imageSmoothingEnabled: false, globalAlpha: FILLED_ALPHA });
  context.drawImage(mask, 0, 0, mask.width * stride, mask.height * stride);
  context.globalAlpha = 1;
}

/**
 * Previews of rules version 1 kept whole subtiles from an earlier frame.
 * @param {CanvasRenderingContext2D} context
 * @param {number} scale
 * @param {Frame} frame
 */
function drawStale(context, scale, { film, ordinals, columns, rows }) {
  const { subtile_width: wide, band_height: high } = film.header.film;
  const tile = new OffscreenCanvas(6, 6);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = `${colour("stale")}99`;
  for (let i = 0; i < 6; i++) pen.fillRect(i, 5 - i, 1, 1);
  const hatching = /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
  hatching.setTransform(new DOMMatrix().scale(1 / scale));
  context.imageSmoothingEnabled = false;
  context.fillStyle = hatching;
  for (let band = 0; band < rows; band++) {
    for (let from = 0, to = 0; from < columns; from = ++to) {
      while (to < columns && !ordinals[band * columns + to]) to++;
      context.fillRect(from * wide, band * high, (to - from) * wide, high);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} scale
 * @param {Frame} frame
 * @param {Showing} showing
 */
function drawLabels(context, scale, frame, { layer, step }) {
  const heat = HEATS[layer.value];
  if (!heat) return;
  const { width, height, subtile_width: wide, band_height: high } = frame.film.header.film;
  const blend = blender(heat.ramp);
  context.scale(1 / scale, 1 / scale);
  const onCanvas = context.getTransform();
  Object.assign(context, { font: font(11), textAlign: "center", textBaseline: "middle" });
  frame.ordinals.forEach((ordinal, i) => {
    const [left, top] = [(i % frame.columns) * wide, Math.floor(i / frame.columns) * high];
    const x = ((left + Math.min(left + wide, width)) / 2) * scale;
    const y = ((top + Math.min(top + high, height)) / 2) * scale;
    const [across, down] = [onCanvas.a * x + onCanvas.e, onCanvas.d * y + onCanvas.f];
    const { canvas } = context;
    if (across < 0 || across > canvas.width || down < 0 || down > canvas.height) return;
    if (!ordinal || ordinal > step.value || !heat.label(frame, i)) return;
    context.fillStyle = blend(heat.share(frame, i))[1] > 130 ? "#10141b" : "#ffffff";
    context.fillText(String(heat.label(frame, i)), x, y);
  });
}

/**
 * The selected band, and the subtile under the pointer.
 * @param {CanvasRenderingContext2D} context
 * @param {number} scale
 * @param {Frame} frame
 * @param {Showing} showing
 */
export function drawMarks(context, scale, frame, { selectedY, pointer }) {
  const { width, height, subtile_width: wide, band_height: high } = frame.film.header.film;
  /** @type {(x: number, y: number, length: number) => void} */
  const outline = (x, y, length) => {
    for (const [pixels, stroke] of /** @type {const} */ ([
      [3.5, "#000000b3"],
      [1.5, "#ffffff"],
    ])) {
      Object.assign(context, { lineWidth: pixels / scale, strokeStyle: stroke });
      context.strokeRect(x, y, Math.min(length, width - x), Math.min(high, height - y));
    }
  };
  const [band, under] = [frame.bandAt(selectedY.value), subtileAt(frame, pointer.value)];
  if (band !== null) outline(0, band * high, width);
  if (under) outline(under.subtile * wide, under.band * high, wide);
}

/**
 * @param {Frame} frame
 * @param {[number, number] | null} pixel
 */
export function subtileAt(frame, pixel) {
  const { width, subtile_width } = frame.film.header.film;
  const band = frame.bandAt(pixel && pixel[1]);
  if (!pixel || band === null || pixel[0] < 0 || pixel[0] >= width) return null;
  const subtile = Math.floor(pixel[0] / subtile_width);
  return { band, subtile, index: band * frame.columns + subtile };
}
