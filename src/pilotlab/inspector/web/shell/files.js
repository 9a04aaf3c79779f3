// Opening and downloading recordings.

import { call, fetchFile } from "./api.js";
import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { found, inFolder, library } from "./library.js";
import { Recording } from "./recording.js";
import { watch } from "./signal.js";
import { currentView, showView } from "./views.js";
import { button, splitButton } from "./widgets.js";

/** @import { Entry } from "./library.js" */
/** @import { Shell } from "./shell.js" */

/** @typedef {File | Entry} Source */

/**
 * A sound recording of another world takes the page to that world's view, unless it must `stay`.
 * @param {Source} source
 * @param {object} selection what the recording must belong to
 * @param {{stay?: boolean}} [options]
 * @returns {Promise<Recording<any>>}
 */
export async function readRecording(source, selection, { stay = false } = {}) {
  const [name, key] = source instanceof File ? [source.name] : [source.label, source.key];
  const file = source instanceof File ? await copyOf(source) : undefined;
  const packet = await call("open", { name, key, selection, view: currentView }, { file });
  const world = packet.header.other_world;
  if (!world) return Object.assign(new Recording(packet, file), { source });
  if (stay) throw new Error(`${name}: is a ${world} recording, not a ${currentView} recording`);
  return showView(world, source);
}

/**
 * So that Download and Verify get what is shown even if the file changes on disk.
 * @param {File} source
 */
async function copyOf(source) {
  const limit = library.value.max_bytes;
  if (source.size > limit) {
    throw new Error(`${source.name}: is larger than the limit of ${limit / 2 ** 20} MiB`);
  }
  return new Blob([await source.arrayBuffer()]);
}

/**
 * Of the game AI Learns To Drive.
 * @param {File} file
 */
export function isTrackFile({ name }) {
  return name.toLowerCase().endsWith(".track");
}

/** @param {(file: File) => unknown} take */
export function chooseFile(take) {
  const input = el("input", { type: "file", accept: ".mcap,.json,.bag,.db3,.track" });
  input.addEventListener("change", () => input.files?.[0] && take(input.files[0]));
  input.click();
}

/**
 * A file from disk, then each recording in the library.
 * @param {(source: Source) => unknown} take
 * @param {string} [world] to list no others
 */
export function sourceItems(take, world) {
  const entries = found("recording").filter(({ view }) => !world || view === world);
  const listed = entries.map((entry) => ({
    text: entry.title ?? entry.label,
    note: entry.note ?? undefined,
    action: () => take(entry),
  }));
  return [
    { text: "Choose a file…", note: "MCAP or JSON", action: () => chooseFile(take) },
    ...listed,
  ];
}

/** Each training folder whose champions can race. */
export function generationItems() {
  const folders = found("training").filter(({ view }) => view === "generations");
  return folders.map((entry) => ({
    text: entry.label,
    note: "race of generations",
    action: () => showView("generations", entry),
  }));
}

/**
 * Leads from a recording to the race of the training folder that it came with.
 * @param {Shell} shell
 */
export function backControl({ recording }) {
  const home = () => {
    const source = recording.value?.source;
    const folder = source instanceof File ? undefined : source?.folder;
    const runs = found("training").filter(({ view }) => view === "generations");
    return runs.find(({ key }) => key === folder) ?? runs.find(({ given }) => given);
  };
  const back = button("back", () => showView("generations", home()));
  watch([recording, library], () => {
    const folder = home();
    const name = folder && inFolder(folder, "recording", "autopilot.mcap") ? "Demo" : "Generations";
    back.hidden = !folder;
    back.title = back.ariaLabel = `Back to the ${name.toLowerCase()}`;
    fill(back, icon("back"), name);
  });
  return back;
}

/** @param {Shell} shell */
export function openControl(shell) {
  /** @param {Source} source */
  const open = (source) => shell.open(source);
  const choose = () => shell.choose();
  shell.keys.bind("Open a recording", { O: choose });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    const files = [...(event.dataTransfer?.files ?? [])];
    // A replay may come with its track, which goes first.
    for (const file of [files.find(isTrackFile), files.find((file) => !isTrackFile(file))]) {
      if (file) open(file);
    }
  });
  return splitButton(
    button("", choose, icon("open"), el("span", "label", "Open recording")),
    "Recordings to open",
    () => [...sourceItems(open), ...generationItems()],
  );
}

/** @param {Shell} shell */
export function downloadControl(shell) {
  const save = () => download(shell);
  const saver = splitButton(
    button("", save, icon("download"), el("span", "label", "Download recording")),
    "Download formats",
    () => [
      {
        text: "As it is",
        note: shell.recording.value?.header.container.toUpperCase(),
        action: save,
      },
      {
        text: currentView === "race" ? "Exchange file" : "Every field",
        note: "JSON",
        action: () => download(shell, "json"),
      },
      { text: "Table", note: "CSV", action: () => download(shell, "csv") },
    ],
  );
  watch([shell.recording], () => (saver.disabled = !shell.recording.value));
  shell.keys.bind("Download the recording", { D: save });
  return saver;
}

/**
 * @param {Shell} shell
 * @param {"json" | "csv"} [suffix] by default the file itself, byte for byte
 */
function download({ recording: { value: recording }, notices }, suffix) {
  if (!recording) return;
  const { name, container } = recording.header;
  notices.run("Preparing the download", "Download failed", async () => {
    const { file } = recording;
    const saved = suffix ? await fetchFile("export", { name, suffix }, { file }) : file;
    const href = URL.createObjectURL(saved);
    const stem = name.replace(/^.*\/|\.(mcap|json)$/gi, "");
    el("a", { href, download: `${stem}.${suffix ?? container}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
