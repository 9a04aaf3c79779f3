// The objects that a frame is about: what hit the ship, came close, or is predicted to touch it.

import { el, fill } from "../shell/dom.js";
import { counted } from "../shell/numbers.js";
import { paint, watch } from "../shell/signal.js";
import { button } from "../shell/widgets.js";

/** @import { Interval } from "../shell/recording.js" */
/** @import { Replay } from "./replay.js" */
/** @import { Outcome } from "./types.js" */

/** @typedef {{id: number, ink: "culprit" | "suspect", text: string, predicted: boolean}} Culprit */

const CRUSH = -1; // in place of an id

export class Culprits {
  /** The id that it selected, until the user chooses. */
  chosen = 0;
  /** @type {Map<number, Interval[]>} by sample */
  #events = new Map();
  #due = false;
  #replay;

  /** @param {Replay} replay */
  constructor(replay) {
    this.#replay = replay;
    watch([replay.run], () => {
      const named = replay.run.value?.header.events.filter(({ body }) => body) ?? [];
      this.#events.clear();
      for (const event of named) {
        if (!this.#events.get(event.sample)?.push(event)) this.#events.set(event.sample, [event]);
      }
    });
    replay.playhead.stops.subscribe(() => (this.#due = true));
    replay.selected.subscribe(() => replay.selected.value !== this.chosen && (this.chosen = 0));
    // After the present change has run its course, so that the frame suits the recording.
    watch([...replay.sources, replay.playhead.stops], () => queueMicrotask(() => this.#select()));
  }

  /** @returns {Culprit[]} those of the frame at the playhead, the one that hit first */
  get all() {
    const { index, scene, analysis } = this.#replay;
    /** @type {Culprit[]} */
    const found = (this.#events.get(index) ?? []).map(({ body, kind, text }) => ({
      id: Number(body),
      ink: kind === "hit" ? "culprit" : "suspect",
      text,
      predicted: false,
    }));
    const outcome = scene?.digest?.outcome ?? analysis?.digest.outcome;
    if (outcome?.contact_frame && outcome.contact_id > 0) {
      const who = scene?.digest?.outcome ? "Predicted" : "The analysis predicts";
      const when = counted(outcome.contact_frame, "frame");
      const text = `${who} contact with ${this.contactName(outcome)} in ${when}`;
      found.push({ id: outcome.contact_id, ink: "suspect", text, predicted: true });
    }
    return found.filter(({ id }, i) => found.findIndex((other) => other.id === id) === i);
  }

  /**
   * For a shot that is yet to be fired, it is the object that will fire it.
   * @param {Outcome} outcome
   */
  contactName({ contact_frame, contact_id: id }) {
    if (!contact_frame) return "nothing";
    if (id === CRUSH) return "a wall";
    return `${this.#replay.kindOf(id) ?? "object"} ${id}`;
  }

  /** Once for each stop. A mere prediction leaves the user's own selection alone. */
  #select() {
    const { scene, analyses, index, playhead, selected } = this.#replay;
    if (!this.#due || !scene || playhead.playing.value) return;
    const [first] = this.all;
    if (!first && !scene.digest?.outcome && analyses.awaits(index)) return;
    this.#due = false;
    if (!first || (first.predicted && selected.value !== null && !this.chosen)) return;
    selected.value = this.chosen = first.id;
  }
}

/**
 * Names them beside the game. A click selects one.
 * @param {Replay} replay
 */
export function culpritList(replay) {
  const list = el("div", { class: "culprits", role: "group", "aria-label": "In this frame" });
  let before = "";
  paint(replay.sources, () => {
    const [{ all }, inks] = [replay.culprits, replay.run.value?.header.art.inks];
    if (!inks || before === (before = JSON.stringify(all))) return;
    const items = all.map(({ id, ink, text }) => {
      const item = button("item", () => (replay.selected.value = id), el("span", "wrap", text));
      item.style.color = inks[ink];
      return item;
    });
    fill(list, ...items);
  });
  return list;
}
