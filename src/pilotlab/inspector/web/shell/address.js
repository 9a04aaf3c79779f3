// The address names what is shown: `view`, then `open` with a key of the library, or `file` with a
// name and a `ticket`, then `frame` or `sample`. Another recording is a new entry in the browser's
// history, while a move of the playhead only replaces the current one.

import { library } from "./library.js";

/** @import { Source } from "./files.js" */
/** @import { Recording } from "./recording.js" */
/** @import { Shell } from "./shell.js" */

const PAUSE_MS = 350; // between two writes; Safari refuses more than 100 in 30 s
const PLAYING_PAUSE_MS = 1000;
const GONE =
  "This address names a file that is not below the paths that the inspector was given. " +
  "It may have been moved or deleted.";
const NOT_KEPT =
  "It was chosen from your disk or recorded in the page, so a reload cannot bring it back. " +
  "A file that you name to pilotlab view does come back.";

/** @type {Map<string, File>} by ticket, for Back and Forward until the page loads again */
const files = new Map();

export function addressed() {
  return new URLSearchParams(location.search);
}

/**
 * @param {string} view
 * @param {Source} [source]
 */
export function queryFor(view, source) {
  if (!(source instanceof File)) {
    return new URLSearchParams(source ? { view, open: source.key } : { view });
  }
  const ticket = [...files].find(([, file]) => file === source)?.[0] ?? crypto.randomUUID();
  files.set(ticket, source);
  return new URLSearchParams({ view, file: source.name, ticket });
}

/**
 * @param {URLSearchParams} query
 * @returns {Source | undefined}
 */
export function sourceIn(query) {
  const entry = library.value.found.find(({ key, view }) => view && key === query.get("open"));
  return entry ?? files.get(query.get("ticket") ?? "");
}

/** Keeps the address and the page in step, whichever of them changes. */
export class AddressBar {
  /** @type {Source | undefined} that the current entry stands for */
  #shown;
  /** The current entry names something that is not on show yet. */
  #awaiting = false;
  /** Moves through the history that the page has yet to catch up with. */
  #journeys = 0;
  /** @type {(() => void) | null} writes the playhead's latest place */
  #unwritten = null;
  #writtenAt = -Infinity;
  #timer = 0;
  #shell;
  #view;

  /**
   * @param {Shell} shell
   * @param {string} view
   * @param {Source | undefined} source that the view has begun to open
   */
  constructor(shell, view, source) {
    this.#shell = shell;
    this.#view = view;
    const query = addressed();
    if (source instanceof File) files.set(`${query.get("ticket")}`, source);
    this.#awaiting = namesSomething(query);
    shell.notices.run("Loading", "Not loaded", async () => source || this.#sayLost(query));
    // After the present change has run its course: opening may close another recording first.
    shell.recording.subscribe(() => queueMicrotask(() => this.#recordingChanged()));
    for (const signal of [shell.playhead.index, shell.playhead.playing]) {
      signal.subscribe(() => this.#playheadMoved());
    }
    addEventListener("popstate", () => this.#travel());
  }

  /**
   * The page is about to load another view. Returns whether the current entry is for that source.
   * @param {Source | undefined} source
   */
  leaveFor(source) {
    this.#flush();
    return this.#awaits(source);
  }

  /** @param {Source | undefined} source */
  #awaits(source) {
    if (!this.#awaiting || !source) return false;
    const query = addressed();
    if (source instanceof File) {
      const known = sourceIn(query);
      return known ? known === source : source.name === query.get("file");
    }
    // A training folder may stand for its best lap.
    return [source.key, source.folder].includes(query.get("open") ?? "");
  }

  #recordingChanged() {
    const recording = this.#shell.recording.value;
    const source = recording?.source;
    if (recording && this.#awaits(source)) {
      this.#goToPlace(recording);
      [this.#shown, this.#awaiting] = [source, false];
    } else if (this.#journeys || (!source && (this.#awaiting || !this.#shell.close))) {
      return;
    } else if (this.#awaiting || !isSame(source, this.#shown)) {
      this.#flush();
      history.pushState(null, "", `?${queryFor(this.#view, source)}`);
      [this.#shown, this.#awaiting] = [source, false];
    }
    this.#playheadMoved();
  }

  #playheadMoved() {
    const { playhead, recording } = this.#shell;
    const shown = recording.value;
    if (!shown || this.#awaiting || !isSame(shown.source, this.#shown)) return;
    const [index, playing] = [playhead.index.value, playhead.playing.value];
    this.#unwritten = () => {
      const query = queryFor(this.#view, shown.source);
      query.set(shown.noun, String(shown.numberOf(index)));
      history.replaceState({ playing }, "", `?${query}`);
      this.#writtenAt = performance.now();
    };
    const due = this.#writtenAt + (playing ? PLAYING_PAUSE_MS : PAUSE_MS) - performance.now();
    clearTimeout(this.#timer);
    if (due > 0) this.#timer = setTimeout(() => this.#flush(), due);
    else this.#flush();
  }

  #flush() {
    this.#unwritten?.();
    this.#unwritten = null;
  }

  /** @param {Recording} recording */
  #goToPlace(recording) {
    const { playhead } = this.#shell;
    const number = parseInt(addressed().get(recording.noun) ?? "");
    if (Number.isNaN(number)) return;
    playhead.stopAt(recording.indexOf(number));
    if (history.state?.playing) playhead.toggle();
  }

  /** Back or Forward has led to another entry of this page. */
  async #travel() {
    const [shell, query] = [this.#shell, addressed()];
    const source = sourceIn(query);
    [this.#unwritten, this.#shown, this.#awaiting] = [null, undefined, namesSomething(query)];
    if (source ? query.get("view") !== this.#view : !shell.close) return location.reload();
    this.#journeys += 1;
    await (source ? shell.reopen(source) : shell.close?.());
    this.#journeys -= 1;
    if (!source && !this.#journeys) this.#sayLost(query);
  }

  /** @param {URLSearchParams} query */
  #sayLost(query) {
    const { notices } = this.#shell;
    if (query.has("open")) notices.warn("This recording is not here", GONE);
    if (!query.has("file")) return;
    const action = () => this.#shell.choose();
    notices.warn(`${query.get("file")} is no longer open`, NOT_KEPT, {
      text: "Choose the file again…",
      action,
    });
  }
}

/** @param {URLSearchParams} query */
function namesSomething(query) {
  return query.has("open") || query.has("file");
}

/**
 * @param {Source | undefined} one
 * @param {Source | undefined} other
 */
function isSame(one, other) {
  const identity = (/** @type {typeof one} */ each) => (each instanceof File ? each : each?.key);
  return identity(one) === identity(other);
}
