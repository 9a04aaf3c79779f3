// The circuit from above.

import { clamp, lastAtMost } from "../shell/numbers.js";
import { paint, Signal, watch } from "../shell/signal.js";
import { colour, theme } from "../shell/theme.js";
import { boxAround, overlap, Viewport } from "../shell/viewport.js";
import { Car, drawBody } from "./car.js";
import { SpeedTrail } from "./racing.js";
import { Road } from "./road.js";
import { Scans } from "./scans.js";
import { drawGrid, drawStart, overview } from "./scenery.js";
import { Body } from "./traffic.js";
import { dot, Trail } from "./trail.js";

/** @import { Shell } from "../shell/shell.js" */
/** @import { Camera } from "../shell/viewport.js" */
/** @import { Comparison } from "./gap.js" */
/** @import { Pose } from "./car.js" */
/** @import { Racing } from "./racing.js" */
/** @import { Point, Route } from "./types.js" */
/** @import { Workspace } from "./workspace.js" */

const FOLLOW_LENGTHS = 13; // of the car, across the shorter side of the map
const CAR_LENGTHS_M = { least: 0.58, most: 4.7 };
const CIRCUIT_LENGTHS = 150; // of the car, across a path whose car and track are both unknown
const CLEAR_PX = { left: 170, right: 52, top: 50, bottom: 22 }; // left free for the controls

export class RaceMap {
  viewport = new Viewport("Map of the track");
  following = new Signal(false);
  showPath = new Signal(true);
  showRays = new Signal(true);
  /** @type {Road | null} */
  #road = null;
  /** @type {Car | null} */
  #car = null;
  /** @type {Car | null} */
  #ghost = null;
  /** @type {Body[]} */
  #traffic = [];
  /** @type {Trail | null} */
  #line = null;
  /** @type {SpeedTrail | null} */
  #racingLine = null;
  /** @type {Point[]} where planning stopped */
  #obstructions = [];
  /** @type {Camera | null} with which the back canvas was drawn, if it is still good */
  #drawn = null;
  #scans;

