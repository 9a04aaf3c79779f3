// The champions on their track.

import { drawBody } from "../race/car.js";
import { Road } from "../race/road.js";
import { drawGrid, drawStart, overview } from "../race/scenery.js";
import { plain } from "../shell/numbers.js";
import { paint, Signal, watch } from "../shell/signal.js";
import { colour, font, theme } from "../shell/theme.js";
import { Viewport } from "../shell/viewport.js";

/** @import { Shell } from "../shell/shell.js" */
/** @import { Pose } from "../race/car.js" */
/** @import { Field } from "./field.js" */

const CLEAR_PX = { left: 26, right: 52, top: 66, bottom: 34 };
const FOLLOW_LENGTHS = 24; // of a car, across the shorter side of the map
const TAIL_SAMPLES = 12;
const PICK_PX = 14;
const INK = "#0b1220";

export class FieldMap {
  viewport = new Viewport("Map of the race");
  following = new Signal(false);
  showPaths = new Signal(false);
  showLabels = new Signal(true);
  /** @type {Road | null} */
  #road = null;
  /** @type {Pose[]} as last drawn */
  #poses = [];
  #drawn = ""; // the camera of the back canvas, if that is still good

  /**
   * @param {Shell} shell
   * @param {Signal<Field | null>} field
   * @param {Signal<number | null>} chosen a generation
   */
  constructor({ playhead, smoothing }, field, chosen) {
    const { viewport } = this;
    const scenery = [field, theme, viewport.size];
    watch(scenery, () => {
      const track = field.value?.header.track;
      if (track && track.hash !== this.#road?.track.hash) this.#road = new Road(track);
      this.#drawn = "";
    });
    const layers = [this.following, this.showPaths, this.showLabels];
    paint([...scenery, ...layers, playhead.time, smoothing, chosen, viewport.offset], () => {
      const shown = field.value;
      if (!shown || !this.#road) return;
      const time = playhead.time.value;
      this.#poses = shown.champions.map((_, car) => shown.pose(car, time, smoothing.value));
      this.#draw(shown, this.#road, playhead.index.value, shown.carOf(chosen.value));
    });
    let pressed = { x: 0, y: 0 };
    viewport.element.addEventListener("pointerdown", (event) => (pressed = event));
    viewport.element.addEventListener("click", (event) => {
      if (Math.hypot(event.x - pressed.x, event.y - pressed.y) > 4) return; // a drag
      const [x, y] = viewport.pointAt(event);
      const gaps = this.#poses.map((pose) => Math.hypot(pose.x - x, pose.y - y));
      const least = Math.min(...gaps, PICK_PX / viewport.camera.scale);
      chosen.value = field.value?.champions[gaps.lastIndexOf(least)]?.generation ?? null;
    });
  }

  /**
   * @param {Field} field
   * @param {Road} road
   * @param {number} index
   * @param {number} chosen a car, or -1
   */
  #draw(field, road, index, chosen) {
    const { viewport } = this;
    // Without a choice the camera stays with the winner, since the lead changes hands in jumps.
    const star = this.#poses[chosen] ?? this.#poses[field.standings(field.times.length - 1)[0]];
    const { width, height } = viewport.size.value;
    const near = Math.min(width, height) / (FOLLOW_LENGTHS * field.header.car_length_m);
    viewport.origin = road.track.origin;
    viewport.aim(
      star && this.following.value
        ? { ...star, scale: near }
        : overview(viewport, road.box, CLEAR_PX),
    );
    const { box, camera } = viewport;
    if (this.#drawn !== JSON.stringify(camera)) {
      const back = viewport.begin(viewport.back);
      drawGrid(back, viewport);
      for (let level = 0; level <= road.top; level++) road.draw(back, level, box, camera.scale);
      drawStart(back, road.track, camera.scale);
      this.#drawn = JSON.stringify(camera);
    }
    const context = viewport.begin(viewport.front);
    const others = [...field.champions.keys()].filter((car) => car !== chosen);
    const cars = chosen < 0 ? others : [...others, chosen];
    for (const car of cars) this.#drawPath(context, field, car, index, car === chosen);
    for (const car of cars) {
      const pose = this.#poses[car];
      const decks = road.decksAbove(field.of("piece", car, index), [
        pose.x,
        pose.y,
        pose.x,
        pose.y,
      ]);
      context.globalAlpha = decks ? 0.45 : 1;
      const fill = field.champions[car].colour;
      if (field.state(car, index) === "out") drawCross(context, pose, camera.scale, fill);
      else {
        const edge = car === chosen ? "#fff" : INK;
        drawBody(context, pose, field.header, camera.scale, { fill, edge, radius: 6.5 });
      }
    }
    context.globalAlpha = 1;
    const labelled = this.showLabels.value ? field.standings(index) : [];
    this.#drawLabels(context, field, chosen < 0 ? labelled : [chosen, ...labelled]);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Field} field
   * @param {number} car
   * @param {number} index
   * @param {boolean} isChosen
   */
  #drawPath(context, field, car, index, isChosen) {
    const whole = isChosen || this.showPaths.value;
    const [xs, ys, cars] = [field.values("x_m"), field.values("y_m"), field.champions.length];
    context.globalAlpha = isChosen ? 1 : 0.42;
    context.strokeStyle = field.champions[car].colour;
    context.lineWidth = (whole && !isChosen ? 1 : 2) / this.viewport.camera.scale;
    context.lineJoin = "bevel";
    context.beginPath();
    for (let sample = whole ? 0 : Math.max(0, index - TAIL_SAMPLES); sample <= index; sample++) {
      context.lineTo(xs[sample * cars + car], ys[sample * cars + car]);
    }
    context.stroke();
  }

  /**
   * In that order, and none over another.
   * @param {CanvasRenderingContext2D} context
   * @param {Field} field
   * @param {number[]} cars
   */
  #drawLabels(context, field, cars) {
    const { scale } = this.viewport.camera;
    const aside = Math.max(10, field.header.car_width_m * scale);
    context.scale(1 / scale, -1 / scale);
    Object.assign(context, { font: `600 ${font(10.5)}`, textAlign: "center" });
    /** @type {[number, number][]} */
    const taken = [];
    for (const car of cars) {
      const { generation, colour: fill } = field.champions[car];
      const [pose, text] = [this.#poses[car], plain(generation)];
      const width = 9 + 6.6 * text.length;
      // To the car's left, where it hides none of those ahead or behind.
      const x = pose.x * scale - Math.sin(pose.heading) * (aside + width / 2);
      const y = -pose.y * scale - Math.cos(pose.heading) * (aside + 8);
      if (taken.some(([u, v]) => Math.abs(x - u) < width + 12 && Math.abs(y - v) < 26)) continue;
      taken.push([x, y]);
      context.fillStyle = `${INK}d9`;
      context.beginPath();
      context.roundRect(x - width / 2, y - 8, width, 16, 4);
      context.fill();
      context.fillStyle = fill;
      context.fillText(text, x, y + 4);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Pose} pose
 * @param {number} scale
 * @param {string} fill
 */
function drawCross(context, { x, y }, scale, fill) {
  const cross = new Path2D("M-4-4 4 4M-4 4 4-4");
  context.save();
  context.transform(1 / scale, 0, 0, 1 / scale, x, y);
  Object.assign(context, { strokeStyle: colour("wall"), lineWidth: 4.5, lineCap: "round" });
  context.stroke(cross);
  Object.assign(context, { strokeStyle: fill, lineWidth: 2.25 });
  context.stroke(cross);
  context.restore();
}
