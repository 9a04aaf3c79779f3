// The racing line: keeping it planned for the car on the map, its colours and its legend.

import { call } from "../shell/api.js";
import { inWords } from "../shell/notices.js";
import { el, fill } from "../shell/dom.js";
import { fixed } from "../shell/numbers.js";
import { paint, Signal, watch } from "../shell/signal.js";
import { colour } from "../shell/theme.js";
import { analysisTag } from "../shell/widgets.js";
import { paceAgainst } from "./ideal.js";

/** @import { Shell } from "../shell/shell.js" */
/** @import { Pace } from "./ideal.js" */
/** @import { Road } from "./road.js" */
/** @import { RacingLine } from "./types.js" */
/** @import { Workspace } from "./workspace.js" */

// From slow to fast. Lightness rises all the way, and it avoids the driven path's green.
const RAMP = [
  [150, 60, 245],
  [240, 75, 140],
  [255, 150, 70],
  [255, 245, 215],
];
const BANDS = 32;
const WIDTH_PX = 3.5;

export class Racing {
  shown = new Signal(false);
  /** @type {Signal<RacingLine | "planning" | null>} belongs to the track and the car */
  line = new Signal(null);
  /** @type {Signal<Pace | null>} of the open recording */
  pace = new Signal(null);
  #wanted = "";

  /**
   * @param {Shell} shell
   * @param {Workspace} workspace
   */
  constructor({ notices }, { track, policy, recording }) {
    let hash = track.value?.hash;
    track.subscribe(() => {
      if (track.value?.hash !== hash) this.shown.value = false;
      hash = track.value?.hash;
    });
    this.shown.subscribe(() => {
      if (!this.shown.value) [this.#wanted, this.line.value] = ["", null];
    });
    // Once a frame, since opening a recording changes several of these in turn.
    paint([this.shown, policy, recording], async () => {
      const car = recording.value?.header.drive?.car ?? policy.value?.car;
      const { course, car_length_m } = recording.value?.header ?? {};
      const rival = {
        car,
        car_length_m: car ? null : car_length_m,
        reverse: Boolean(course?.reverse),
      };
      const wanted = JSON.stringify([hash, rival]);
      if (!this.shown.value || wanted === this.#wanted) return;
      [this.#wanted, this.line.value] = [wanted, "planning"];
      try {
        const asked = { track: track.value?.document, ...rival };
        const { header } = await call("race/racing-line", asked, {
          wanted: () => wanted === this.#wanted,
        });
        if (wanted === this.#wanted) this.line.value = header;
      } catch (error) {
        if (wanted !== this.#wanted) return;
        this.shown.value = false;
        notices.warn("No racing line", /** @type {Error} */ (error).message);
      }
    });
    watch([this.line, recording], () => {
      const line = this.answer;
      this.pace.value =
        recording.value && line?.available ? paceAgainst(recording.value, line) : null;
    });
  }

  get answer() {
    return this.line.value === "planning" ? null : this.line.value;
  }
}

/** The line on the map, in one path for each level and band of speed. */
export class SpeedTrail {
  /** @type {Path2D[][]} */
  #levels;

  /**
   * @param {RacingLine} line
   * @param {Road} road
   */
  constructor({ points, pieces, speed_mps, closed }, road) {
    const [slowest, fastest] = [Math.min(...speed_mps), Math.max(...speed_mps)];
    const [east, north] = road.track.origin;
    this.#levels = Array.from({ length: road.top + 1 }, () =>
      Array.from({ length: BANDS }, () => new Path2D()),
    );
    points.forEach(([x, y], i) => {
      const next = (i + 1) % points.length;
      if (next === 0 && !closed) return;
      const share = fastest > slowest ? (speed_mps[i] - slowest) / (fastest - slowest) : 1;
      const level = Math.max(road.level(pieces[i]), road.level(pieces[next]));
      const path = this.#levels[level][Math.round(share * (BANDS - 1))];
      path.moveTo(x - east, y - north);
      path.lineTo(points[next][0] - east, points[next][1] - north);
    });
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} level
   * @param {number} scale pixels to a metre
   */
  draw(context, level, scale) {
    context.save();
    context.strokeStyle = colour("wall");
    context.lineWidth = (WIDTH_PX + 1.5) / scale;
    for (const path of this.#levels[level]) context.stroke(path);
    context.lineCap = "round";
    context.lineWidth = WIDTH_PX / scale;
    this.#levels[level].forEach((path, band) => {
      context.strokeStyle = rampAt(band / (BANDS - 1));
      context.stroke(path);
    });
    context.restore();
  }
}

/** @param {number} share */
function rampAt(share) {
  const place = share * (RAMP.length - 1);
  const below = Math.min(Math.floor(place), RAMP.length - 2);
  const mixed = RAMP[below].map((from, i) => from + (RAMP[below + 1][i] - from) * (place - below));
  return `rgb(${mixed.join(" ")})`;
}

/** @param {string} className */
export function rampBar(className) {
  const bar = el("i", className);
  const stops = RAMP.map((stop) => `rgb(${stop.join(" ")})`);
  bar.style.background = `linear-gradient(90deg, ${stops.join(", ")})`;
  return bar;
}

/** @param {Racing} racing */
export function racingCaption(racing) {
  const element = el("div", { class: "caption", role: "group", "aria-label": "Ideal lap" });
  watch([racing.line, racing.pace], () => {
    const line = racing.line.value;
    if (!line) return fill(element);
    if (line === "planning") {
      return fill(element, el("span", "spinner"), "Planning the racing line…");
    }
    if (!line.available) {
      const refusal = `Racing line for ${line.car} unavailable: ${inWords(`${line.reason}`)}. Place: ${line.place}.`;
      return fill(element, el("p", {}, el("strong", "failed", refusal)));
    }
    const flying = line.closed ? `, ${fixed(line.flying_lap_s, 2)} s flying` : "";
    const laps = `${fixed(line.lap_s, 2)} s standing${flying}`;
    const room = fixed(Math.floor(line.body_clearance_m * 100) / 100, 2);
    const pace = racing.pace.value;
    fill(
      element,
      analysisTag(),
      el(
        "p",
        {},
        el("strong", {}, `Ideal lap for ${line.car}: ${laps}.`),
        ` A point mass on the fastest line, without boost; the body keeps ${room} m from the walls.`,
        pace && ` Time lost counts from a ${pace.standing ? "standing" : "flying"} start.`,
      ),
      el(
        "div",
        { class: "speed-legend", role: "group", "aria-label": "Speed on the racing line" },
        fixed(Math.min(...line.speed_mps), 1),
        rampBar("ramp"),
        `${fixed(Math.max(...line.speed_mps), 1)} m/s`,
      ),
    );
  });
  return element;
}
