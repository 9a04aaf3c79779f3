import { el, fill } from "../shell/dom.js";
import { chooseFile, generationItems } from "../shell/files.js";
import { icon } from "../shell/icons.js";
import { found, library } from "../shell/library.js";
import { watch } from "../shell/signal.js";
import { button, menuButton } from "../shell/widgets.js";

/** @import { Workspace } from "./workspace.js" */

/**
 * What the stage shows until there is a track or a recording.
 * @param {Workspace} workspace
 */
export function welcome(workspace) {
  const { track, recording } = workspace;
  const card = el("div", "welcome");
  watch([track, recording, library], () => {
    card.hidden = Boolean(track.value || recording.value);
    const { bundled } = library.value;
    const tracks = [...found("track"), ...bundled.filter(({ kind }) => kind === "track")];
    const choose = button(
      "primary",
      () => chooseFile((file) => workspace.open(file)),
      icon("open"),
      "Choose a file…",
    );
    fill(
      card,
      column(
        "Record a drive",
        "Pick a track and a policy, then Record. Every sample is a measurement.",
        tracks.map(({ key, label, folder }) =>
          menuButton({
            text: label,
            note: folder ? "your file" : "bundled",
            action: () => workspace.pickTrack(key),
          }),
        ),
      ),
      column(
        "Replay a recording",
        "An MCAP or JSON file brings its own track. You can drop one on this page.",
        [
          ...generationItems(),
          ...found("recording").map((entry) => ({
            text: entry.label,
            action: () => workspace.open(entry),
          })),
        ].map(menuButton),
        choose,
      ),
    );
  });
  return card;
}

/**
 * @param {string} title
 * @param {string} text
 * @param {Node[]} items
 * @param {Node} [action]
 */
function column(title, text, items, action) {
  return el(
    "section",
    {},
    el("h2", {}, title),
    el("p", {}, text),
    action,
    el("div", "list", ...items),
  );
}
