// The Decision tab: the recorded and the analysed decision side by side, and the selected object.

import { el, fill, setText } from "../shell/dom.js";
import { counted, fixed, plain } from "../shell/numbers.js";
import { button, row, section, table } from "../shell/widgets.js";
import { modeName } from "./overlays.js";

/** @import { View } from "../shell/panel.js" */
/** @import { Replay } from "./replay.js" */
/** @import { Digest } from "./types.js" */

const UNAVAILABLE = "unavailable";
const PENDING = "…";
const FIRST_FACTS = 8; // that a new selection brings into view

/** @typedef {(digest: Digest, replay: Replay) => string | number | null | undefined} Reading */

/** @type {Record<string, Reading>} */
const MANEUVER = {
  Maneuver: ({ outcome }) => outcome?.stage,
  Mission: ({ outcome }) => outcome?.mission,
  Command: ({ command }) => command,
  Verified: ({ outcome }) => outcome && (outcome.verified ? "yes" : "no"),
  "Predicted contact": ({ outcome }) =>
    outcome && (outcome.contact_frame ? `in ${counted(outcome.contact_frame, "frame")}` : "none"),
  "Contact with": ({ outcome }, { culprits }) => outcome && culprits.contactName(outcome),
  Clearance: ({ outcome }) => outcome && `${fixed(outcome.clearance_px, 1)} px`,
};

/** @type {Record<string, Reading>} */
const WORK = {
  Prediction: ({ work }) =>
    work.prediction_reuse === null ? null : modeName(!!work.prediction_reuse),
  "Formation roots": ({ work }) => work.formation_roots,
  "Formation tracks": ({ work }) => work.formation_tracks,
  "Bound rejections": ({ work }) => work.formation_bound_rejections,
  "Script frames computed": ({ work }) => work.script_computed_frames,
  "Script frames reused": ({ work }) => work.script_reused_frames,
  "Script rebuilds": ({ work }) => work.script_rebuilds,
  "Clearance checks reused": ({ work }) => work.independent_clearance_hits,
};

/**
 * @param {Replay} replay
 * @returns {View}
 */
export function decisionView(replay) {
  /** @type {Reading} */
  const moment = ({ run, frame }) => `${run} · ${plain(frame)}`;
  const lines = Object.entries({ "Run · frame": moment, ...MANEUVER, ...WORK }).map(
    ([name, read]) => ({
      name,
      read,
      cells: [el("span", "value"), el("span", "value")],
    }),
  );
  const rows = lines.map(({ name, cells }) => row(name, ...cells));
  rows[1 + Object.keys(MANEUVER).length].className = "apart";
  const note = el("p", "note");
  const summaries = section(
    "Decision",
    null,
    table("summaries", ["", "Recorded", "Analysis"], rows),
    note,
  );
  const object = objectView(replay);

  const update = () => {
    const { scenes, analyses, index, planning } = replay;
    const digests = [replay.scene?.digest, replay.analysis?.digest];
    const pending = [scenes.awaits(index), analyses.awaits(index)];
    for (const { read, cells } of lines) {
      cells.forEach((cell, side) => {
        const value = digests[side] && read(digests[side], replay);
        const text = typeof value === "number" ? plain(value) : value;
        setText(cell, text ?? (pending[side] ? PENDING : UNAVAILABLE));
        cell.classList.toggle("missing", text == null);
      });
    }
    const method =
      replay.run.value?.header.other_pilot_version ??
      "The analysis plans again from the checkpoint before, with empty caches, so its work can differ.";
    const busy = "Analysing. The first time, the planner compiles, which can take half a minute.";
    const idle = "Planning is inactive. Turn on Planner to see what it makes of this frame.";
    const waits = pending[1] && !replay.playhead.playing.value;
    setText(note, planning.value ? (waits ? busy : method) : idle);
    object.update?.(index);
  };
  return { nodes: [summaries, ...object.nodes], update };
}

/**
 * @param {Replay} replay
 * @returns {View}
 */
function objectView(replay) {
  const { selected, states, culprits } = replay;
  const clear = button("quiet", () => (selected.value = null), "Clear");
  const [facts, note] = [el("dl", "facts"), el("p", "note")];
  let names = "";
  let isNew = false;
  selected.subscribe(() => (isNew = !culprits.chosen));
  /** @param {number} index */
  const update = (index) => {
    const [state, id] = [states.at(index), selected.value];
    const who = id ? `Object ${id}` : "The ship";
    const text = state ? `${who}, as captured in this frame.` : `${who} is not in this frame.`;
    const none = "Click an object in the game to see its captured state.";
    clear.hidden = id === null;
    setText(
      note,
      id === null ? none : states.faultAt(index) || (states.awaits(index) ? PENDING : text),
    );
    const fields = state ?? [];
    if (names !== (names = `${fields.map(([name]) => name)}`)) {
      fill(
        facts,
        ...fields.map(([name, , unit]) =>
          el(
            "div",
            {},
            el("dt", { class: "clip", title: name }, name),
            el(
              "dd",
              {},
              el("span", { class: "value", "data-field": name, "data-unit": unit || null }),
            ),
          ),
        ),
      );
    }
    facts.querySelectorAll(".value").forEach((cell, i) => {
      const [, value, unit] = fields[i];
      setText(
        cell,
        typeof value === "number" ? fixed(value, unit ? 2 : 0) : (value ?? UNAVAILABLE),
      );
      cell.classList.toggle("missing", value === null);
    });
    if (isNew && state) {
      facts.children[FIRST_FACTS]?.scrollIntoView({ block: "nearest" });
      isNew = false;
    }
  };
  return { nodes: [section("Selected object", clear, note, facts)], update };
}
