// Puts the race view into the shell.

import { byId, el } from "../shell/dom.js";
import { chooseFile } from "../shell/files.js";
import { found, refreshLibrary } from "../shell/library.js";
import { Signal, watch } from "../shell/signal.js";
import { compare } from "./analysis.js";
import { blackBoxView } from "./blackbox.js";
import { POSITION, raceSheet } from "./channels.js";
import { compareView } from "./compare.js";
import { learningCurve } from "./learning.js";
import { RaceMap } from "./map.js";
import { caption, headsUp, mapControls } from "./overlays.js";
import { ghostControl, recordControls } from "./toolbar.js";
import { welcome } from "./welcome.js";
import { Workspace } from "./workspace.js";

/** @import { Entry } from "../shell/library.js" */
/** @import { Shell } from "../shell/shell.js" */
/** @import { Comparison } from "./analysis.js" */

/** @param {Shell} shell */
export async function mountRace(shell) {
  const workspace = new Workspace(shell);
  const { recording, ghost, track } = workspace;
  const { panel, charts } = shell;
  shell.open = (source) => workspace.open(source);

  /** @type {Signal<Comparison | null>} */
  const comparison = new Signal(null);
  watch([recording, ghost], () => {
    comparison.value = recording.value && ghost.value && compare(recording.value, ghost.value);
    charts.sheet.value =
      recording.value && raceSheet(recording.value, ghost.value, comparison.value);
  });
  ghost.subscribe(() => {
    charts.axisLabel.value = ghost.value ? POSITION : "Time";
    if (ghost.value) panel.current.value = "Compare";
  });

  const map = new RaceMap(shell, workspace, comparison);
  const layers = [
    mapControls(shell, workspace, map),
    headsUp(shell, workspace, comparison),
    welcome(workspace),
  ];
  const circuit = el(
    "div",
    "circuit",
    el("div", "map", map.viewport.element, ...layers),
    caption(workspace),
  );
  byId("stage").prepend(circuit, learningCurve(workspace.training));
  byId("world-controls").append(...recordControls(workspace));
  byId("file-controls").firstChild?.after(ghostControl(workspace));
  shell.keys.bind("Add a ghost", {
    G: () => track.value && chooseFile((file) => workspace.openGhost(file)),
  });
  panel.add("Black box", [recording], () => blackBoxView(recording.value));
  shell.addCommonTabs();
  panel.add("Compare", [recording, ghost], () => compareView(workspace, comparison.value));

  await shell.notices.run("Loading", "The inspector cannot start", refreshLibrary);
  openGiven(workspace);
}

/**
 * Start on what the command line named, or on the only run in its folders.
 * @param {Workspace} workspace
 */
function openGiven(workspace) {
  /** @param {Entry["kind"]} kind */
  const given = (kind) => found(kind).filter((entry) => entry.given);
  /** @param {Entry[]} entries */
  const only = (entries) => (entries.length === 1 ? entries[0] : undefined);
  const [track, policy] = [only(given("track")), only(given("policy"))];
  if (track) workspace.pickTrack(track.key);
  if (policy) workspace.pickPolicy(policy.key);
  const implied =
    track || policy ? undefined : (only(found("training")) ?? only(found("recording")));
  const run = given("recording")[0] ?? given("training")[0] ?? implied;
  if (run?.kind === "training") workspace.openTraining(run);
  else if (run) workspace.open(run);
}
