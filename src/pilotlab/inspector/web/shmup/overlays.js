// What stands around the game's screen: its gauges, the overlays' switches and the caption.

import { el, fill, setText } from "../shell/dom.js";
import { counted, plain } from "../shell/numbers.js";
import { paint } from "../shell/signal.js";
import { toggle } from "../shell/widgets.js";

/** @import { Keys } from "../shell/keys.js" */
/** @import { Replay } from "./replay.js" */

const LOW_SHIELD = 0.3;
const ROLES = { root: "root", member: "follower", script: "script" };

/** @param {boolean | undefined} reuses */
export function modeName(reuses) {
  return reuses ? "optimized" : "reference";
}

/** @param {Replay} replay */
export function gauges(replay) {
  const [bar, level] = [el("i"), el("p", "level")];
  const meter = el("div", "meter", bar);
  const values = ["shield", "lives", "score", "cash"].map((name) => {
    const value = el("span", "value");
    const parts = [el("small", {}, name), value, name === "shield" && meter];
    return { name, value, group: el("div", { role: "group", "aria-label": name }, ...parts) };
  });
  paint(replay.sources, () => {
    const { index, scene } = replay;
    const run = replay.run.value;
    for (const { name, value } of values) {
      const amount = run?.at(name, index) ?? NaN;
      setText(value, Number.isNaN(amount) ? "unavailable" : plain(amount));
      value.classList.toggle("missing", Number.isNaN(amount));
    }
    if (!run || !scene) return;
    const share = Math.min(run.at("shield", index) / Math.max(scene.full_shield, 1), 1);
    meter.hidden = Number.isNaN(share);
    bar.style.scale = `${share} 1`;
    bar.classList.toggle("low", share <= LOW_SHIELD);
    level.title = scene.level;
    setText(level, scene.level.replace(/^.*[/\\](?=.*\.\w+(, rank|$))/, "")); // a file, without its folders
  });
  return el("div", "gauges", level, ...values.map(({ group }) => group));
}

/**
 * @param {Replay} replay
 * @param {Keys} keys
 */
export function layerControls({ showBoxes, showSpans, showManeuver, showPaths }, keys) {
  const switches = Object.entries({
    B: toggle(showBoxes, "As recorded (B)", el("i", "switch"), "Collision boxes"),
    N: toggle(
      showSpans,
      "Analysis: where the hull fits in each row of the map (N)",
      el("i", "switch"),
      "Navigation spans",
    ),
    M: toggle(
      showManeuver,
      "The ship’s planned places on the screen (M)",
      el("i", "switch"),
      "Maneuver",
    ),
    P: toggle(
      showPaths,
      "The forecasts that the analysis holds (P)",
      el("i", "switch"),
      "Swarm / formation paths (analysis)",
    ),
  });
  keys.bind(
    "Boxes, spans, maneuver, paths",
    Object.fromEntries(switches.map(([key, control]) => [key, () => control.click()])),
  );
  return el("div", "layers", ...switches.map(([, control]) => control));
}

/**
 * What each line over the game is, and whether it was recorded.
 * @param {Replay} replay
 */
export function legend(replay) {
  const { showManeuver, showSpans, showPaths } = replay;
  const [recorded, analysis] = ["Recorded", "Analysis"].map((title) =>
    el("section", { "aria-label": `${title} overlays` }),
  );
  let before = "";
  paint([...replay.sources, showManeuver, showSpans, replay.showBoxes], () => {
    const { scene, paths } = replay;
    const inks = replay.run.value?.header.art.inks;
    if (!inks || !scene) return;
    const replanned = replay.analysis?.maneuver;
    const counts = Object.entries(ROLES).map(([role, noun]) => [
      role,
      counted(paths.shown.filter((path) => path.role === role).length, noun),
    ]);
    const lists = [
      [
        replay.showBoxes.value && ["box", "collision boxes"],
        showManeuver.value &&
          (scene.maneuver ? ["maneuver", "maneuver"] : ["", "Maneuver: unavailable"]),
      ],
      [
        showSpans.value && (scene.spans.length ? ["span", "free spans"] : ["", "No spans"]),
        showManeuver.value &&
          replanned &&
          `${replanned}` !== `${scene.maneuver}` && ["replanned", "maneuver"],
        ...(showPaths.value ? (paths.reason ? [["", `No paths: ${paths.reason}`]] : counts) : []),
        showPaths.value &&
          !paths.reason && ["", "A dot each 16 frames, with the default camera forecast"],
        showPaths.value && !replay.reuses && ["", "Roots and followers need the optimized mode"],
      ],
    ].map((list) => list.filter((entry) => Array.isArray(entry)));
    if (before === (before = JSON.stringify(lists))) return;
    [recorded, analysis].forEach((part, i) => {
      const entries = lists[i].map(([ink, text]) => {
        const swatch = el("i", `swatch ${ink}`);
        swatch.style.color = inks[ink];
        return el("p", {}, ink && swatch, text);
      });
      part.hidden = !entries.length;
      fill(part, el("small", {}, i ? "Analysis" : "Recorded"), ...entries);
    });
  });
  return el("div", "legend", recorded, analysis);
}

/** @param {Replay} replay */
export function caption(replay) {
  const [recorded, analysis, fault] = [el("strong"), el("strong"), el("span", "failed")];
  paint(replay.sources, () => {
    const header = replay.run.value?.header;
    if (!header) return;
    const known = header.prediction_reuse;
    const parts = known && header.without.length ? ` without ${header.without.join(", ")}` : "";
    const was = known === null ? "unknown (not recorded)" : modeName(known) + parts;
    const source = known === null ? " (the current default)" : `${parts} (as recorded)`;
    const why = replay.mode.value === null ? source : " (selected)";
    setText(recorded, was);
    setText(
      analysis,
      modeName(replay.reuses) + why + (replay.planning.value ? "" : ", planning inactive"),
    );
    setText(fault, replay.scenes.faultAt(replay.index) || replay.analyses.faultAt(replay.index));
  });
  const modes = [
    el("span", {}, "Recorded prediction mode: ", recorded),
    el("span", {}, "Analysis mode: ", analysis),
  ];
  return el("div", { class: "caption", role: "note" }, ...modes, fault);
}
