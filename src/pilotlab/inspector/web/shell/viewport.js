import { el, onDrag, setText, wheelZoom } from "./dom.js";
import { clamp, fixed, plain, roundStep } from "./numbers.js";
import { Signal } from "./signal.js";

/**
 * The point at the centre of the picture, and the pixels to a unit. The y axis points up.
 * @typedef {{x: number, y: number, scale: number}} Camera
 */
/** @typedef {[left: number, bottom: number, right: number, top: number]} Box */

const ZOOM_RANGE = 400;

/** A plane seen from above, on two canvases, which the user pans and zooms. */
export class Viewport {
  /** What stays put while only the playhead moves. */
  back = el("canvas");
  front = el("canvas");
  element = el("div", { class: "viewport", role: "img" }, this.back, this.front);
  #pointer = el("span", "pointer");
  #bar = el("span", "bar");
  scaleBar = el("div", "scale", this.#pointer, this.#bar);
  size = new Signal({ width: 1, height: 1 });
  /** How the user has moved away from the camera that the view proposes. */
  offset = new Signal({ x: 0, y: 0, zoom: 1 });
  /** @type {Camera} */
  camera = { x: 0, y: 0, scale: 1 };
  /** Added to the coordinates that are shown for the pointer. */
  origin = [0, 0];

  /** @param {string} label */
  constructor(label) {
    const { element } = this;
    element.ariaLabel = label;
    new ResizeObserver(() => {
      this.size.value = { width: element.clientWidth || 1, height: element.clientHeight || 1 };
    }).observe(element);
    onDrag(element, (event, previous) => {
      const { x, y, zoom } = this.offset.value;
      const { scale } = this.camera;
      const [right, down] = [event.clientX - previous.clientX, event.clientY - previous.clientY];
      this.offset.value = { x: x - right / scale, y: y + down / scale, zoom };
    });
    /** @param {WheelEvent} event */
    const wheel = (event) => {
      event.preventDefault();
      this.zoom(wheelZoom(event), ...this.#fromCentre(event));
    };
    element.addEventListener("wheel", wheel, { passive: false });
    element.addEventListener("dblclick", () => this.reset());
    element.addEventListener("pointerleave", () => setText(this.#pointer, ""));
    element.addEventListener("pointermove", (event) => {
      const [east, north] = this.pointAt(event).map((place, axis) => this.origin[axis] + place);
      setText(this.#pointer, `x ${fixed(east, 2)}  y ${fixed(north, 2)}`);
    });
  }

  /**
   * The place in the plane that is under the pointer.
   * @param {MouseEvent} event
   */
  pointAt(event) {
    const [right, up] = this.#fromCentre(event);
    const { x, y, scale } = this.camera;
    return [x + right / scale, y + up / scale];
  }

  reset() {
    this.offset.value = { x: 0, y: 0, zoom: 1 };
  }

  /**
   * Magnify about a point, given in pixels from the centre.
   * @param {number} factor
   */
  zoom(factor, right = 0, up = 0) {
    const before = this.offset.value;
    const zoom = clamp(before.zoom * factor, 20 / ZOOM_RANGE, ZOOM_RANGE);
    const shift = (1 - before.zoom / zoom) / this.camera.scale;
    this.camera = { ...this.camera, scale: (this.camera.scale * zoom) / before.zoom };
    this.offset.value = { x: before.x + right * shift, y: before.y + up * shift, zoom };
  }

  /**
   * Take up a camera, with the user's pan and zoom on top.
   * @param {Camera} proposed
   */
  aim(proposed) {
    const { x, y, zoom } = this.offset.value;
    this.camera = { x: proposed.x + x, y: proposed.y + y, scale: proposed.scale * zoom };
    const length = roundStep(45 / this.camera.scale);
    this.#bar.style.width = `${length * this.camera.scale}px`;
    setText(this.#bar, `${plain(length)} m`);
  }

  /** @returns {Box} what the camera sees, and a little more for thick lines */
  get box() {
    const { x, y, scale } = this.camera;
    const { width, height } = this.size.value;
    const [across, up] = [(width / 2 + 16) / scale, (height / 2 + 16) / scale];
    return [x - across, y - up, x + across, y + up];
  }

  /**
   * A cleared canvas, set up for drawing in the plane's own units.
   * @param {HTMLCanvasElement} canvas
   */
  begin(canvas) {
    const { x, y, scale } = this.camera;
    const width = Math.round(this.size.value.width * devicePixelRatio);
    const height = Math.round(this.size.value.height * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.reset();
    const unit = scale * devicePixelRatio;
    context.setTransform(unit, 0, 0, -unit, width / 2 - x * unit, height / 2 + y * unit);
    return context;
  }

  /**
   * @param {MouseEvent} event
   * @returns {[number, number]}
   */
  #fromCentre(event) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [event.clientX - left - width / 2, top + height / 2 - event.clientY];
  }
}

/**
 * @param {ArrayLike<number>} xs
 * @param {ArrayLike<number>} ys
 * @returns {Box}
 */
export function boxAround(xs, ys) {
  let [left, bottom, right, top] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let i = 0; i < xs.length; i++) {
    [left, right] = [Math.min(left, xs[i]), Math.max(right, xs[i])];
    [bottom, top] = [Math.min(bottom, ys[i]), Math.max(top, ys[i])];
  }
  return [left, bottom, right, top];
}

/**
 * @param {Box} a
 * @param {Box} b
 */
export function overlap(a, b) {
  return a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
}
