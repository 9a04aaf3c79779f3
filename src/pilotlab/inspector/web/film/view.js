// Puts the film view into the shell.

import { call } from "../shell/api.js";
import { columnTrace } from "../shell/charts.js";
import { byId, el } from "../shell/dom.js";
import { fieldsView } from "../shell/fields.js";
import { chooseFile, readRecording, sourceItems } from "../shell/files.js";
import { icon } from "../shell/icons.js";
import { found } from "../shell/library.js";
import { emptyView } from "../shell/panel.js";
import { provenanceView, verifications } from "../shell/provenance.js";
import { mountShell } from "../shell/shell.js";
import { paint, watch } from "../shell/signal.js";
import { loadStyles } from "../shell/views.js";
import { button, splitButton } from "../shell/widgets.js";
import { bandsView } from "./bands.js";
import { caption, fillControls, layerControls } from "./controls.js";
import { Screen } from "./screen.js";
import { Showing } from "./showing.js";
import { summaryView } from "./summary.js";

/** @import { Sheet } from "../shell/charts.js" */
/** @import { Source } from "../shell/files.js" */
/** @import { View } from "../shell/panel.js" */
/** @import { Shell } from "../shell/shell.js" */
/** @import { Film } from "./types.js" */

/** @param {Source} source */
export async function mount(source) {
  await loadStyles("film/film.css");
  const shell = mountShell({ step: "frame" });
  const { recording, notices, keys, charts } = shell;
  const showing = new Showing(shell);
  const { first, second } = showing;
  shell.open = (source) =>
    notices.run("Opening", "Recording refused", async () => {
      recording.value = await readFilm(source);
      playIfFootage(shell, showing);
    });

  const left = new Screen(showing, 0);
  const right = new Screen(showing, 1, left.viewport.offset);
  recording.subscribe(() => left.viewport.reset());
  const cinema = el(
    "div",
    "cinema",
    layerControls(showing, keys),
    el("div", "screens", left.element, right.element),
    fillControls(showing, keys),
    caption(showing),
  );
  const title = el("h2", "clip");
  watch([first, second], () => {
    cinema.hidden = !first.value;
    title.textContent = title.title = first.value?.header.title ?? "";
    charts.sheet.value = first.value && sheet(first.value, second.value, showing.times);
  });
  byId("stage").prepend(cinema);
  byId("world-controls").append(title);
  byId("file-controls").firstChild?.after(secondControl(shell, showing));
  keys.describe("Select a band", "Click");
  keys.bind("Select none", { Escape: () => (showing.selectedY.value = null) });
  addTabs(shell, showing);
  const [named, other] = found("recording").filter(({ given, view }) => given && view === "film");
  shell.open(source);
  if (source === named && other) compareWith(shell, showing, other);
  return shell;
}

/**
 * @param {Source} source
 * @param {{stay?: boolean}} [options]
 * @returns {Promise<Film>}
 */
async function readFilm(source, options) {
  const recording = await readRecording(source, {}, options);
  return Object.assign(recording, { reel: await call("film/reel", {}, { file: recording.file }) });
}

/**
 * A film that no scheduler touched is there to be watched.
 * @param {Shell} shell
 * @param {Showing} showing
 */
function playIfFootage({ playhead }, { films }) {
  const [{ schedule, film }, frames] = [films[0].header, films[0].times];
  playhead.loops = films.length === 1 && schedule.mode === "off" && frames.length >= film.fps;
  if (playhead.loops && !matchMedia("(prefers-reduced-motion: reduce)").matches) playhead.toggle();
}

/**
 * @param {Shell} shell
 * @param {Showing} showing
 * @param {Source} source
 */
function compareWith({ notices, playhead }, { second }, source) {
  notices.run("Opening", "Recording refused", async () => {
    second.value = await readFilm(source, { stay: true });
    playhead.loops = false;
    playhead.pause();
  });
}

/**
 * @param {Shell} shell
 * @param {Showing} showing
 */
function secondControl(shell, showing) {
  const [{ keys }, { first }] = [shell, showing];
  /** @param {Source} source */
  const open = (source) => compareWith(shell, showing, source);
  const main = button("", () => chooseFile(open), icon("plus"), el("span", "label", "Compare"));
  main.title = "Show a second film beside this one (C)";
  keys.bind("Compare with a second film", { C: () => main.click() });
  const control = splitButton(main, "Films to compare", () => sourceItems(open, "film"));
  watch([first], () => (control.disabled = !first.value));
  return control;
}

/**
 * @param {Shell} shell
 * @param {Showing} showing
 */
function addTabs({ panel, charts, playhead }, showing) {
  const { first, second, step, selectedY } = showing;
  /** @type {View | null} */
  let inFront = null;
  /** @param {(film: Film) => View} build */
  const orEmpty = (build) => () =>
    (inFront = first.value ? build(first.value) : emptyView("No recording is open."));
  panel.add(
    "Frame",
    [first, second],
    orEmpty(() => summaryView(showing)),
  );
  panel.add(
    "Bands",
    [first, second],
    orEmpty(() => bandsView(showing)),
  );
  panel.add(
    "All fields",
    [first],
    orEmpty((film) => fieldsView(film, charts)),
  );
  panel.add("Run", [first, verifications], orEmpty(provenanceView));
  paint([step, selectedY], () => inFront?.update?.(playhead.index.value));
  selectedY.subscribe(() => {
    if (selectedY.value === null) return;
    panel.current.value = "Bands";
    byId("panel").querySelector(".page")?.scrollTo(0, 0);
  });
}

/**
 * @param {Film} recording
 * @param {Film | null} ghost
 * @param {Float64Array} times
 * @returns {Sheet | null}
 */
function sheet(recording, ghost, times) {
  const { header } = recording;
  if (times.length < 2) return null;
  const both = { recording, ghost };
  // The films are compared frame by frame, whatever their rates.
  const ghostTimes = ghost?.times.map((_, frame) => frame / header.film.fps);
  const strips = [
    { title: "Share in the first three", traces: columnTrace(both, "execTop3Share", "accent", 3) },
    { title: "Step of half the hits", traces: columnTrace(both, "avgHit50Ordinal", "accent", 2) },
  ];
  const axes = [{ label: "Time", unit: "s", values: times, ghost: ghostTimes }];
  return { ...both, axes, strips: ghost || header.schedule.mode !== "off" ? strips : [] };
}
