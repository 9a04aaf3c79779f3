// The controls and readouts that lie over the map, and the caption below it.

import { el, fill } from "../shell/dom.js";
import { inWords } from "../shell/notices.js";
import { fixed, plain } from "../shell/numbers.js";
import { swatch } from "../shell/plot.js";
import { Readouts } from "../shell/readouts.js";
import { paint, watch } from "../shell/signal.js";
import { analysisTag, button, toggle } from "../shell/widgets.js";
import { distanceToLine, speedColumn } from "./analysis.js";
import { gapText } from "./channels.js";
import { rampBar } from "./racing.js";
import { cameraControls } from "./scenery.js";

/** @import { Shell } from "../shell/shell.js" */
/** @import { Signal } from "../shell/signal.js" */
/** @import { Comparison } from "./gap.js" */
/** @import { RaceMap } from "./map.js" */
/** @import { Racing } from "./racing.js" */
/** @import { Route } from "./types.js" */
/** @import { Workspace } from "./workspace.js" */

const GUIDE =
  "A geometric guide: it may miss a route that exists, is not the fastest line, " +
  "and knows nothing of the car’s body or dynamics.";

/**
 * @param {Shell} shell
 * @param {Workspace} workspace
 * @param {RaceMap} map
 * @param {Racing} racing
 */
export function mapControls({ keys }, workspace, map, racing) {
  const { viewport, following, showPath, showRays } = map;
  const { track, recording, route } = workspace;
  const switchRoute = () =>
    route.value ? workspace.clearRoute() : track.value && workspace.suggestRoute();
  const suggest = button("toggle dashed", switchRoute, swatch("route"), "Suggested route");
  suggest.title = `${GUIDE} (L)`;
  const path = toggle(showPath, "The recorded positions (P)", swatch("path"), "Driven path");
  const sensed = el("span");
  const rays = toggle(
    showRays,
    "What the car sensed, from where it was then (R)",
    swatch("ray"),
    sensed,
  );
  const about = "The fastest line, coloured by its ideal speed (I)";
  const ideal = toggle(racing.shown, about, rampBar("swatch"), "Racing line");
  const controls = el(
    "div",
    "map-controls",
    el("div", "layers", path, rays, suggest, ideal),
    ...cameraControls(keys, viewport, following),
  );
  watch([track, recording, route], () => {
    controls.hidden = !track.value && !recording.value;
    path.disabled = !recording.value;
    rays.disabled = !recording.value?.firstOf("sensor_x_m", "scan_index");
    fill(sensed, recording.value?.header.logged ? "Scan" : "Rays");
    suggest.disabled = ideal.disabled = !track.value;
    suggest.ariaPressed = String(route.value !== null);
  });
  keys.bind("Driven path, rays, suggested line", {
    P: () => path.click(),
    R: () => rays.click(),
    L: switchRoute,
  });
  keys.bind("Racing line", { I: () => ideal.click() });
  return controls;
}

/**
 * @param {Shell} shell
 * @param {Workspace} workspace
 * @param {Signal<Comparison | null>} comparison
 * @param {Racing} racing
 */
export function headsUp({ playhead }, { track, recording, route }, comparison, { pace }) {
  const display = el("div", "heads-up");
  /** @type {Readouts | null} */
  let readouts = null;
  const sources = [recording, route, comparison, pace];
  paint(sources, () => {
    const [race, road, line, gaps] = [
      recording.value,
      track.value,
      route.value,
      comparison.value?.gaps,
    ];
    readouts = race && new Readouts(race);
    if (!race || !readouts) return fill(display);
    const speed = speedColumn(race);
    const lost = pace.value?.lost;
    const hasLine = road && line !== "planning" && line?.available;
    fill(
      display,
      gauge("Speed", readouts.field(speed, 1, "m/s"), speed !== "speed_mps"),
      gaps &&
        gauge(
          "Gap to ghost",
          readouts.text((index) => gapText(gaps[index]), "s"),
          true,
        ),
      lost &&
        gauge(
          "Time lost",
          readouts.text((index) => gapText(lost[index]), "s"),
          true,
        ),
      hasLine &&
        gauge(
          "To the line",
          readouts.text((index) => fixed(distanceToLine(line, road, race, index), 2), "m"),
          true,
        ),
    );
  });
  paint([...sources, playhead.index], () => readouts?.update(playhead.index.value));
  return display;
}

/**
 * @param {string} name
 * @param {HTMLElement} value
 * @param {boolean} analysis
 */
function gauge(name, value, analysis) {
  const label = el("small", {}, name, analysis && analysisTag());
  return el("div", { role: "group", "aria-label": name }, label, value);
}

/** @param {Workspace} workspace */
export function caption(workspace) {
  const { track, policy, recording, route } = workspace;
  const element = el("div", { class: "caption", role: "note" });
  watch([track, policy, recording, route], () => {
    const line = route.value;
    if (line === "planning") fill(element, el("span", "spinner"), "Planning the suggested route…");
    else if (line) fill(element, routeText(line), marginInput(workspace, line));
    else fill(element, hint(workspace));
  });
  return element;
}

/** @param {Workspace} workspace */
function hint({ track, policy, recording }) {
  if (!track.value) {
    if (recording.value?.header.game) {
      return "This replay’s .track file was not found. Open it, or drop it on this page.";
    }
    return recording.value && "This recording holds no track. Pick one to see the road under it.";
  }
  if (recording.value) return null;
  return `${policy.value ? "Press" : "Pick a policy and press"} Record, or open a recording of this track.`;
}

/** @param {Route} route */
function routeText({ available, length_m, clearance_m, reason, place }) {
  const facts = available
    ? el(
        "strong",
        {},
        `Suggested route: ${plain(Math.round(length_m))} m, certified ${fixed(Math.floor(clearance_m * 100) / 100, 2)} m clear of the walls.`,
      )
    : el(
        "strong",
        "failed",
        `Suggested route unavailable: ${inWords(`${reason}`)}. Place: ${place}.`,
      );
  return el("p", {}, facts, " ", GUIDE);
}

/**
 * @param {Workspace} workspace
 * @param {Route} route
 */
function marginInput(workspace, { margin_m }) {
  const input = el("input", {
    type: "number",
    min: 0.001,
    step: "any",
    required: "",
    value: margin_m,
  });
  input.addEventListener(
    "change",
    () => input.reportValidity() && workspace.suggestRoute(input.valueAsNumber),
  );
  return el("label", {}, "Margin", input, "m");
}
