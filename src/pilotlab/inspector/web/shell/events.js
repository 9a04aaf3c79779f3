import { el } from "./dom.js";
import { plain } from "./numbers.js";
import { emptyView } from "./panel.js";
import { button, section } from "./widgets.js";

/** @import { View } from "./panel.js" */
/** @import { Playhead } from "./playhead.js" */
/** @import { Interval, Recording } from "./recording.js" */

const PAGE = 200;

/** @param {Interval} event */
export function intervalText(event) {
  if (event.when) return event.when;
  if (event.after_tick === event.until_tick) return `frame ${event.until_tick}`;
  return `(tick ${event.after_tick}, tick ${event.until_tick}]`;
}

/**
 * @param {Recording} recording
 * @param {Playhead} playhead
 * @returns {View}
 */
export function eventsView(recording, playhead) {
  const { events, step } = recording.header;
  if (!recording.ticks.length && !events.length)
    return emptyView("Events are unavailable: not recorded.");
  if (!events.length) return emptyView(`No events between these ${recording.noun}s.`);
  const list = el("div", "events");
  const showMore = () => {
    for (const event of events.slice(list.childElementCount, list.childElementCount + PAGE)) {
      const parts = [el("span", "wrap", event.text), " ", el("small", {}, intervalText(event))];
      list.append(
        button(`item event ${event.kind}`, () => playhead.stopAt(event.sample), ...parts),
      );
    }
    more.hidden = list.childElementCount === events.length;
  };
  const more = button("", showMore, "Show more");
  showMore();
  const note = step
    ? `Each happened in the step after its ${step}.`
    : recording.ticks.length
      ? "Each happened after its first tick, and no later than its second."
      : "These are analysis: the log has no events of its own.";
  /** @param {number} index */
  const update = (index) => {
    [...list.children].forEach((item, i) =>
      item.classList.toggle("current", events[i].sample === index),
    );
  };
  return {
    nodes: [
      section(
        step ? "Events" : "Intervals",
        plain(events.length),
        el("p", "note", note),
        list,
        more,
      ),
    ],
    update,
  };
}

/**
 * Stop at the nearest event before (-1) or after (1) the selected sample.
 * @param {Recording | null} recording
 * @param {Playhead} playhead
 * @param {number} direction
 */
export function stepToEvent(recording, playhead, direction) {
  const events = recording?.header.events ?? [];
  const beyond = events.filter(({ sample }) => (sample - playhead.index.value) * direction > 0);
  const event = beyond.at(direction > 0 ? 0 : -1);
  if (event) playhead.stopAt(event.sample);
}
