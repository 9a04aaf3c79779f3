// The game's screen: the recorded picture on one canvas, and overlays on another.

import { el } from "../shell/dom.js";
import { paint, Signal } from "../shell/signal.js";
import { BOX_VALUES } from "./replay.js";
import { Stamps } from "./sprites.js";

/** @import { Replay } from "./replay.js" */
/** @import { Art, Floats, Scene } from "./types.js" */

const TURNED = 2; // a form, beside 0 for a box and 1 for a circle
const PATH_WIDTHS = { member: 4, script: 1.75, root: 1.75 };
const REACH_PX = 10; // by which a click may miss

export class Field {
  #picture = el("canvas");
  #overlay = el("canvas");
  element = el("div", { class: "field", role: "img" }, this.#picture, this.#overlay);
  /** The room that it may fill. */
  place = el("div", "screen", this.element);
  #room = new Signal([1, 1]);
  /** @type {Stamps | undefined} */
  #stamps;
  /** @type {Scene | undefined} it stays until the next has arrived */
  #shown;
  /** CSS pixels to one of the field's. */
  #scale = 1;
  #replay;

  /** @param {Replay} replay */
  constructor(replay) {
    this.#replay = replay;
    const { place, element } = this;
    element.ariaLabel = "The game";
    new ResizeObserver(([{ contentRect: room }]) => {
      this.#room.value = [room.width, room.height];
    }).observe(place);
    place.addEventListener("click", (event) => (replay.selected.value = this.#bodyAt(event)));
    element.addEventListener("pointermove", (event) => {
      element.classList.toggle("pointing", this.#bodyAt(event) !== null);
    });
    const { sources, showBoxes, showSpans, showManeuver } = replay;
    paint([...sources, this.#room, showBoxes, showSpans, showManeuver], () => this.#draw());
  }

  #draw() {
    const { scene, run } = this.#replay;
    this.element.classList.toggle("stale", !scene);
    if (!scene || !run.value) return;
    const { art } = run.value.header;
    const [[across, down], [width, height]] = [this.#room.value, scene.size];
    document.body.classList.toggle("tall", height > width && !run.value.header.picture_aspect);
    const scale = Math.max(Math.min(across / width, down / height), 1e-3);
    if (scene !== this.#shown || scale !== this.#scale) {
      [this.#shown, this.#scale] = [scene, scale];
      const [cssWidth, cssHeight] = scene.size.map((side) => `${Math.round(side * scale)}px`);
      Object.assign(this.element.style, { width: cssWidth, height: cssHeight });
      this.element.dataset.frame = String(scene.frame);
      const context = this.#cleared(this.#picture, scene);
      context.fillStyle = art.space;
      context.fillRect(0, 0, context.canvas.width, context.canvas.height);
      (this.#stamps ??= new Stamps(art.sprites)).draw(
        context,
        scene.sprites,
        scale * devicePixelRatio,
      );
    }
    this.#annotate(scene, art);
  }

  /**
   * @param {Scene} scene
   * @param {Art} art
   */
  #annotate(scene, { inks, kinds }) {
    const replay = this.#replay;
    const pen = new Pen(this.#cleared(this.#overlay, scene), this.#scale);
    const bodies = bodiesOf(scene);
    const [ship, ...others] = bodies;
    if (replay.showSpans.value) pen.segments(scene.spans, `${inks.span}80`, 3);
    if (replay.showBoxes.value) {
      pen.boxes(
        others.filter(({ kind }) => kinds[kind] !== "leader"),
        inks.box,
      );
      pen.boxes([ship], inks.hull);
    }
    for (const { role, segments, marks } of replay.showPaths.value ? replay.paths.shown : []) {
      pen.segments(segments, inks[role], PATH_WIDTHS[role]);
      for (const [x, y] of marks) pen.dot(x, y, inks[role], 3.5);
    }
    if (replay.showManeuver.value) {
      const [recorded, replanned] = [scene.maneuver, replay.analysis?.maneuver];
      if (recorded) pen.trail(ship, recorded, inks.maneuver, []);
      if (replanned && `${replanned}` !== `${recorded}`)
        pen.trail(ship, replanned, inks.replanned, [4, 4]);
    }
    for (const { id, ink } of replay.culprits.all) {
      const body = others.find((each) => each.id === id);
      if (body) pen.ring(body, inks[ink]);
    }
    const selected = bodies.find(({ id }) => id === replay.selected.value);
    if (selected) pen.brackets(selected, inks.selected);
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   */
  #cleared(canvas, { size }) {
    const [width, height] = size.map((side) => Math.round(side * this.#scale * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.reset();
    return context;
  }

  /**
   * The id of the nearest visible body that is under the pointer.
   * @param {MouseEvent} event
   */
  #bodyAt({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    const [x, y] = [(clientX - left) / this.#scale, (clientY - top) / this.#scale];
    const [reach, kinds] = [REACH_PX / this.#scale, this.#replay.run.value?.header.art.kinds];
    const near = (this.#shown ? bodiesOf(this.#shown) : []).filter(
      (body) => kinds?.[body.kind] !== "leader" && isWithin(body, x - body.x, y - body.y, reach),
    );
    near.sort((a, b) => Math.hypot(a.x - x, a.y - y) - Math.hypot(b.x - x, b.y - y));
    return near[0]?.id ?? null;
  }
}

/** @typedef {ReturnType<typeof bodiesOf>[number]} Body */

/**
 * The ship is the first.
 * @param {Scene} scene
 */
function bodiesOf({ boxes }) {
  return Array.from({ length: boxes.length / BOX_VALUES }, (_, row) => {
    const [id, kind, x, y, across, down, form, length, thickness, radius, angle] = boxes.subarray(
      BOX_VALUES * row,
    );
    return { id, kind, x, y, across, down, form, length, thickness, radius, angle };
  });
}

/**
 * The box round a slanted laser may fill the field, so a turned shape is tested as it lies.
 * @param {Body} body
 * @param {number} x from its middle
 * @param {number} y
 * @param {number} reach
 */
function isWithin({ across, down, form, length, thickness, angle }, x, y, reach) {
  if (form !== TURNED) return Math.abs(x) <= across + reach && Math.abs(y) <= down + reach;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return (
    Math.abs(x * cos + y * sin) <= length + reach &&
    Math.abs(y * cos - x * sin) <= thickness + reach
  );
}

/** Places are in the field's pixels, and widths in the page's. */
class Pen {
  #context;
  #pixel;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} scale
   */
  constructor(context, scale) {
    context.scale(scale * devicePixelRatio, scale * devicePixelRatio);
    context.lineJoin = "round";
    this.#context = context;
    this.#pixel = 1 / scale;
  }

  /**
   * @param {Floats} ends
   * @param {string} colour
   * @param {number} width
   */
  segments(ends, colour, width) {
    const path = new Path2D();
    for (let i = 0; i < ends.length; i += 4) {
      path.moveTo(ends[i], ends[i + 1]);
      path.lineTo(ends[i + 2], ends[i + 3]);
    }
    this.#stroke(path, colour, width);
  }

  /**
   * @param {Body} start
   * @param {Floats} points
   * @param {string} colour
   * @param {number[]} dashes
   */
  trail(start, points, colour, dashes) {
    const path = new Path2D();
    path.moveTo(start.x, start.y);
    for (let i = 0; i < points.length; i += 2) path.lineTo(points[i], points[i + 1]);
    this.#stroke(path, colour, 2, dashes);
    this.dot(points[points.length - 2], points[points.length - 1], colour, 2.5);
  }

  /**
   * @param {Body[]} bodies
   * @param {string} colour
   */
  boxes(bodies, colour) {
    for (const { x, y, across, down, form, length, thickness, radius, angle } of bodies) {
      const path = new Path2D();
      if (form === TURNED) {
        const level = new Path2D();
        level.roundRect(-length, -thickness, 2 * length, 2 * thickness, Math.abs(radius));
        path.addPath(level, new DOMMatrix().translate(x, y).rotate((angle * 180) / Math.PI));
      } else if (form) path.arc(x, y, Math.abs(across), 0, 2 * Math.PI);
      else path.rect(x - across, y - down, 2 * across, 2 * down);
      this.#stroke(path, colour, 1.5);
    }
  }

  /**
   * @param {Body} body
   * @param {string} colour
   */
  brackets({ x, y, across, down }, colour) {
    const [path, gap] = [new Path2D(), 7 * this.#pixel];
    for (const [right, below] of [
      [1, 1],
      [1, -1],
      [-1, 1],
      [-1, -1],
    ]) {
      const [cornerX, cornerY] = [x + right * (across + gap), y + below * (down + gap)];
      path.moveTo(cornerX - right * gap, cornerY);
      path.lineTo(cornerX, cornerY);
      path.lineTo(cornerX, cornerY - below * gap);
    }
    this.#stroke(path, colour, 2);
  }

  /**
   * @param {Body} body
   * @param {string} colour
   */
  ring({ x, y, across, down }, colour) {
    const path = new Path2D();
    path.arc(x, y, Math.hypot(across, down) + 13 * this.#pixel, 0, 2 * Math.PI);
    this.#stroke(path, colour, 2.5);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {string} colour
   * @param {number} radius
   */
  dot(x, y, colour, radius) {
    const path = new Path2D();
    path.arc(x, y, radius * this.#pixel, 0, 2 * Math.PI);
    this.#context.fillStyle = colour;
    this.#context.fill(path);
  }

  /**
   * @param {Path2D} path
   * @param {string} colour
   * @param {number} width
   * @param {number[]} [dashes]
   */
  #stroke(path, colour, width, dashes = []) {
    Object.assign(this.#context, { strokeStyle: colour, lineWidth: width * this.#pixel });
    this.#context.setLineDash(dashes.map((length) => length * this.#pixel));
    this.#context.stroke(path);
  }
}
