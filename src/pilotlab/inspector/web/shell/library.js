import { call } from "./api.js";
import { Signal } from "./signal.js";

/**
 * @typedef {object} Entry
 * @property {string} key
 * @property {"track" | "policy" | "recording" | "training"} kind
 * @property {string} label
 * @property {string} [folder] the key of the folder that it is in
 * @property {boolean} [given] named on the command line
 * @property {string | null} [view] that shows it, if it is a run
 * @property {string | null} [title] for a menu, in place of the label
 * @property {string | null} [note]
 */

/** @type {Signal<{found: Entry[], bundled: Entry[], max_bytes: number, prediction_reuse?: boolean | null, track_options?: object}>} */
export const library = new Signal({ found: [], bundled: [], max_bytes: Infinity });

/** @param {() => boolean} [wanted] as for `call` */
export async function refreshLibrary(wanted) {
  const { header } = await call("library", {}, { wanted });
  if (JSON.stringify(header) !== JSON.stringify(library.value)) library.value = header;
}

/** @param {Entry["kind"]} kind */
export function found(kind) {
  return library.value.found.filter((entry) => entry.kind === kind);
}

/**
 * @param {Entry} folder
 * @param {Entry["kind"]} kind
 * @param {string} name
 */
export function inFolder(folder, kind, name) {
  return found(kind).find(
    ({ label, folder: key }) => key === folder.key && label.endsWith(`/${name}`),
  );
}
