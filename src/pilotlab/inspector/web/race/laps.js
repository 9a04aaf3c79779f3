// The tab that lists a recording's laps, shows one, and sets it against another.

import { el } from "../shell/dom.js";
import { fixed, plain, signed } from "../shell/numbers.js";
import { emptyView } from "../shell/panel.js";
import { analysisTag, button, row, section, table, tag } from "../shell/widgets.js";
import { outcome } from "./compare.js";
import { bestLap, lapsOf, lapTime, wholeOf } from "./excerpt.js";

/** @import { View } from "../shell/panel.js" */
/** @import { Comparison } from "./gap.js" */
/** @import { Racing } from "./racing.js" */
/** @import { Course, Lap, Race } from "./types.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @param {Workspace} workspace
 * @param {Comparison | null} comparison
 * @param {Racing} racing
 * @returns {View}
 */
export function lapsView(workspace, comparison, racing) {
  const [recording, ghost] = [workspace.recording.value, workspace.ghost.value];
  if (!recording) return emptyView("No recording is open.");
  const whole = wholeOf(recording);
  const { course } = whole.header;
  if (!course?.lap_m) return emptyView("Pick the track, to split this recording into laps.");
  const showIdeal = () => {
    racing.shown.value = !racing.shown.value;
    if (racing.shown.value) workspace.showSomeLap();
  };
  const rivals = el(
    "div",
    "rivals",
    choice("Simulated lap", Boolean(ghost && !ghost.source), () => workspace.simulateGhost()),
    choice("Ideal lap", racing.shown.value, showIdeal),
    ghost && button("", () => (workspace.ghost.value = null), "Remove ghost"),
  );
  const others = ghost && wholeOf(ghost) !== whole && lapsOf(ghost).length > 1;
  const all = choice("Whole recording", !recording.lap, () => workspace.showLap(null));
  return {
    nodes: [
      section("Set against", null, rivals, comparison && outcome(recording, comparison)),
      section(
        "Laps",
        course.recorded ? "as recorded" : analysisTag(),
        el("p", "note", timingNote(course, course.lap_m)),
        ...(course.laps.length ? [all, lapTable(workspace, whole, true)] : []),
      ),
      ...(others
        ? [section("The ghost’s laps", null, lapTable(workspace, wholeOf(ghost), false))]
        : []),
    ],
  };
}

/**
 * @param {Workspace} workspace
 * @param {Race} whole
 * @param {boolean} isOwn its laps can be shown, and not only be the ghost
 */
function lapTable(workspace, whole, isOwn) {
  const [laps, best] = [lapsOf(whole), bestLap(whole) ?? 1];
  const [shown, ghosted] = [workspace.recording, workspace.ghost].map(({ value }) =>
    value?.lap?.whole === whole ? value.lap.number : null,
  );
  const rows = laps.map((lap, i) => {
    const [number, name] = [i + 1, `Lap ${i + 1}`];
    const asGhost = choice("Ghost", number === ghosted, () => workspace.ghostLap(whole, number));
    asGhost.ariaLabel = asGhost.title = `Set against ${isOwn ? "" : "the ghost’s "}lap ${number}`;
    return row(
      isOwn ? choice(name, number === shown, () => workspace.showLap(number)) : name,
      `${fixed(lapTime(lap), 3)} s`,
      number === best ? tag("best", "good") : signed(lapTime(lap) - lapTime(laps[best - 1]), 3),
      el("small", {}, remarks(lap, whole.header.course?.reverse)),
      asGhost,
    );
  });
  return table("laps", [], rows);
}

/**
 * @param {Lap} lap
 * @param {boolean | undefined} mostly the rest are driven in reverse
 */
function remarks({ standing, stood_s, reverse }, mostly) {
  const stood = stood_s > 0 && `stood ${fixed(stood_s, 1)} s`;
  return [standing && "from rest", stood, reverse !== mostly && "other way"]
    .filter(Boolean)
    .join(", ");
}

/**
 * @param {Course} course
 * @param {number} lap_m
 */
function timingNote({ laps, reverse, recorded, standing, start_s }, lap_m) {
  const line_m =
    laps.length && laps[0].start_m - Math.floor(laps[0].start_m / lap_m + 1e-9) * lap_m;
  const line =
    line_m > 1e-3
      ? `where the car began, at ${plain(Math.round(line_m))} m`
      : "at the track’s start";
  return [
    laps.length ? `Timed ${line}.` : "It holds no complete lap.",
    reverse && "The car goes against the track’s direction, and positions count its way.",
    standing &&
      !recorded &&
      start_s >= 0.5 &&
      `It stood for the first ${fixed(start_s, 1)} s, which do not count.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {string} text
 * @param {boolean} chosen
 * @param {() => unknown} action
 */
function choice(text, chosen, action) {
  return Object.assign(button("toggle", action, text), { ariaPressed: String(chosen) });
}
