import { el, fill, onDrag, setText } from "../shell/dom.js";
import { counted, fixed } from "../shell/numbers.js";
import { paint, Signal, watch } from "../shell/signal.js";
import { theme } from "../shell/theme.js";
import { Viewport } from "../shell/viewport.js";
import { iconButton, tag } from "../shell/widgets.js";
import { drawFilledIn, drawFrame, drawMarks, subtileAt } from "./draw.js";
import { modeName } from "./frame.js";

/** @import { Frame } from "./frame.js" */
/** @import { Showing } from "./showing.js" */

const CLICK_PX = 4;
/** @type {Record<string, [text: string, kind: string]>} */
const PHASES = {
  cold_start_seed_only: ["Seed frame", "warning"],
  cold_start_prior_ranked: ["Ranked by priors", "good"],
  mixed_warm_start: ["Partly ranked", "good"],
  warm_start_ranked: ["Ranked", "good"],
};

/** One film's picture, with its name above and its figures below. */
export class Screen {
  /**
   * A damaged picture is null.
   * @type {Signal<{frame: Frame, picture: ImageBitmap | null, filled: OffscreenCanvas | null} | null>}
   */
  #shown = new Signal(null);
  #decoding = false;
  #showing;
  #side;

  /**
   * @param {Showing} showing
   * @param {0 | 1} side
   * @param {Viewport["offset"]} [offset] to pan and zoom with another screen
   */
  constructor(showing, side, offset) {
    this.#showing = showing;
    this.#side = side;
    this.viewport = new Viewport(side ? "The second film" : "The film");
    const { viewport } = this;
    if (offset) viewport.offset = offset;
    const [heading, footer, blank] = [el("header"), el("footer", "clip value"), el("p", "empty")];
    const picture = el("div", "picture", blank, viewport.element);
    this.element = el("figure", `screen ${side ? "second" : "first"}`, heading, picture, footer);
    const { first, second, frames, layer, grid, markStale, step, selectedY, pointer } = showing;
    watch([frames], () => this.#decode());
    this.#listen();

    const phase = el("span");
    watch([first, second], () => {
      const film = showing.films[side];
      this.element.hidden = !film;
      if (!film) return;
      const { name, seed_note } = film.header;
      fill(
        heading,
        second.value && el("i", "swatch"),
        el("strong", {}, modeName(film)),
        seed_note ? tag("No scheduler result", "bad", seed_note) : phase,
        el("span", { class: "clip", title: name }, name),
        side === 1 && iconButton("close", "Close the second film", () => (second.value = null)),
      );
    });
    const view = [this.#shown, viewport.size, viewport.offset, theme];
    paint([...view, layer, grid, markStale, step], () => {
      const { frame, picture, filled } = this.#shown.value ?? {};
      const context = this.#begin(viewport.back);
      if (frame && picture) drawFrame(context, viewport.camera.scale, frame, picture, showing);
      if (frame && filled && markStale.value && layer.value === "picture") {
        drawFilledIn(context, frame, filled);
      }
      blank.hidden = Boolean(picture);
      setText(blank, frame ? "This frame’s picture is damaged." : "This film has no such frame.");
      fill(phase, frame && phaseTag(frame));
    });
    paint([...view, selectedY, pointer, step], () => {
      const [frame, context] = [this.#shown.value?.frame, this.#begin(viewport.front)];
      if (frame) drawMarks(context, viewport.camera.scale, frame, showing);
      setText(footer, frame ? figures(frame, showing) : "");
    });
  }

  /** A picture and its tables appear together. While one decodes, playback may pass others by. */
  async #decode() {
    if (this.#decoding) return;
    const wanted = () => this.#showing.frames.value[this.#side] ?? undefined;
    this.#decoding = true;
    this.element.ariaBusy = "true";
    for (let frame = wanted(); frame !== this.#shown.value?.frame; frame = wanted()) {
      const decoded = Promise.all([frame?.picture(), frame?.filledIn()]);
      const [picture = null, filled = null] = await decoded.catch(() => []);
      this.#shown.value?.picture?.close();
      this.#shown.value = frame ? { frame, picture, filled } : null;
    }
    this.#decoding = false;
    this.element.ariaBusy = "false";
  }

  /** @param {HTMLCanvasElement} canvas */
  #begin(canvas) {
    const { viewport } = this;
    const { width = 1, height = 1 } = this.#shown.value?.frame.film.header.film ?? {};
    const room = viewport.size.value;
    const scale = Math.min(room.width / width, room.height / height);
    viewport.aim({ x: width / 2, y: -height / 2, scale });
    const context = viewport.begin(canvas);
    context.scale(1, -1); // a film's y points down
    return context;
  }

  #listen() {
    const [{ viewport }, { pointer, selectedY }] = [this, this.#showing];
    /** @type {(event: MouseEvent) => [number, number]} */
    const pixel = (event) => {
      const [x, y] = viewport.pointAt(event);
      return [x, -y];
    };
    viewport.element.addEventListener("pointermove", (event) => (pointer.value = pixel(event)));
    viewport.element.addEventListener("pointerleave", () => (pointer.value = null));
    onDrag(
      viewport.element,
      () => {},
      (event, press) => {
        const frame = this.#shown.value?.frame;
        if (!frame || Math.hypot(event.x - press.x, event.y - press.y) > CLICK_PX) return;
        selectedY.value = subtileAt(frame, pixel(event)) && pixel(event)[1];
      },
    );
  }
}

/** @param {Frame} frame */
function phaseTag(frame) {
  const [{ mode }, phase] = [frame.film.header.schedule, frame.summary("framePhase")];
  if (mode === "off" || mode === "observe") return tag("Left to right");
  return tag(...PHASES[phase], phase);
}

/**
 * Of the subtile under the pointer, or else of all that is shown.
 * @param {Frame} frame
 * @param {Showing} showing
 */
function figures(frame, { pointer, step }) {
  const under = subtileAt(frame, pointer.value);
  if (under) {
    const { band, subtile, index } = under;
    const [place, ordinal] = [`Band ${band}, subtile ${subtile}`, frame.ordinals[index]];
    if (!ordinal) return `${place}: stale, kept from an earlier frame`;
    const hits = `${counted(frame.hits[index], "hit")} of ${counted(frame.rays[index], "ray")}`;
    return `${place}: step ${ordinal}, ${hits}, ${frame.noCandidate[index]} with no candidate`;
  }
  const hits = counted(frame.film.at("totalHits", frame.number), "hit");
  const [share, stale] = [frame.shareAt(step.value), frame.film.at("staleSubtiles", frame.number)];
  const found = step.value < frame.steps && share >= 0 ? `${fixed(100 * share, 1)}% of ` : "";
  const kept = stale ? ` · ${counted(stale, "stale subtile")}` : "";
  const filled =
    frame.film.columns.has("filledPixels") && frame.film.at("filledPixels", frame.number);
  const guessed = filled ? ` · ${counted(filled, "pixel")} filled in` : "";
  const rays = counted(frame.film.at("rays", frame.number), "ray");
  return `${found}${hits} · ${rays}${kept}${guessed}`;
}
