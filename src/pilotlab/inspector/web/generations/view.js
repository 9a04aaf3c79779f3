// The race of a training folder's generations, which follows the run as it goes.

import { learningCurve } from "../race/learning.js";
import { cameraControls } from "../race/scenery.js";
import { call } from "../shell/api.js";
import { byId, el, fill } from "../shell/dom.js";
import { readRecording } from "../shell/files.js";
import { icon } from "../shell/icons.js";
import { inFolder, library, refreshLibrary } from "../shell/library.js";
import { counted, plain } from "../shell/numbers.js";
import { mountShell } from "../shell/shell.js";
import { Signal, watch } from "../shell/signal.js";
import { loadStyles, showView } from "../shell/views.js";
import { button, tag, toggle } from "../shell/widgets.js";
import { Follower } from "./follow.js";
import { FieldMap } from "./map.js";
import { standingsView } from "./standings.js";

/** @import { Training } from "../race/types.js" */
/** @import { Entry } from "../shell/library.js" */
/** @import { Shell } from "../shell/shell.js" */
/** @import { Field } from "./field.js" */

const SPEED = 4;
const FRESH =
  "Each champion was driven again just now from the standing start, blind to the others. " +
  "A cross is a car that touched a wall, stalled or turned back.";
/** @type {Record<string, [text: string, kind: string, title: string]>} */
const STATES = {
  training: ["Training", "accent live", "New champions join the race as the run saves them"],
  ended: ["Run ended", "good", "The run has written its results"],
  quiet: ["No news", "warning", "The run has saved nothing lately; it may have been killed"],
};

/** @param {Entry} folder */
export async function mount(folder) {
  await Promise.all(["race/race.css", "generations/generations.css"].map(loadStyles));
  const shell = mountShell({ files: false });
  shell.open = (source) =>
    shell.notices.run("Opening", "Recording refused", () => readRecording(source, {}));
  document.title = `${folder.label} · pilotlab`;

  const follower = new Follower(folder);
  const { field } = follower;
  /** @type {Signal<number | null>} a generation */
  const chosen = new Signal(null);
  /** @type {Signal<Training | null>} */
  const training = new Signal(null);
  field.subscribe(() => {
    carryOn(shell, field.value);
    training.value = field.value?.header ?? null;
  });
  shell.playhead.loops = true;
  shell.playhead.speed.value = SPEED;

  const map = new FieldMap(shell, field, chosen);
  const controls = mapControls(shell, map);
  const stage = el("div", "map", map.viewport.element, controls, colourKey(field));
  byId("stage").prepend(el("div", "circuit", stage, caption(follower)), learningCurve(training));
  byId("world-controls").append(...runControls(shell, folder, follower, chosen));
  shell.panel.add("Standings", [field, chosen], () => standingsView(field.value, chosen));
  shell.notices.run("Driving the champions (the first time, it compiles)", "No race", () =>
    follower.follow(),
  );
  return shell;
}

/**
 * A new field takes over at the same moment of the race. The first one starts it.
 * @param {Shell} shell
 * @param {Field | null} field
 */
function carryOn({ playhead, recording }, field) {
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const [time, playing] = [playhead.time.value, playhead.last ? playhead.playing.value : !still];
  recording.value = field?.champions.length ? field : null;
  playhead.seekNear(time);
  if (playing) playhead.toggle();
}

/**
 * A fresh drive, unless the folder holds that very recording.
 * @param {Shell} shell
 * @param {Entry} folder
 * @param {number | null} generation without one, the best so far
 */
function openBlackBox({ notices }, folder, generation) {
  notices.run("Recording the lap", "No black box", async () => {
    const { header, blob } = await call("race/champion", { key: folder.key, generation });
    if (header.file) return showView("race", new File([blob(header.file)], header.name));
    await refreshLibrary();
    return showView("race", inFolder(folder, "recording", "best.mcap"));
  });
}

