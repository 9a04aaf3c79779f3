// Puts the shmup view into the shell.

import { columnTrace } from "../shell/charts.js";
import { byId, el, fill } from "../shell/dom.js";
import { readRecording } from "../shell/files.js";
import { mountShell } from "../shell/shell.js";
import { paint, watch } from "../shell/signal.js";
import { loadStyles } from "../shell/views.js";
import { button, pathText, segmented, toggle } from "../shell/widgets.js";
import { culpritList } from "./culprits.js";
import { decisionView } from "./decision.js";
import { Field } from "./field.js";
import { caption, gauges, layerControls, legend } from "./overlays.js";
import { gamePicture } from "./picture.js";
import { Replay } from "./replay.js";

/** @import { Sheet } from "../shell/charts.js" */
/** @import { Source } from "../shell/files.js" */
/** @import { Shell } from "../shell/shell.js" */
/** @import { Run } from "./types.js" */

/** @param {Source} first */
export async function mount(first) {
  await Promise.all(["shmup/shmup.css", "shmup/picture.css"].map(loadStyles));
  const shell = mountShell({ step: "frame" });
  const { recording, notices, keys, panel, charts } = shell;
  const replay = new Replay(shell);
  shell.open = (source) =>
    notices.run("Opening", "Recording refused", async () => {
      recording.value = await readRecording(source, {});
    });
  recording.subscribe(() => (charts.sheet.value = replay.run.value && sheet(replay.run.value)));

  const field = new Field(replay);
  const arcade = el(
    "div",
    "arcade",
    layerControls(replay, keys),
    el(
      "div",
      "cabinet",
      el("aside", {}, gauges(replay), culpritList(replay), legend(replay)),
      gamePicture(replay),
      field.place,
    ),
    caption(replay),
  );
  watch([recording], () => (arcade.hidden = !recording.value));
  watch(replay.sources, () => (arcade.ariaBusy = String(replay.waiting)));
  byId("stage").prepend(arcade);
  byId("world-controls").append(...analysisControls(shell, replay));
  keys.bind("Select nothing", { Escape: () => (replay.selected.value = null) });
  keys.describe("Select an object", "Click");

  const decision = decisionView(replay);
  panel.add("Decision", [], () => ({ nodes: decision.nodes }));
  paint([...replay.sources, panel.current, shell.playhead.playing], () => {
    if (panel.current.value === "Decision") decision.update?.(replay.index);
  });
  replay.selected.subscribe(() => {
    if (replay.selected.value !== null && !replay.culprits.chosen) panel.select(0);
  });
  shell.addCommonTabs();
  shell.open(first);
  return shell;
}

/**
 * @param {Shell} shell
 * @param {Replay} replay
 */
function analysisControls({ keys, playhead }, replay) {
  const { run, mode, planning } = replay;
  const title = el("h2");
  watch([run], () => {
    const header = run.value?.header;
    fill(
      title,
      header && el("small", {}, `${header.pilot} pilot · `),
      header && pathText(header.title),
    );
  });
  const planner = toggle(
    planning,
    "Plan each frame again, for the analysis (A)",
    el("i", "switch"),
    "Planner",
  );
  const modes = segmented("Analysis mode", mode, [
    [null, "Recorded"],
    [true, "Optimized"],
    [false, "Reference"],
  ]);
  modes.title = "The prediction mode of the analysis";
  const rewind = button("", () => playhead.stopAt(0), "Rewind");
  rewind.title = "Go to the first frame (Home)";
  const reset = button("", () => replay.reset(), "Reset");
  reset.title = "Rewind, clear the selection and the zoom, and analyse afresh (R)";
  keys.bind("Planner on or off", { A: () => planner.click() });
  keys.bind("Reset", { R: () => replay.reset() });
  return [title, planner, modes, rewind, reset];
}

/**
 * @param {Run} recording
 * @returns {Sheet}
 */
function sheet(recording) {
  const both = { recording, ghost: null };
  return {
    ...both,
    axes: [{ label: "Time", unit: "s", values: recording.times }],
    strips: [
      { title: "Shield", traces: columnTrace(both, "shield", "good", 0) },
      { title: "Clearance", unit: "px", traces: columnTrace(both, "clearance_px", "accent", 1) },
      {
        title: "Decision time",
        unit: "ms",
        traces: columnTrace(both, "decision_ms", "warning", 3),
      },
    ],
  };
}
