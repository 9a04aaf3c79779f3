// The panel's tab for the bands' numbers.

import { el, setText } from "../shell/dom.js";
import { emptyView } from "../shell/panel.js";
import { button, row, section, table } from "../shell/widgets.js";
import { modeName } from "./frame.js";
import { Cells } from "./summary.js";

/** @import { View } from "../shell/panel.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Showing } from "./showing.js" */

const LISTED = { hits: "Hits", firstHitOrdinal: "First", hit50Ordinal: "Half" };
/** @type {Record<string, (frame: Frame, band: number) => string>} */
const ORDERS = {
  order: (frame, band) => frame.order(band).join(" "),
  wouldOrder: (frame, band) => frame.wouldOrder(band)?.join(" ") ?? "–",
};

/**
 * @param {Showing} showing
 * @returns {View}
 */
export function bandsView(showing) {
  const { films, selectedY } = showing;
  if (!films.length) return emptyView("No recording is open.");
  const [{ film }, { band_keys }] = [films[0].header, films[0].reel.header];
  const cells = new Cells(showing);
  /** @type {(y: () => number | null, text: (frame: Frame, band: number) => string) => (frame: Frame) => string} */
  const ofBand = (y, text) => (frame) => {
    const band = frame.bandAt(y());
    return band === null ? "–" : text(frame, band);
  };

  const selected = () => selectedY.value;
  const observes = films.some(({ header }) => header.schedule.mode === "observe");
  const details = [...band_keys, "order", ...(observes ? ["wouldOrder"] : [])].map((key) => {
    const text = ofBand(
      selected,
      (frame, band) => ORDERS[key]?.(frame, band) ?? frame.band(band, key),
    );
    return row(key, ...cells.add(key, text));
  });
  const headings = films.length > 1 ? ["", ...films.map(modeName)] : [];
  const [which, hint] = [el("span"), el("p", "note", "Click a band, here or in the picture.")];
  const log = table("log", headings, details);

  const rows = Array.from({ length: Math.ceil(film.height / film.band_height) }, (_, band) => {
    const y = band * film.band_height;
    const values = Object.keys(LISTED).flatMap((key) =>
      cells.add(
        key,
        ofBand(
          () => y,
          (frame, its) => frame.band(its, key),
        ),
      ),
    );
    const name = button("item", () => {}, `${band}`, el("small", {}, `y ${y}`));
    const line = row(name, ...values);
    line.addEventListener("click", () => (selectedY.value = y));
    return line;
  });
  const titles = Object.values(LISTED).flatMap((title) => films.map(() => title));
  const list = table("bands", ["Band", ...titles], rows);

  const update = () => {
    cells.update();
    const band = showing.frames.value.find(Boolean)?.bandAt(selectedY.value) ?? null;
    [log.hidden, hint.hidden] = [band === null, band !== null];
    setText(which, band === null ? "" : `band ${band}, from y = ${band * film.band_height}`);
    rows.forEach((line, i) => line.classList.toggle("current", i === band));
  };
  const nodes = [
    section("Selected band", which, hint, log),
    section("Every band", "the step of its first hit, and of half its hits", list),
  ];
  return { nodes, update };
}
