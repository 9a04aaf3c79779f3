// What a recording says of itself, and whether a re-run has confirmed it.

import { call } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, plain } from "./numbers.js";
import { Signal, watch } from "./signal.js";
import { button, pathText, row, section, table, tag } from "./widgets.js";

/** @import { View } from "./panel.js" */
/** @import { Recording, Trust } from "./recording.js" */
/** @import { Shell } from "./shell.js" */

/** @type {Record<Trust["state"], [string, string]>} */
const BADGES = {
  claim: ["Unverified claim", "warning"],
  fresh: ["Recorded here", "accent"],
  identical: ["Verified", "good"],
  different: ["Re-run differs", "bad"],
};

/** Changes whenever a recording's trust does. */
export const verifications = new Signal(0);

/**
 * The recording's name and standing, above the tabs.
 * @param {Shell} shell
 */
export function recordingHeading(shell) {
  const heading = el("header", { id: "recording" });
  const verifier = button("", () => verify(shell), "Verify");
  verifier.title = "Re-run the recording and compare every value (V)";
  shell.keys.bind("Verify by re-running", { V: () => verify(shell) });
  const [name, standing] = [el("h2", "clip"), el("p")];
  fill(heading, el("div", {}, name, standing), verifier);
  watch([shell.recording, verifications], () => {
    const recording = shell.recording.value;
    fill(name, pathText(recording?.header.name ?? "No recording"));
    document.title = recording ? `${recording.header.name} · pilotlab` : "pilotlab inspector";
    verifier.disabled = !recording;
    if (!recording) return fill(standing, "Record a drive, or open one");
    const { state, text } = recording.trust;
    const cut = recording.header.cut_note;
    const facts = [counted(recording.times.length, recording.noun), recording.header.outcome];
    const samples = el("span", "clip", facts.filter(Boolean).join(" · "));
    fill(standing, tag(...BADGES[state], text), cut && tag("Cut short", "bad", cut), samples);
  });
  return heading;
}

/**
 * @param {Recording} recording
 * @returns {View}
 */
export function provenanceView({ header, trust }) {
  const verdict = el("p", `callout ${BADGES[trust.state][1]}`, trust.text);
  const note = header.cut_note;
  const cut = note && !trust.text.includes(note) && el("p", "callout bad", note);
  /** @type {Map<string, HTMLTableRowElement[]>} */
  const groups = new Map(["run", "provenance", "summary"].map((group) => [group, []]));
  for (const [key, value] of header.settings) {
    const [name, group = "run"] = key.split(".").reverse();
    groups.set(group, [...(groups.get(group) ?? []), row(name, value)]);
  }
  const sections = [...groups]
    .filter(([, rows]) => rows.length)
    .map(([group, rows]) => section(group.replaceAll("_", " "), null, table("settings", [], rows)));
  return { nodes: [el("div", "section", verdict, cut), ...sections] };
}

/** @param {Shell} shell */
function verify({ recording: { value: recording }, notices, panel }) {
  if (!recording) return;
  notices.run("Re-running the recording", "Cannot be verified", async () => {
    const { header } = await call(
      "verify",
      { name: recording.header.name },
      { file: recording.file },
    );
    recording.trust = trustIn(header);
    verifications.value += 1;
    if (!header.identical) panel.current.value = "Run";
  });
}

/**
 * @param {object} result
 * @param {{tick?: number, frame?: number, field: string, recorded: unknown, rerun: unknown} | null} result.first_difference
 * @param {number} [result.samples]
 * @param {number} [result.frames] instead, as `frame` is instead of `tick`
 * @param {number} [result.rays] of a film
 * @param {string[]} result.notes
 * @returns {Trust}
 */
function trustIn({ first_difference: found, samples, frames, rays, notes }) {
  const place = frames === undefined ? `tick ${found?.tick}` : `frame ${found?.frame}`;
  const film = `${plain(rays ?? 0)} rays. Its counts are compared, but not its timings`;
  const scope =
    frames === undefined
      ? `${plain(samples ?? 0)} samples. It does not confirm names, software versions or the training history`
      : rays === undefined
        ? `${plain(frames)} frames. Work counters and timings are not compared`
        : `${plain(frames)} frames and ${film}`;
  const verdict = found
    ? `Different at ${place}: ${found.field} was recorded as ${found.recorded}, and the re-run gives ${found.rerun}.`
    : `Identical: a re-run matches all ${scope}.`;
  return { state: found ? "different" : "identical", text: [verdict, ...notes].join(" ") };
}
