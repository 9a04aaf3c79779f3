// What stands above and below the pictures.

import { el, fill, setText } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { plain } from "../shell/numbers.js";
import { watch } from "../shell/signal.js";
import { button, segmented, toggle } from "../shell/widgets.js";
import { HEATS } from "./layers.js";

/** @import { Keys } from "../shell/keys.js" */
/** @import { Showing } from "./showing.js" */
/** @import { Layer } from "./types.js" */

/** @type {[Layer, string][]} */
const LAYERS = [
  ["picture", "Picture"],
  ["yield", "Yield"],
  ["candidates", "Candidates"],
  ["order", "Order"],
];

/**
 * @param {Showing} showing
 * @param {Keys} keys
 */
export function layerControls(showing, keys) {
  const { layer, grid, markStale, first, second } = showing;
  const lines = toggle(grid, "The subtiles’ edges (G)", el("i", "switch"), "Grid");
  const title = "Mark what a preview did not trace (S)";
  const stale = toggle(markStale, title, el("i", "switch"), "Stale");
  watch([first, second], () => {
    stale.hidden = !showing.films.some((film) => film.header.schedule.budget);
  });
  const next = () => LAYERS[(LAYERS.findIndex(([one]) => one === layer.value) + 1) % LAYERS.length];
  keys.bind("Picture or heat map", { L: () => (layer.value = next()[0]) });
  keys.bind("Grid, stale marks", { G: () => lines.click(), S: () => stale.click() });
  const key = el("div", { class: "key", role: "group", "aria-label": "Colours" });
  watch([layer], () => {
    const [heat, ramp] = [HEATS[layer.value], el("i")];
    ramp.style.background = heat ? `linear-gradient(90deg, ${heat.ramp})` : "";
    fill(key, ...(heat ? [el("span", "clip", heat.title), heat.ends[0], ramp, heat.ends[1]] : []));
  });
  return el("div", "bar", segmented("Layer", layer, LAYERS), lines, stale, key);
}

/**
 * @param {Showing} showing
 * @param {Keys} keys
 */
export function fillControls(showing, keys) {
  const { step, frames, filling } = showing;
  const play = button("", () => showing.toggleFilling());
  play.title = "Fill the picture in, in the recorded order (F)";
  watch([filling], () => fill(play, icon(filling.value ? "pause" : "play"), "Fill in"));
  const slider = el("input", { type: "range", min: 0, "aria-label": "Subtiles of each band" });
  slider.addEventListener("input", () => showing.stopAt(slider.valueAsNumber));
  slider.addEventListener("pointerup", () => slider.blur()); // the keys steer playback again
  const text = el("output", "value");
  watch([step, frames], () => {
    slider.max = String(showing.steps);
    slider.valueAsNumber = showing.shownStep;
    setText(text, `${plain(showing.shownStep)} of ${plain(showing.steps)} subtiles of each band`);
  });
  keys.bind("Fill the picture in", { F: () => play.click() });
  keys.bind("A subtile fewer or more", {
    J: () => showing.stopAt(showing.shownStep - 1),
    K: () => showing.stopAt(showing.shownStep + 1),
  });
  return el("div", "bar fill", play, slider, text);
}

/** @param {Showing} showing */
export function caption(showing) {
  const element = el("p", { class: "caption", role: "note" });
  watch([showing.first, showing.second], () => {
    const seeded = showing.films.find((film) => film.header.seed_note)?.header;
    const whose = showing.second.value ? `${seeded?.name}: ` : "";
    fill(
      element,
      seeded && el("strong", {}, `${whose}${seeded.seed_note} `),
      "Each band fills in as it ran. Bands are shown in step: when threads took them is not recorded.",
    );
  });
  return element;
}