/**
 * @param {Shell} shell
 * @param {Entry} folder
 * @param {Follower} follower
 * @param {Signal<number | null>} chosen
 */
function runControls(shell, folder, { field, state, fault }, chosen) {
  const open = button("primary", () => openBlackBox(shell, folder, chosen.value));
  shell.keys.bind("The black box of the chosen car, or the best", { B: () => open.click() });
  watch([chosen], () => {
    const whose = chosen.value ? `Generation ${plain(chosen.value)}’s` : "Best lap’s";
    fill(open, icon("chart"), `${whose} black box`);
  });
  const flight = () => inFolder(folder, "recording", "autopilot.mcap"); // the demo's
  const shooter = button("", () => showView("shmup", flight()), icon("play"), "Shooter autopilot");
  shooter.title = "Watch the autopilot fly a level of the shooter";
  const film = () => inFolder(folder, "recording", "lap-film.mcap"); // the demo's too
  const cinema = button("", () => showView("film", film()), icon("play"), "Film of the lap");
  cinema.title = "Watch the start of the best lap from behind, through hot air";
  const standing = el("p", { class: "standing", role: "status" });
  watch([field, state, fault, library], () => {
    shooter.hidden = !flight();
    cinema.hidden = !film();
    open.disabled = !field.value?.champions.length;
    open.title = open.disabled
      ? "There is no champion yet"
      : "Choose a car to open its lap instead (B)";
    const latest = field.value?.header.generations.at(-1);
    const badge = fault.value
      ? tag("Not following", "bad", fault.value)
      : state.value && tag(...STATES[state.value]);
    const lap = latest?.best_lap_s
      ? `best lap ${latest.best_lap_s.toFixed(3)} s`
      : "no clean lap yet";
    fill(
      standing,
      badge,
      latest && el("span", "clip", `generation ${plain(latest.generation)} · ${lap}`),
    );
  });
  return [
    el("h2", { class: "clip", title: folder.label }, folder.label),
    standing,
    shooter,
    cinema,
    open,
  ];
}

/**
 * @param {Shell} shell
 * @param {FieldMap} map
 */
function mapControls({ keys }, { viewport, following, showPaths, showLabels }) {
  const paths = toggle(showPaths, "Every line driven so far (P)", el("i", "switch"), "Paths");
  const labels = toggle(showLabels, "Generation numbers (L)", el("i", "switch"), "Labels");
  keys.bind("Paths, labels", { P: () => paths.click(), L: () => labels.click() });
  keys.describe("Choose a car to trace and follow", "Click");
  const layers = el("div", "layers", paths, labels);
  return el("div", "map-controls", layers, ...cameraControls(keys, viewport, following));
}

/** @param {Signal<Field | null>} field */
function colourKey(field) {
  const key = el("div", { class: "ages", role: "group", "aria-label": "Colours by generation" });
  watch([field], () => {
    const champions = field.value?.champions ?? [];
    const ends = [champions[0], champions.at(-1)].map((one) => plain(one?.generation ?? 0));
    const ramp = el("i");
    ramp.style.background = `linear-gradient(90deg, ${[champions[0], ...champions].map((one) => one?.colour)})`;
    key.hidden = !champions.length;
    fill(key, `Generation ${ends[0]}`, ramp, ends[1]);
  });
  return key;
}

/** @param {Follower} follower */
function caption({ field, fault }) {
  const element = el("div", { class: "caption", role: "note" });
  watch([field, fault], () => {
    const count = field.value?.champions.length;
    const lead = `Fresh drives of ${counted(count ?? 0, "champion")}, not replays of training.`;
    const waiting = field.value && "Waiting for the first champion.";
    const trouble = fault.value && el("strong", "failed", fault.value);
    const news = count ? [el("strong", {}, lead), " ", trouble || FRESH] : [trouble || waiting];
    fill(element, el("p", {}, ...news));
  });
  return element;
}
