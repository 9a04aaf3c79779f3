import { el, fill, onDrag, shareAcross } from "./dom.js";
import { intervalText } from "./events.js";
import { clock, interpolate, roundValues } from "./numbers.js";
import { percent, rulerMarks } from "./ruler.js";
import { paint } from "./signal.js";
import { button } from "./widgets.js";

/** @import { Playhead } from "./playhead.js" */
/** @import { Interval, Recording } from "./recording.js" */
/** @import { Shell } from "./shell.js" */

const SLOTS = 160; // events of a kind that begin in the same slot share one mark

/**
 * The whole recording: its events, the charts' window and the playhead.
 * @param {Shell} shell
 */
export function timeline({ recording, playhead }) {
  const [events, ruler, window] = [el("div", "marks"), el("div", "ruler"), el("div", "window")];
  const head = el("div", "head");
  const attributes = { class: "scrubber", role: "slider", "aria-label": "Timeline", tabindex: 0 };
  const slider = el("div", { ...attributes, "aria-valuemin": 0 }, window, ruler, head);
  onDrag(slider, (event) => playhead.seekNear(shareAcross(slider, event) * playhead.whole[1]));

  paint([recording, playhead.loads], () => {
    const shown = recording.value;
    const { whole } = playhead;
    slider.ariaValueMax = String(playhead.last);
    fill(ruler, ...rulerMarks(shown ? roundValues(...whole, 10) : [], whole, "s"));
    fill(events, ...(shown ? eventMarks(shown, playhead) : []));
  });
  paint([playhead.window], () => {
    const [from, to] = playhead.window.value.map((time) => time / playhead.whole[1]);
    window.hidden = !playhead.zoomed;
    Object.assign(window.style, { left: percent(from), width: percent(to - from) });
  });
  paint([playhead.loads, playhead.index], () => {
    const time = playhead.times[playhead.index.value];
    head.style.translate = percent(time / playhead.whole[1]);
    slider.ariaValueNow = String(playhead.index.value);
    slider.ariaValueText = clock(time);
  });
  return el("div", "timeline", events, slider);
}

/**
 * @param {Recording} recording
 * @param {Playhead} playhead
 */
function eventMarks(recording, playhead) {
  /** @param {number} tick */
  const shareAt = (tick) => {
    const { ticks } = recording;
    return tick < ticks[0] ? 0 : interpolate(ticks, recording.times, tick) / playhead.whole[1];
  };
  /** @param {Interval} event @returns {number[]} where it begins and ends */
  const span = ({ when, sample, after_tick, until_tick }) =>
    when
      ? [Math.max(0, sample - 1), sample].map((i) => recording.times[i] / playhead.whole[1])
      : [after_tick, until_tick].map(shareAt);
  /** @type {Map<string, Interval[]>} */
  const slots = new Map();
  for (const event of recording.header.events) {
    const slot = `${event.kind} ${Math.floor(span(event)[0] * SLOTS)}`;
    if (!slots.get(slot)?.push(event)) slots.set(slot, [event]);
  }
  return [...slots.values()].map((group) => {
    const [first] = group;
    // Each click on a shared mark moves on to its next event.
    const next = () =>
      group[group.findIndex((e) => e.sample === playhead.index.value) + 1] ?? first;
    const mark = button(`event ${first.kind}`, () => playhead.stopAt(next().sample));
    const others = group.length > 1 ? `, and ${group.length - 1} more` : "";
    mark.ariaLabel = mark.title = `${first.text} ${intervalText(first)}${others}`;
    mark.tabIndex = -1; // the keys [ and ] reach them
    const [from, to] = [span(first)[0], span(group[group.length - 1])[1]];
    Object.assign(mark.style, { left: percent(from), width: percent(to - from) });
    return mark;
  });
}
