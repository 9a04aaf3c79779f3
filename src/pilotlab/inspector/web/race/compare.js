// The tab that sets the recording against its ghost.

import { el } from "../shell/dom.js";
import { counted, fixed, NOT_RECORDED, plain } from "../shell/numbers.js";
import { emptyView } from "../shell/panel.js";
import { swatch } from "../shell/plot.js";
import { analysisTag, button, row, section, table, tag } from "../shell/widgets.js";
import { progress } from "./analysis.js";
import { bestLap, lapsOf, lapTime } from "./excerpt.js";

/** @import { View } from "../shell/panel.js" */
/** @import { Comparison } from "./gap.js" */
/** @import { Race } from "./types.js" */
/** @import { Workspace } from "./workspace.js" */

const MAX_CELL = 80; // characters; a driver may list a hundred tracks

/**
 * @param {Workspace} workspace
 * @param {Comparison | null} comparison
 * @returns {View}
 */
export function compareView(workspace, comparison) {
  const [recording, ghost] = [workspace.recording.value, workspace.ghost.value];
  if (!ghost)
    return emptyView(
      "Add ghost overlays a second recording of this track, and compares the two here.",
    );
  const { name, cut_note } = ghost.header;
  const remove = button("", () => (workspace.ghost.value = null), "Remove ghost");
  const title = el(
    "div",
    "ghost-name",
    swatch("ghost"),
    el("strong", "clip", ghost.lap ? `Lap ${ghost.lap.number} of ${name}` : name),
    cut_note && tag("Cut short", "bad", cut_note),
    remove,
  );
  const heading = el("div", "section", title);
  if (!recording || !comparison) {
    return { nodes: [heading, el("p", "empty", "Record or open a drive to set against it.")] };
  }
  const [own, other] = [new Map(recording.header.settings), new Map(ghost.header.settings)];
  const keys = [...new Set([...own.keys(), ...other.keys()])];
  const differing = keys.filter((key) => own.get(key) !== other.get(key));
  /** @param {string[]} shown */
  const diff = (shown) => {
    const rows = shown.map((key) =>
      row(key.replace("summary.", ""), cell(own.get(key)), cell(other.get(key))),
    );
    return rows.length
      ? table("diff", ["", "This run", "Ghost"], rows)
      : el("p", "note", "No differences.");
  };
  /** @param {string} key */
  const isResult = (key) => key.startsWith("summary.");
  const settings = differing.filter((key) => !isResult(key));
  const same = keys.filter((key) => !isResult(key)).length - settings.length;
  const sensors = settings.filter((key) => key.startsWith("sensors."));
  const folded =
    sensors.length > 0 &&
    el("details", {}, el("summary", {}, counted(sensors.length, "sensor")), diff(sensors));
  const rest = settings.filter((key) => !sensors.includes(key));
  return {
    nodes: [
      heading,
      section("Time by track position", analysisTag(), outcome(recording, comparison)),
      section("Drives", null, drives(recording, ghost)),
      section("Results that differ", "as the files claim them", diff(differing.filter(isResult))),
      section(
        "Settings that differ",
        `${counted(same, "other")} equal`,
        (rest.length > 0 || !folded) && diff(rest),
        folded,
      ),
    ],
  };
}

/** @param {Race[]} both */
function drives(...both) {
  /** @type {[string, (run: Race) => string | undefined][]} */
  const facts = [
    ["Recording", ({ header }) => header.name],
    ["Driver", driverOf],
    ["Lap time", lapText],
  ];
  const rows = facts.map(([name, fact]) => row(name, ...both.map((run) => cell(fact(run)))));
  return table("diff drives", ["", "This run", "Ghost"], rows);
}

/**
 * Two files often have one name, such as `best.mcap`.
 * @param {Race} run
 */
function driverOf({ driver, header }) {
  const settings = new Map(header.settings);
  const [generation, hash] = [settings.get("training.generation"), header.drive?.policy_hash];
  const policy =
    hash && `${generation ? `generation ${generation}, ` : ""}policy ${hash.slice(0, 6)}`;
  return driver ?? (policy || settings.get("source"));
}

/** @param {Race} run */
function lapText(run) {
  const [laps, number] = [lapsOf(run), run.lap?.number ?? bestLap(run)];
  if (!number) return run.header.outcome ?? undefined;
  const which = run.lap ? `, lap ${number}` : laps.length > 1 ? `, best of ${laps.length}` : "";
  return `${fixed(lapTime(laps[number - 1]), 3)} s${which}`;
}

/** @param {string | undefined} value */
function cell(value) {
  if (value === undefined) return el("span", "missing", NOT_RECORDED);
  const short = /^[0-9a-f]{64}$/.test(value)
    ? `${value.slice(0, 10)}…`
    : value.replace(/(\.\d{6})\d+/g, "$1…");
  const shown = short.length > MAX_CELL ? `${short.slice(0, MAX_CELL)}…` : short;
  return el("span", { title: value }, shown);
}

/**
 * @param {Race} recording
 * @param {Comparison} comparison
 */
export function outcome(recording, { gaps, opposed, repeated }) {
  const [first, last] = [gaps.findIndex(Number.isFinite), gaps.findLastIndex(Number.isFinite)];
  const why = opposed ? "go round in opposite directions" : "share no stretch of track";
  if (last < 0) return el("p", "missing", `unavailable: the drives ${why}`);
  const gap = gaps[last];
  const { places = [], course } = progress(recording) ?? {};
  const from = first ? places[first] : (course?.start_m ?? 0);
  const length = `${plain(Math.round(places[last] - from))} m`;
  const verdict = el(
    "strong",
    gap > 0 ? "lost" : "gained",
    `${fixed(Math.abs(gap), 3)} s ${gap > 0 ? "lost" : "gained"}`,
  );
  return el(
    "p",
    "outcome",
    verdict,
    ` over the ${length} that both drives cover.`,
    repeated && " The ghost goes round again on its last lap.",
  );
}
