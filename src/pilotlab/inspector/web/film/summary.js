// The panel's tab for the whole frame.

import { el, fill, setText, svg } from "../shell/dom.js";
import { plain } from "../shell/numbers.js";
import { row, section, table } from "../shell/widgets.js";
import { modeName } from "./frame.js";

/** @import { View } from "../shell/panel.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Showing } from "./showing.js" */

const PLOT = { left: 34, top: 6, width: 322, height: 96 };
/** The log's keys, as people would say them. */
const GROUPS = {
  "How early hits came": {
    execTop1Share: "Share in the first subtile",
    execTop2Share: "in the first two",
    execTop3Share: "in the first three",
    avgFirstHitOrdinal: "Mean step of the first hit",
    avgHit50Ordinal: "of half the hits",
  },
  "Had it been ranked": {
    wouldTop1Share: "Share in the first subtile",
    wouldTop2Share: "in the first two",
    wouldTop3Share: "in the first three",
    wouldFirstHitOrdinal: "Mean step of the first hit",
    wouldHit50Ordinal: "of half the hits",
  },
  Preview: { filledPixels: "Pixels filled in, not traced" },
  Counts: {
    rays: "Rays",
    totalHits: "Hits",
    bandsWithHits: "Bands with hits",
    priorBandsWithHits: "that had a prior",
    priorOnlyBandsWithHits: "that had only a prior",
    priorContribBandsWithHits: "that were ranked with one",
    staleSubtiles: "Stale subtiles",
    outOfSteps: "Rays out of steps",
  },
};

/** Rows with a cell for each film, which follow the frame. */
export class Cells {
  /** @type {[HTMLElement, number, (frame: Frame) => string][]} */
  #cells = [];

  /** @param {Showing} showing */
  constructor(showing) {
    this.showing = showing;
  }

  /**
   * @param {string} key
   * @param {(frame: Frame) => string} text
   */
  add(key, text) {
    return this.showing.films.map((_, side) => {
      const cell = el("span", { class: side ? "value second" : "value", "data-key": key });
      this.#cells.push([cell, side, text]);
      return cell;
    });
  }

  update() {
    for (const [cell, side, text] of this.#cells) {
      const frame = this.showing.frames.value[side];
      setText(cell, frame ? text(frame) : "–");
    }
  }
}

/**
 * @param {Showing} showing
 * @returns {View}
 */
export function summaryView(showing) {
  const { films } = showing;
  const cells = new Cells(showing);
  const headings = films.length > 1 ? ["", ...films.map(modeName)] : [];
  const groups = Object.entries(GROUPS)
    .filter(([, keys]) => films.some((film) => film.columns.has(Object.keys(keys)[0])))
    .map(([title, keys]) => {
      const rows = Object.entries(keys).map(([key, name]) => {
        const label = el("span", { title: key, class: /^[a-z]/.test(name) ? "more" : "" }, name);
        return row(label, ...cells.add(key, (frame) => frame.summary(key)));
      });
      return section(title, null, table("figures", headings, rows));
    });
  const label = "The share of the hits found, by subtiles traced in each band";
  const plot = svg("svg", { class: "gains", viewBox: "0 0 364 122", role: "img" });
  plot.ariaLabel = label;
  const verdict = el("p", { class: "callout", hidden: "" });
  const update = () => {
    cells.update();
    fill(plot, ...gains(showing));
    const [first, second] = showing.frames.value;
    verdict.hidden = !first || !second;
    const same = first?.hash === second?.hash;
    verdict.className = same ? "callout good" : "callout warning";
    const how = same ? "are identical in both films" : "differ between the films";
    setText(verdict, `This frame’s picture and arrays ${how}, by their recorded hashes.`);
  };
  const found = section("Hits found", "by subtiles traced in each band", plot, verdict);
  return { nodes: [found, ...groups], update };
}

/** @param {Showing} showing */
function gains({ frames, steps, shownStep }) {
  const { left, top, width, height } = PLOT;
  const x = (/** @type {number} */ step) => left + (width * step) / steps;
  const y = (/** @type {number} */ share) => top + height * (1 - share);
  if (!steps) return [];
  const rules = [0, 0.5, 1].flatMap((share) => [
    svg("path", { class: "rule", d: `M${left} ${y(share)}h${width}` }),
    svg("text", { x: left - 5, y: y(share) + 3, "text-anchor": "end" }, `${100 * share}%`),
  ]);
  const marks = [...new Set([0, Math.round(steps / 2), steps])].map((step) =>
    svg("text", { x: x(step), y: top + height + 14, "text-anchor": "middle" }, plain(step)),
  );
  const curves = frames.value.flatMap((frame, side) => {
    if (!frame || Number.isNaN(frame.shares[0])) return [];
    const shares = frame.shares.subarray(0, frame.steps + 1);
    const d = Array.from(shares, (share, step) => `H${x(step)}V${y(share)}`).join("");
    return svg("path", { class: side ? "curve second" : "curve", d: `M${left} ${y(0)}${d}` });
  });
  const now = svg("path", { class: "now", d: `M${x(shownStep)} ${top}v${height}` });
  return [...rules, ...marks, ...curves.reverse(), ...(shownStep < steps ? [now] : [])];
}
