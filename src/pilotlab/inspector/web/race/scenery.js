// What every map of a track has: its grid, its start, its framing and its camera controls.

import { el } from "../shell/dom.js";
import { roundStep, roundValues } from "../shell/numbers.js";
import { colour } from "../shell/theme.js";
import { iconButton, segmented } from "../shell/widgets.js";

/** @import { Keys } from "../shell/keys.js" */
/** @import { Signal } from "../shell/signal.js" */
/** @import { Box, Viewport } from "../shell/viewport.js" */
/** @import { Track } from "./types.js" */

const ZOOM_STEP = 1.5;

/**
 * The camera that shows all of a box.
 * @param {Viewport} viewport
 * @param {Box} box
 * @param {{left: number, right: number, top: number, bottom: number}} clear pixels to leave free
 */
export function overview(viewport, [left, bottom, right, top], clear) {
  const { width, height } = viewport.size.value;
  const across = Math.max(width / 2, width - clear.left - clear.right);
  const up = Math.max(height / 2, height - clear.top - clear.bottom);
  const scale = Math.min(across / Math.max(1, right - left), up / Math.max(1, top - bottom));
  // In the middle, unless that puts it under the readouts.
  const aside = Math.max(0, clear.left - (width - (right - left) * scale) / 2);
  return {
    x: (left + right) / 2 - aside / scale,
    y: (bottom + top) / 2 + (clear.top - clear.bottom) / 2 / scale,
    scale,
  };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Viewport} viewport
 */
export function drawGrid(context, { box: [left, bottom, right, top], camera: { scale } }) {
  const step = roundStep(45 / scale);
  context.fillStyle = colour("map-grid");
  for (const x of roundValues(left, right, (right - left) / step + 0.01)) {
    context.fillRect(x, bottom, 1 / scale, top - bottom);
  }
  for (const y of roundValues(bottom, top, (top - bottom) / step + 0.01)) {
    context.fillRect(left, y, right - left, 1 / scale);
  }
}

/**
 * The saved start, as a bar with a pointer, and an open road's finish line.
 * @param {CanvasRenderingContext2D} context
 * @param {Track} track
 * @param {number} scale
 */
export function drawStart(context, { start, finish }, scale) {
  context.save();
  if (finish) {
    const line = new Path2D(`M${finish.join(" ")}`);
    Object.assign(context, { strokeStyle: colour("wall"), lineWidth: 4 / scale });
    context.stroke(line);
    context.strokeStyle = "#fff";
    context.setLineDash([4 / scale]);
    context.stroke(line);
    context.setLineDash([]);
  }
  context.translate(start.x_m, start.y_m);
  context.rotate(start.heading_rad);
  context.scale(1 / scale, 1 / scale);
  const mark = new Path2D("M-1-7h2V7h-2zM4-3.5 9 0 4 3.5z");
  Object.assign(context, { strokeStyle: colour("wall"), fillStyle: "#fff", lineWidth: 1.5 });
  context.stroke(mark);
  context.fill(mark);
  context.restore();
}

/**
 * @param {Keys} keys
 * @param {Viewport} viewport
 * @param {Signal<boolean>} following
 */
export function cameraControls(keys, viewport, following) {
  const [zoomIn, zoomOut] = [ZOOM_STEP, 1 / ZOOM_STEP].map((step) => () => viewport.zoom(step));
  const reset = () => viewport.reset();
  following.subscribe(reset);
  keys.bind("Reset the map, or zoom it", { "+": zoomIn, "-": zoomOut, 0: reset });
  keys.bind("Full circuit or follow", { C: () => (following.value = !following.value) });
  return [
    segmented("Camera", following, [
      [false, "Full circuit"],
      [true, "Follow"],
    ]),
    el(
      "div",
      "zoom",
      iconButton("plus", "Zoom the map in", zoomIn, "+"),
      iconButton("minus", "Zoom the map out", zoomOut, "−"),
      iconButton("fit", "Undo pan and zoom", reset, "0"),
    ),
    viewport.scaleBar,
  ];
}
