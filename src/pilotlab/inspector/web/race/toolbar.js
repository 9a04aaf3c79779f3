import { el, fill } from "../shell/dom.js";
import { chooseFile, sourceItems } from "../shell/files.js";
import { icon } from "../shell/icons.js";
import { library } from "../shell/library.js";
import { Signal, watch } from "../shell/signal.js";
import { button, segmented, splitButton } from "../shell/widgets.js";
import { BROUGHT } from "./workspace.js";

/** @import { Source } from "../shell/files.js" */
/** @import { Entry } from "../shell/library.js" */
/** @import { Workspace } from "./workspace.js" */

/** @param {Workspace} workspace */
export function recordControls(workspace) {
  const { track, policy, trackKey, policyKey } = workspace;
  /** @type {Signal<number | null>} */
  const seconds = new Signal(null);
  const record = button("primary", () => workspace.record(seconds.value), icon("record"), "Record");
  watch([track, policy], () => {
    record.disabled = !track.value || !policy.value;
    record.title = record.disabled ? "Pick a track and a policy first" : "Drive and record";
  });
  return [
    picker(
      "Track",
      "track",
      trackKey,
      track,
      () => `${track.value?.name} (recorded)`,
      (key) => workspace.pickTrack(key),
    ),
    picker(
      "Policy",
      "policy",
      policyKey,
      policy,
      () => "As recorded",
      (key) => workspace.pickPolicy(key),
    ),
    segmented("Length of the drive", seconds, [
      [5, "5 s"],
      [15, "15 s"],
      [null, "Lap"],
    ]),
    record,
  ];
}

/** @param {Workspace} workspace */
export function ghostControl(workspace) {
  const { recording, track } = workspace;
  /** @param {Source} source */
  const open = (source) => workspace.openGhost(source);
  const main = button("", () => chooseFile(open), icon("ghost"), el("span", "label", "Add ghost"));
  main.title = "Overlay a second recording of this track (G)";
  const keep = {
    text: "Keep this recording as the ghost",
    action: () => workspace.keepAsGhost(),
  };
  const control = splitButton(main, "Ghosts to add", () => [
    ...(recording.value ? [keep] : []),
    ...sourceItems(open, "race"),
  ]);
  watch([track], () => (control.disabled = !track.value));
  return control;
}

/**
 * @param {string} label
 * @param {Entry["kind"]} kind
 * @param {Signal<string>} key
 * @param {{subscribe(watcher: () => void): void}} content
 * @param {() => string} name of what a recording brought
 * @param {(key: string) => Promise<void>} pick
 */
function picker(label, kind, key, content, name, pick) {
  const select = el("select", { "aria-label": label });
  /** @param {string} title @param {Entry[]} entries */
  const group = (title, entries) => {
    const own = entries.filter((entry) => entry.kind === kind);
    const options = own.map((entry) => el("option", { value: entry.key }, entry.label));
    return options.length > 0 && el("optgroup", { label: title }, ...options);
  };
  watch([library, key, content], () => {
    const brought = key.value === BROUGHT && el("option", { value: BROUGHT }, name());
    const { found, bundled } = library.value;
    fill(
      select,
      el("option", { value: "" }, "None"),
      brought,
      group("Your files", found),
      group("Bundled", bundled),
    );
    select.value = key.value;
    select.title = select.selectedOptions[0]?.text ?? "";
  });
  select.addEventListener("change", async () => {
    const wanted = select.value;
    if (wanted !== BROUGHT) await pick(wanted);
    if (select.value === wanted) select.value = key.value; // it may have been refused
  });
  return el("label", "picker", el("span", {}, label), select);
}
