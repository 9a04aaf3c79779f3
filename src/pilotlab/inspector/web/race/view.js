// Puts the race view into the shell.

import { byId, el } from "../shell/dom.js";
import { chooseFile } from "../shell/files.js";
import { found } from "../shell/library.js";
import { mountShell } from "../shell/shell.js";
import { Signal, watch } from "../shell/signal.js";
import { loadStyles } from "../shell/views.js";
import { blackBoxView } from "./blackbox.js";
import { POSITION, raceSheet } from "./channels.js";
import { compareView } from "./compare.js";
import { lapsOf, wholeOf } from "./excerpt.js";
import { compare } from "./gap.js";
import { lapsView } from "./laps.js";
import { learningCurve } from "./learning.js";
import { RaceMap } from "./map.js";
import { caption, headsUp, mapControls } from "./overlays.js";
import { Racing, racingCaption } from "./racing.js";
import { ghostControl, recordControls } from "./toolbar.js";
import { welcome } from "./welcome.js";
import { Workspace } from "./workspace.js";

/** @import { Source } from "../shell/files.js" */
/** @import { Entry } from "../shell/library.js" */
/** @import { Comparison } from "./gap.js" */
/** @import { Race } from "./types.js" */

/** @param {Source | undefined} first */
export async function mount(first) {
  await loadStyles("race/race.css");
  const shell = mountShell();
  const workspace = new Workspace(shell);
  const { recording, ghost, track } = workspace;
  const { panel, charts } = shell;
  shell.open = (source) => workspace.open(source);
  shell.reopen = (source) =>
    "kind" in source && source.kind === "training"
      ? workspace.openTraining(source)
      : workspace.open(source, true);
  shell.close = () => workspace.close();

  /** @type {Signal<Comparison | null>} */
  const comparison = new Signal(null);
  watch([recording, ghost], () => {
    comparison.value = recording.value && ghost.value && compare(recording.value, ghost.value);
  });
  const racing = new Racing(shell, workspace);
  watch([recording, ghost, racing.pace], () => {
    charts.sheet.value =
      recording.value && raceSheet(recording.value, comparison.value, racing.pace.value);
  });
  ghost.subscribe(() => {
    charts.axisLabel.value = ghost.value ? POSITION : "Time";
    if (ghost.value && panel.current.value !== "Laps") panel.current.value = "Compare";
  });
  /** @type {Race | null} */
  let listed = null;
  recording.subscribe(() => {
    const [before, whole] = [listed, recording.value && wholeOf(recording.value)];
    listed = whole;
    const isLog = whole && !whole.header.drive && lapsOf(whole).length > 0;
    if (isLog && whole !== before && !ghost.value) panel.current.value = "Laps";
  });

  const map = new RaceMap(shell, workspace, comparison, racing);
  const layers = [
    mapControls(shell, workspace, map, racing),
    headsUp(shell, workspace, comparison, racing),
    welcome(workspace),
  ];
  const circuit = el(
    "div",
    "circuit",
    el("div", "map", map.viewport.element, ...layers),
    racingCaption(racing),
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
  panel.add("Laps", [recording, ghost, racing.shown], () =>
    lapsView(workspace, comparison.value, racing),
  );

  pickGiven(workspace);
  if (first && "kind" in first && first.kind === "training") workspace.openTraining(first);
  else if (first) workspace.open(first);
  return shell;
}

/**
 * Select the track and the policy that the command line named, if it named one of each at most.
 * @param {Workspace} workspace
 */
function pickGiven(workspace) {
  /** @param {Entry["kind"]} kind */
  const given = (kind) => found(kind).filter((entry) => entry.given);
  const [tracks, policies] = [given("track"), given("policy")];
  if (tracks.length === 1) workspace.pickTrack(tracks[0].key);
  if (policies.length === 1) workspace.pickPolicy(policies[0].key);
}
