import { el } from "./dom.js";
import { Readouts } from "./readouts.js";
import { analysisTag, iconButton, row, table } from "./widgets.js";

/** @import { View } from "./panel.js" */
/** @import { Recording } from "./recording.js" */
/** @import { Charts } from "./charts.js" */

/**
 * Every column at the selected sample, under its CSV name, each with a switch that charts it.
 * @param {Recording} recording
 * @param {Charts} charts
 * @returns {View}
 */
export function fieldsView(recording, charts) {
  const readouts = new Readouts(recording);
  const rows = [...recording.columns].map(([name, { analysis }]) => {
    const pin = iconButton("chart", `Chart ${name}`, () => charts.togglePin(name));
    readouts.add(() => {
      const pinned = String(charts.pinned.value.includes(name));
      if (pin.ariaPressed !== pinned) pin.ariaPressed = pinned;
    });
    return row(el("span", {}, name, analysis && analysisTag()), readouts.field(name), pin);
  });
  const label = `Filter ${rows.length} fields`;
  const filter = el("input", { type: "search", placeholder: label, "aria-label": "Filter fields" });
  const none = el("p", { class: "empty", hidden: "" }, "No field has such a name.");
  filter.addEventListener("input", () => {
    const wanted = filter.value.split(/\s+/).map(letters);
    [...recording.columns.keys()].map(letters).forEach((name, i) => {
      rows[i].hidden = !wanted.every((word) => name.includes(word));
    });
    none.hidden = rows.some((line) => !line.hidden);
  });
  return {
    nodes: [el("div", "section", filter, table("fields", [], rows), none)],
    update: readouts.update,
  };
}

/**
 * So that `totalHits`, `total_hits` and "Total hits" find each other.
 * @param {string} name
 */
function letters(name) {
  return name.toLowerCase().replaceAll("_", "");
}
