// The tab that sets the recording against its ghost.

import { el } from "../shell/dom.js";
import { counted, fixed, NOT_RECORDED, plain } from "../shell/numbers.js";
import { emptyView } from "../shell/panel.js";
import { swatch } from "../shell/plot.js";
import { analysisTag, button, row, section, table, tag } from "../shell/widgets.js";
import { farthest } from "./analysis.js";

/** @import { View } from "../shell/panel.js" */
/** @import { Comparison } from "./analysis.js" */
/** @import { Race } from "./types.js" */
/** @import { Workspace } from "./workspace.js" */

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
    el("strong", "clip", name),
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
  return {
    nodes: [
      heading,
      section("Time by track position", analysisTag(), outcome(recording, comparison)),
      section("Settings that differ", `${counted(same, "other")} equal`, diff(settings)),
      section("Results that differ", "as the files claim them", diff(differing.filter(isResult))),
    ],
  };
}

/** @param {string | undefined} value */
function cell(value) {
  if (value === undefined) return el("span", "missing", NOT_RECORDED);
  const short = /^[0-9a-f]{64}$/.test(value)
    ? `${value.slice(0, 10)}…`
    : value.replace(/(\.\d{6})\d+/g, "$1…");
  return el("span", { title: value }, short);
}

/**
 * @param {Race} recording
 * @param {Comparison} comparison
 */
function outcome(recording, { gaps }) {
  const last = gaps.findLastIndex(Number.isFinite);
  if (last < 0) return el("p", "missing", "unavailable: the drives share no stretch of track");
  const gap = gaps[last];
  const place = plain(Math.round(farthest(recording)?.[last] ?? NaN));
  const verdict = el(
    "strong",
    gap > 0 ? "lost" : "gained",
    `${fixed(Math.abs(gap), 3)} s ${gap > 0 ? "lost" : "gained"}`,
  );
  return el("p", "outcome", verdict, ` by ${place} m, the farthest sample that both drives cover.`);
}