  /**
   * @param {Shell} shell
   * @param {Workspace} workspace
   * @param {Signal<Comparison | null>} comparison
   * @param {Racing} racing
   */
  constructor({ playhead, smoothing, notices }, workspace, comparison, racing) {
    const { track, recording, ghost, route } = workspace;
    const { viewport, following } = this;
    this.#scans = new Scans(notices);
    watch([track], () => {
      if (track.value?.hash !== this.#road?.track.hash) viewport.reset();
      this.#road = track.value && new Road(track.value);
    });
    const content = [track, recording, ghost, route, racing.line];
    paint(content, () => this.#rebuild(workspace, racing));
    const scenery = [...content, theme, viewport.size, this.showPath];
    watch(scenery, () => (this.#drawn = null));
    const moving = [playhead.time, smoothing, following, viewport.offset, this.showRays];
    paint([...scenery, ...moving, this.#scans.arrivals], () => {
      const time = playhead.time.value;
      this.#draw(time, comparison.value?.ghostTime(time) ?? time, smoothing.value);
    });
  }

  /**
   * @param {Workspace} workspace
   * @param {Racing} racing
   */
  #rebuild({ track, recording, ghost, route }, { answer: ideal }) {
    const race = recording.value;
    /** @type {Point} canvases are single precision, so they get coordinates near zero */
    const origin = track.value?.origin ?? (race ? [race.at("x_m", 0), race.at("y_m", 0)] : [0, 0]);
    this.viewport.origin = origin;
    this.#car = race && new Car(race, this.#road, origin);
    this.#ghost = ghost.value && new Car(ghost.value, this.#road, origin);
    this.#traffic = race?.header.drive?.bodies.map((name) => new Body(race, name, origin)) ?? [];
    const answer = route.value === "planning" ? null : route.value;
    this.#line = answer?.available && this.#road ? routeTrail(answer, this.#road) : null;
    this.#racingLine = ideal?.available && this.#road ? new SpeedTrail(ideal, this.#road) : null;
    this.#obstructions = [answer?.place_xy, ideal?.place_xy].flatMap((place) =>
      place ? [[place[0] - origin[0], place[1] - origin[1]]] : [],
    );
    this.#drawn = null;
  }

  /**
   * @param {number} time
   * @param {number} ghostTime
   * @param {boolean} smooth
   */
  #draw(time, ghostTime, smooth) {
    const { viewport } = this;
    const [car, ghost] = [this.#car, this.#ghost];
    const pose = car?.pose(time, smooth);
    viewport.aim(pose && this.following.value ? this.#follow(pose) : this.#overview());
    const { x, y, scale } = viewport.camera;
    if (this.#drawn?.x !== x || this.#drawn.y !== y || this.#drawn.scale !== scale) {
      this.#drawScenery(viewport.begin(viewport.back));
      this.#drawn = viewport.camera;
    }
    const context = viewport.begin(viewport.front);
    if (!car) return;
    const index = lastAtMost(car.recording.times, time);
    if (this.showRays.value) {
      this.#scans.draw(context, car.recording, index, viewport.origin, scale);
    }
    for (const body of this.#traffic) {
      this.#onLevel(context, body.pieces[index], 1, () => body.draw(context, time, smooth, scale));
    }
    if (ghost) this.#drawCar(context, ghost, ghostTime, smooth);
    this.#drawCar(context, car, time, smooth);
  }

  /** @param {Pose} pose */
  #follow({ x, y }) {
    const { width, height } = this.viewport.size.value;
    const [left, bottom, right, top] = this.#car?.path.box ?? [0, 0, 0, 0];
    const across = Math.max(right - left, top - bottom);
    const length =
      this.#car?.recording.header.car_length_m ??
      this.#road?.track.car_length_m ??
      clamp(across / CIRCUIT_LENGTHS, CAR_LENGTHS_M.least, CAR_LENGTHS_M.most);
    return { x, y, scale: Math.min(width, height) / (FOLLOW_LENGTHS * length) };
  }

  #overview() {
    const boxes = [this.#road?.box, this.#car?.path.box].filter((box) => box !== undefined);
    const [xs, ys] = [0, 1].map((axis) => boxes.flatMap((box) => [box[axis], box[axis + 2]]));
    return overview(this.viewport, boxes.length ? boxAround(xs, ys) : [0, 0, 400, 200], CLEAR_PX);
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawScenery(context) {
    const { box, camera } = this.viewport;
    const { scale } = camera;
    drawGrid(context, this.viewport);
    const width = scale < 1 ? 1.25 : 1.75;
    for (let level = 0; level <= (this.#road?.top ?? 0); level++) {
      this.#road?.draw(context, level, box, scale);
      this.#racingLine?.draw(context, level, scale);
      if (this.showPath.value) {
        if (this.#car)
          this.#ghost?.path.draw(context, level, box, scale, {
            colour: colour("ghost-path"),
            width: 1,
          });
        this.#car?.path.draw(context, level, box, scale, {
          colour: colour(this.#road ? "path" : "good"),
          width,
          dots: true,
        });
        this.#car?.scrapes?.draw(context, level, box, scale, { colour: colour("bad"), width: 4.5 });
      }
      this.#line?.draw(context, level, box, scale, {
        colour: colour("route"),
        width,
        dash: [6, 5],
      });
    }
    if (this.#road) drawStart(context, this.#road.track, scale);
    if (this.showPath.value) this.#drawContacts(context);
    for (const obstruction of this.#obstructions) {
      context.strokeStyle = colour("bad");
      context.lineWidth = 2 / scale;
      context.beginPath();
      context.arc(...obstruction, 14 / scale, 0, 2 * Math.PI);
      context.stroke();
    }
  }

  /**
   * At each sample by which the contact counter rose.
   * @param {CanvasRenderingContext2D} context
   */
  #drawContacts(context) {
    if (!this.#car) return;
    const { box, camera } = this.viewport;
    const { xs, ys } = this.#car.path;
    const marked = new Set();
    context.fillStyle = colour("bad");
    for (const sample of this.#car.touches) {
      const [x, y] = [xs[sample], ys[sample]];
      if (!overlap([x, y, x, y], box)) continue;
      const cell = `${Math.round((x * camera.scale) / 3)} ${Math.round((y * camera.scale) / 3)}`;
      if (!marked.has(cell)) dot(context, x, y, 3 / camera.scale);
      marked.add(cell);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Car} car
   * @param {number} time
   * @param {boolean} smooth
   */
  #drawCar(context, car, time, smooth) {
    const { scale } = this.viewport.camera;
    const index = lastAtMost(car.recording.times, time);
    const isGhost = car === this.#ghost;
    this.#onLevel(context, car.pieces[index], isGhost ? 0.8 : 1, () => {
      if (!isGhost && this.showRays.value) car.drawRays(context, index, scale);
      const fill = colour(isGhost ? "ghost" : "car");
      drawBody(context, car.pose(time, smooth), car.recording.header, scale, { fill });
    });
  }

  /**
   * What is under a bridge shows through it faintly.
   * @param {CanvasRenderingContext2D} context
   * @param {number} piece
   * @param {number} opacity
   * @param {() => void} draw
   */
  #onLevel(context, piece, opacity, draw) {
    const { box } = this.viewport;
    const above = this.#road?.decksAbove(piece, box);
    context.globalAlpha = opacity;
    if (!above) return draw();
    const elsewhere = new Path2D(above);
    elsewhere.rect(box[0], box[1], box[2] - box[0], box[3] - box[1]);
    for (const [area, share] of /** @type {const} */ ([
      [elsewhere, 1],
      [above, 0.45],
    ])) {
      context.save();
      context.clip(area, "evenodd");
      context.globalAlpha = opacity * share;
      draw();
      context.restore();
    }
  }
}

/**
 * @param {Route} route
 * @param {Road} road
 */
function routeTrail({ points, pieces, closed }, road) {
  const path = closed ? [...points, points[0]] : points;
  const [xs, ys] = [0, 1].map((axis) =>
    Float64Array.from(path, (p) => p[axis] - road.track.origin[axis]),
  );
  return new Trail(xs, ys, (segment) => road.level(pieces[segment]));
}
