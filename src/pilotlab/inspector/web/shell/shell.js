// The parts of the page that know no world. A world fills the stage, and says what to chart.

import { Charts } from "./charts.js";
import { byId } from "./dom.js";
import { eventsView } from "./events.js";
import { fieldsView } from "./fields.js";
import { backControl, chooseFile, downloadControl, openControl } from "./files.js";
import { Keys } from "./keys.js";
import { refreshLibrary } from "./library.js";
import { Notices } from "./notices.js";
import { emptyView, Panel } from "./panel.js";
import { Playhead } from "./playhead.js";
import { provenanceView, recordingHeading, verifications } from "./provenance.js";
import { Signal } from "./signal.js";
import { switchTheme } from "./theme.js";
import { transport } from "./transport.js";
import { iconButton } from "./widgets.js";

/** @import { Source } from "./files.js" */
/** @import { View } from "./panel.js" */
/** @import { Recording } from "./recording.js" */

export class Shell {
  /** @type {Signal<Recording<any> | null>} */
  recording = new Signal(null);
  smoothing = new Signal(false);
  playhead = new Playhead();
  keys = new Keys();
  notices = new Notices(byId("notices"));
  /** @type {Charts} */
  charts = new Charts(
    byId("charts"),
    this.playhead,
    () => (this.panel.current.value = "All fields"),
  );
  panel = new Panel(byId("panel"), this.playhead.index, [this.charts.pinned]);
  /** @type {(source: Source) => unknown} set by the world, which knows what a file must match */
  open = () => {};
  /** @type {(source: Source) => unknown} for Back and Forward: it was open here before */
  reopen = (source) => this.open(source);
  /** @type {(() => unknown) | undefined} where the view has a start page to go back to */
  close;

  /** Ask for a file from disk, and open it. */
  choose() {
    chooseFile((file) => this.open(file));
  }

  /** The tabs that every recording has. A world adds its own before and after them. */
  addCommonTabs() {
    const { recording, panel, charts, playhead } = this;
    /** @param {(recording: Recording) => View} build */
    const orEmpty = (build) => () =>
      recording.value ? build(recording.value) : emptyView("No recording is open.");
    panel.add(
      "All fields",
      [recording],
      orEmpty((shown) => fieldsView(shown, charts)),
    );
    panel.add(
      "Events",
      [recording],
      orEmpty((shown) => eventsView(shown, playhead)),
    );
    panel.add("Run", [recording, verifications], orEmpty(provenanceView));
  }
}

/**
 * @param {object} [options]
 * @param {boolean} [options.files] false for a view of no file: nothing to save, verify or chart
 * @param {"frame"} [options.step] as in its recordings' headers
 */
export function mountShell({ files = true, step } = {}) {
  const shell = new Shell();
  const { recording, playhead, keys, notices } = shell;
  recording.subscribe(() => playhead.load(recording.value?.times));
  byId("transport").append(transport(shell, step));
  byId("file-controls").append(openControl(shell));
  if (files) {
    byId("world-controls").before(backControl(shell));
    byId("file-controls").append(downloadControl(shell));
    byId("panel").prepend(recordingHeading(shell));
    bindChartAndTabKeys(shell);
  }
  byId("page-controls").append(
    iconButton("theme", "Switch theme", switchTheme, "T"),
    iconButton("keys", "Keyboard and mouse", () => keys.showHelp(), "?"),
  );
  keys.bind("Dark or light", { T: switchTheme });
  keys.bind("This list", { "?": () => keys.showHelp() });
  keys.describe("Zoom the map or the charts", "Wheel");
  keys.describe("Undo that zoom", "Double click");
  addEventListener("keydown", (event) => event.key === "Escape" && notices.dismiss());
  // Files may have appeared meanwhile. If the server has gone, the next real call says so.
  addEventListener("focus", () => refreshLibrary().catch(() => {}));
  return shell;
}

/** @param {Shell} shell */
function bindChartAndTabKeys({ keys, panel, playhead }) {
  keys.bind(
    "Panel tabs",
    Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [n, () => panel.select(n - 1)])),
  );
  keys.bind("Zoom the charts in or out", {
    Z: () => playhead.zoom(2),
    X: () => playhead.zoom(0.5),
  });
  keys.describe("Zoom the charts to a range", "Shift drag");
}
