import { el, setText } from "../shell/dom.js";
import { plain } from "../shell/numbers.js";
import { emptyView } from "../shell/panel.js";
import { button, tag } from "../shell/widgets.js";

/** @import { View } from "../shell/panel.js" */
/** @import { Signal } from "../shell/signal.js" */
/** @import { Field } from "./field.js" */

/**
 * A row for each place. The rows stay put and their content changes, so one can be clicked in play.
 * @param {Field | null} field
 * @param {Signal<number | null>} chosen a generation
 * @returns {View}
 */
export function standingsView(field, chosen) {
  if (!field?.champions.length) return emptyView("No champion yet.");
  /** @type {number[]} */
  let order = [];
  const rows = field.champions.map((_, place) => {
    const [dot, name, result] = [el("i"), el("span", "clip"), el("span", "value")];
    const best = tag("best", "good", "The run’s policy");
    const choose = () => {
      const { generation } = field.champions[order[place]];
      chosen.value = chosen.value === generation ? null : generation;
    };
    const row = button("item", choose, el("small", {}, `${place + 1}`), dot, name, best, result);
    return { row, dot, name, best, result };
  });
  /** @param {number} index */
  const update = (index) => {
    const before = order;
    order = field.standings(index);
    order.forEach((car, place) => {
      const [{ row, dot, name, best, result }, champion] = [rows[place], field.champions[car]];
      setText(result, field.result(car, index));
      const state = field.state(car, index);
      if (row.dataset.state !== state) row.dataset.state = state;
      if (before[place] === car) return;
      setText(name, `Generation ${plain(champion.generation)}`);
      dot.style.background = champion.colour;
      best.hidden = !champion.best;
      row.ariaPressed = String(champion.generation === chosen.value);
    });
  };
  return { nodes: [el("div", "standings", ...rows.map(({ row }) => row))], update };
}
