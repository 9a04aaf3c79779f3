import { el, fill, setText } from "./dom.js";
import { stepToEvent } from "./events.js";
import { icon } from "./icons.js";
import { clamp, clock, nearestIndex, plain } from "./numbers.js";
import { SPEEDS } from "./playhead.js";
import { paint, watch } from "./signal.js";
import { timeline } from "./timeline.js";
import { button, iconButton, toggle } from "./widgets.js";

/** @import { Shell } from "./shell.js" */

/**
 * @param {Shell} shell
 * @param {"frame"} [step] where every step is a sample, which leaves nothing to smooth
 */
export function transport(shell, step) {
  const noun = step ?? "sample";
  const { recording, playhead, smoothing, keys } = shell;
  const play = button("square primary play", () => playhead.toggle());
  watch([playhead.playing], () => {
    play.ariaLabel = playhead.playing.value ? "Pause" : "Play";
    play.title = `${play.ariaLabel} (Space)`;
    fill(play, icon(playhead.playing.value ? "pause" : "play"));
  });

  const options = SPEEDS.map((value) => el("option", { value }, `${value}×`));
  const speed = el(
    "select",
    { "aria-label": "Playback speed", title: "Playback speed" },
    ...options,
  );
  speed.addEventListener("change", () => (playhead.speed.value = Number(speed.value)));
  watch([playhead.speed], () => (speed.value = String(playhead.speed.value)));

  const [time, place] = [el("strong"), el("small")];
  paint([recording, playhead.loads, playhead.index], () => {
    const index = playhead.index.value;
    setText(time, recording.value ? clock(playhead.times[index]) : "–:––.–––");
    const number = (/** @type {number} */ i) => plain(recording.value?.numberOf(i) ?? 0);
    const sample = `${noun} ${number(index)} of ${number(playhead.last)}`;
    setText(place, recording.value ? sample : `no ${noun}s`);
  });

  const controls = el(
    "fieldset",
    {},
    iconButton("previous", `Previous ${noun}`, () => playhead.step(-1), "←"),
    play,
    iconButton("next", `Next ${noun}`, () => playhead.step(1), "→"),
    el("div", "clock", time, place),
    goTo(shell, noun),
    timeline(shell),
    speed,
    !step &&
      toggle(
        smoothing,
        "Blend position and heading between samples (S)",
        el("i", "switch"),
        "Smoothing",
      ),
  );
  watch([recording], () => (controls.disabled = !recording.value));

  /** @param {number} seconds */
  const skip = (seconds) => {
    const samples =
      nearestIndex(playhead.times, playhead.time.value + seconds) - playhead.index.value;
    playhead.step(samples || Math.sign(seconds));
  };
  /** @param {number} steps */
  const shift = (steps) => {
    playhead.speed.value =
      SPEEDS[clamp(SPEEDS.indexOf(playhead.speed.value) + steps, 0, SPEEDS.length - 1)];
  };
  keys.bind("Play or pause", { Space: () => playhead.toggle() });
  keys.bind(`Previous or next ${noun}`, {
    "←": () => playhead.step(-1),
    "→": () => playhead.step(1),
  });
  keys.bind("A second back or on", { "Shift ←": () => skip(-1), "Shift →": () => skip(1) });
  keys.bind(`First or last ${noun}`, {
    Home: () => playhead.stopAt(0),
    End: () => playhead.stopAt(playhead.last),
  });
  keys.bind("Previous or next event", {
    "[": () => stepToEvent(recording.value, playhead, -1),
    "]": () => stepToEvent(recording.value, playhead, 1),
  });
  keys.bind("Slower or faster", { ",": () => shift(-1), ".": () => shift(1) });
  if (!step) keys.bind("Smoothing", { S: () => (smoothing.value = !smoothing.value) });
  return controls;
}

/**
 * Takes a typed number, with or without marks between its thousands.
 * @param {Shell} shell
 * @param {string} noun
 */
function goTo({ recording, playhead }, noun) {
  const label = `Go to ${noun}`;
  const attributes = { class: "go-to", inputmode: "numeric", placeholder: label };
  const input = el("input", { ...attributes, "aria-label": label, title: `${label} (Enter)` });
  input.addEventListener("input", () => (input.ariaInvalid = null));
  input.addEventListener("change", () => {
    const digits = input.value.replace(/[\s,.'’](?=\d{3}(?!\d))/g, "").trim();
    if (!/^\d+$/.test(digits)) return void (input.ariaInvalid = digits ? "true" : null);
    if (recording.value) playhead.stopAt(recording.value.indexOf(Number(digits)));
    input.value = "";
    input.blur(); // the keys steer playback again
  });
  return input;
}
