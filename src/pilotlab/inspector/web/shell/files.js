// Opening and downloading recordings.

import { call } from "./api.js";
import { el } from "./dom.js";
import { icon } from "./icons.js";
import { found, library } from "./library.js";
import { Recording } from "./recording.js";
import { watch } from "./signal.js";
import { button, splitButton } from "./widgets.js";

/** @import { Entry } from "./library.js" */
/** @import { Shell } from "./shell.js" */

/** @typedef {File | Entry} Source */

/**
 * @param {Source} source
 * @param {object} selection what the recording must belong to
 * @returns {Promise<Recording<any>>}
 */
export async function readRecording(source, selection) {
  if (!(source instanceof File)) {
    return new Recording(await call("open", { key: source.key, selection }));
  }
  const limit = library.value.max_bytes;
  if (source.size > limit) {
    throw new Error(`${source.name}: is larger than the limit of ${limit / 2 ** 20} MiB`);
  }
  // A copy, so that Download and Verify get what is shown even if the file changes on disk.
  const file = new Blob([await source.arrayBuffer()]);
  return new Recording(await call("open", { name: source.name, selection }, file), file);
}

/** @param {(file: File) => unknown} take */
export function chooseFile(take) {
  const input = el("input", { type: "file", accept: ".mcap,.json" });
  input.addEventListener("change", () => input.files?.[0] && take(input.files[0]));
  input.click();
}

/**
 * A file from disk, then each recording in the library.
 * @param {(source: Source) => unknown} take
 */
export function sourceItems(take) {
  const listed = found("recording").map((entry) => ({
    text: entry.label,
    action: () => take(entry),
  }));
  return [
    { text: "Choose a file…", note: "MCAP or JSON", action: () => chooseFile(take) },
    ...listed,
  ];
}

/** @param {Shell} shell */
export function fileControls(shell) {
  /** @param {Source} source */
  const open = (source) => shell.open(source);
  const choose = () => chooseFile(open);
  const save = () => download(shell);
  const opener = splitButton(
    button("", choose, icon("open"), el("span", "label", "Open recording")),
    "Recordings to open",
    () => sourceItems(open),
  );
  const saver = splitButton(
    button("", save, icon("download"), el("span", "label", "Download recording")),
    "Download formats",
    () => [
      {
        text: "As it is",
        note: shell.recording.value?.header.container.toUpperCase(),
        action: save,
      },
      { text: "Exchange file", note: "JSON", action: () => download(shell, "json") },
      { text: "Table", note: "CSV", action: () => download(shell, "csv") },
    ],
  );
  watch([shell.recording], () => (saver.disabled = !shell.recording.value));
  shell.keys.bind("Open or download a recording", { O: choose, D: save });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    if (event.dataTransfer?.files[0]) open(event.dataTransfer.files[0]);
  });
  return [opener, saver];
}

/**
 * @param {Shell} shell
 * @param {"json" | "csv"} [suffix] by default the file itself, byte for byte
 */
function download({ recording: { value: recording }, notices }, suffix) {
  if (!recording) return;
  const { name, container } = recording.header;
  notices.run("Preparing the download", "Download failed", async () => {
    const packet = suffix && (await call("export", { name, suffix }, recording.file));
    const href = URL.createObjectURL(packet ? packet.blob(packet.header.file) : recording.file);
    const stem = name.replace(/^.*\/|\.(mcap|json)$/gi, "");
    el("a", { href, download: `${stem}.${suffix ?? container}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
