// What is open and chosen, and what is known of the frame at the playhead.

import { library } from "../shell/library.js";
import { Signal, watch } from "../shell/signal.js";
import { Culprits } from "./culprits.js";
import { Feed } from "./feed.js";

/** @import { Shell } from "../shell/shell.js" */
/** @import { Analysis, BodyState, Run, Scene } from "./types.js" */

const LOOK_AHEAD = 25; // frames
export const BOX_VALUES = 11; // in a row of a scene's boxes

export class Replay {
  /** @type {Signal<Run | null>} */
  run;
  /** @type {Signal<boolean | null>} the analysis's prediction reuse; null for the recorded mode */
  mode = new Signal(library.value.prediction_reuse ?? null);
  planning = new Signal(true);
  /** @type {Signal<number | null>} a body's id, or 0 for the ship */
  selected = new Signal(null);
  showBoxes = new Signal(false);
  showSpans = new Signal(false);
  showManeuver = new Signal(true);
  showPaths = new Signal(false);

  /** @type {Feed<Scene>} */
  scenes = new Feed("shmup/scenes", (scene, { floats }) => ({
    ...scene,
    sprites: floats(scene.sprites, 32),
    boxes: floats(scene.boxes, 64),
    spans: floats(scene.spans, 32),
    maneuver: scene.maneuver && floats(scene.maneuver, 32),
  }));
  /** @type {Feed<Analysis>} */
  analyses = new Feed("shmup/analysis", ({ digest, maneuver, paths }, { floats }) => ({
    digest,
    maneuver: floats(maneuver, 32),
    paths: paths.map((/** @type {any} */ path) => ({
      ...path,
      segments: floats(path.segments, 32),
    })),
  }));
  /** @type {Feed<BodyState>} */
  states = new Feed("shmup/body", (state) => state);
  /** @type {Feed<Blob>} an emulated game's own */
  pictures = new Feed("shmup/pictures", (span, { blob }) => blob(span));

  /** @param {Shell} shell */
  constructor({ recording, playhead }) {
    const { scenes, analyses, states, mode, planning, selected, showPaths } = this;
    const run = (this.run = recording);
    this.playhead = playhead;
    const feeds = [scenes, analyses, states, this.pictures];
    /** Whatever changes what is known of the frame. */
    this.sources = [playhead.index, ...feeds.map(({ news }) => news)];

    run.subscribe(() => {
      for (const feed of feeds) feed.restart(null);
      selected.value = null;
      planning.value = Boolean(run.value?.header.plans) || mode.value !== null;
      scenes.restart(run.value);
    });
    mode.subscribe(() => (planning.value = true));
    watch([run, mode, planning, showPaths], () => this.#analyseAfresh());
    watch([selected], () =>
      states.restart(selected.value === null ? null : run.value, { body: selected.value }),
    );
    // After the present change has run its course, so that the playhead suits the recording.
    const ask = () => {
      const index = playhead.index.value;
      const ahead = playhead.playing.value ? Math.min(index + LOOK_AHEAD, playhead.last) : index;
      for (const feed of feeds) feed.want(index, ahead);
    };
    watch([...this.sources, playhead.playing], () => queueMicrotask(ask));
    /** @type {Culprits} */
    this.culprits = new Culprits(this);
  }

  get index() {
    return this.playhead.index.value;
  }

  get scene() {
    return this.scenes.at(this.index);
  }

  get analysis() {
    return this.analyses.at(this.index);
  }

  /**
   * Undefined for an object that is not in the frame.
   * @param {number} id
   */
  kindOf(id) {
    const boxes = this.scene?.boxes ?? [];
    const at = boxes.findIndex((value, i) => i % BOX_VALUES === 0 && value === id);
    return at < 0 ? undefined : this.run.value?.header.art.kinds[boxes[at + 1]];
  }

  get waiting() {
    return [this.scenes, this.analyses, this.states, this.pictures].some((feed) =>
      feed.awaits(this.index),
    );
  }

  /** Whether the analysis reuses predictions. */
  get reuses() {
    const header = this.run.value?.header;
    return this.mode.value ?? header?.prediction_reuse ?? header?.default_reuse;
  }

  /** The swarm paths to draw, or else why there are none. */
  get paths() {
    const cached = this.analysis?.paths ?? [];
    const selected = this.selected.value;
    const root = cached.find(({ id }) => id === selected)?.root_id ?? selected;
    const chosen = cached.filter((path) => selected === null || path.root_id === root);
    const shown = chosen.filter((path) => path.on_screen);
    /** @type {[unknown, string][]} */
    const reasons = [
      [!this.planning.value, "planning inactive"],
      [this.analyses.faultAt(this.index), "the analysis failed"],
      [!this.analysis, "analysing…"],
      [!cached.length, "nothing cached"],
      [!chosen.length, "filtered by selection"],
      [!shown.length, "paths offscreen"],
    ];
    return { shown, reason: reasons.find(([holds]) => holds)?.[1] };
  }

  /** Back to the first frame, with nothing selected or remembered. The mode and overlays stay. */
  reset() {
    this.playhead.stopAt(0);
    this.playhead.show(0, Infinity);
    this.selected.value = null;
    this.scenes.restart(this.run.value);
    this.#analyseAfresh();
  }

  #analyseAfresh() {
    this.analyses.restart(this.planning.value ? this.run.value : null, {
      prediction_reuse: this.mode.value,
      paths: this.showPaths.value,
    });
  }
}
