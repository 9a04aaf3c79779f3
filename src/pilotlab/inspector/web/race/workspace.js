// What is selected and open, and what each thing belongs to.

import { call } from "../shell/api.js";
import { readRecording } from "../shell/files.js";
import { found, inFolder } from "../shell/library.js";
import { Recording } from "../shell/recording.js";
import { Signal } from "../shell/signal.js";

/** @import { Source } from "../shell/files.js" */
/** @import { Entry } from "../shell/library.js" */
/** @import { Shell } from "../shell/shell.js" */
/** @import { Policy, Race, Route, Track, Training } from "./types.js" */

/**
 * The key of a track or policy that a recording brought. The user did not select it, so the next
 * recording need not match it.
 */
export const BROUGHT = "brought";

const MISMATCH = /does not match the selected (track|policy)/;

export class Workspace {
  /** @type {Signal<Track | null>} */
  track = new Signal(null);
  /** @type {Signal<Policy | null>} */
  policy = new Signal(null);
  trackKey = new Signal("");
  policyKey = new Signal("");
  /** @type {Signal<Race | null>} belongs to the track and the policy */
  recording;
  /** @type {Signal<Race | null>} belongs to the track; it has its own policy */
  ghost = new Signal(null);
  /** @type {Signal<Route | "planning" | null>} belongs to the track alone */
  route = new Signal(null);
  /** @type {Signal<Training | null>} belongs to the policy */
  training = new Signal(null);
  #shell;
  #routeRequests = 0;

  /** @param {Shell} shell */
  constructor(shell) {
    this.#shell = shell;
    this.recording = shell.recording;
    for (const run of [this.recording, this.ghost]) {
      run.subscribe(() => {
        const { name, doubts } = run.value?.header ?? {};
        if (doubts?.length) shell.notices.warn(`Check ${name}`, doubts.join(" "));
      });
    }
  }

  /** @param {string} key empty for none */
  pickTrack(key) {
    return this.#shell.notices.run("Loading the track", "Track refused", async () => {
      const track = key ? (await call("race/track", { key })).header : null;
      // A log that came without a track has been waiting for one.
      const waiting = this.track.value ? null : this.recording.value;
      const selection = { track: track?.document };
      const placed = waiting && (await readRecording(asFile(waiting), selection));
      this.#setTrack(track, key);
      if (track?.note) this.#shell.notices.warn(`Options for ${track.name}`, track.note);
      if (placed) this.recording.value = Object.assign(placed, { source: waiting.source });
    });
  }

  /** @param {string} key empty for none */
  pickPolicy(key) {
    return this.#shell.notices.run("Loading the policy", "Policy refused", async () => {
      const policy = key ? (await call("race/policy", { key })).header : null;
      const drive = this.recording.value?.header.drive;
      const before = drive?.policy_hash ?? this.policy.value?.hash;
      if (drive && before && policy?.hash !== before) this.recording.value = null;
      this.#setPolicy(policy, key);
      await this.#showTraining(found("policy").find((entry) => entry.key === key)?.folder);
    });
  }

  /** @param {number | null} seconds null for a lap */
  record(seconds) {
    const { notices } = this.#shell;
    return notices.run("Recording (the first time, it compiles)", "Not recorded", async () => {
      const [track, policy] = [this.track.value?.document, this.policy.value?.document];
      /** @type {Race} */
      const recording = new Recording(await call("race/record", { track, policy, seconds }));
      recording.trust = { state: "fresh", text: "Recorded by this inspector just now." };
      recording.source = asFile(recording);
      this.recording.value = recording;
      const summary = recording.header.drive?.summary;
      if (seconds === null && summary && !summary.laps) {
        const ending = summary.status === "active" ? "still driving" : summary.status;
        const when = `${recording.times.at(-1)?.toFixed(1)} s`;
        const cause = `The recording ends after ${when}; the car’s status: ${ending.replace("_", " ")}.`;
        notices.warn("No complete lap", cause);
      }
    });
  }

  /**
   * @param {Source} source
   * @param {boolean} [insist] if it does not match what is selected, clear the selection
   * @returns {Promise<void>}
   */
  open(source, insist = false) {
    /** @param {Signal<string>} key */
    const selected = (key) => key.value !== "" && key.value !== BROUGHT;
    const work = async () => {
      const track = selected(this.trackKey) ? this.track.value : null;
      const policy = selected(this.policyKey) ? this.policy.value : null;
      await this.#show(source, track, policy).catch((error) => {
        if (!insist || !MISMATCH.test(error.message)) throw error;
        return this.#show(source, null, null);
      });
    };
    const anyway = {
      text: "Clear the selection and open it",
      action: () => this.open(source, true),
    };
    /** @param {string} message */
    const remedy = (message) => (MISMATCH.test(message) ? anyway : undefined);
    return this.#shell.notices.run("Opening", "Recording refused", work, remedy);
  }

  /**
   * @param {Source} source
   * @param {Track | null} track that it must match; without one it brings its own
   * @param {Policy | null} policy likewise
   */
  async #show(source, track, policy) {
    /** @type {Race} */
    const recording = await readRecording(source, {
      track: track?.document,
      policy: policy?.document,
    });
    const own = { track: recording.header.track, policy: recording.header.drive?.policy ?? null };
    if (!track) this.#setTrack(own.track, own.track ? BROUGHT : "");
    if (!policy) this.#setPolicy(own.policy, own.policy ? BROUGHT : "");
    this.recording.value = recording;
    if (!(source instanceof File)) await this.#showTraining(source.folder);
  }

  /** Back to the start page. */
  close() {
    return this.#shell.notices.run("Closing", "Not closed", async () => {
      this.#setTrack(null, "");
      this.#setPolicy(null, "");
    });
  }

  /** @param {Source} source */
  openGhost(source) {
    return this.#shell.notices.run("Opening the ghost", "Ghost refused", async () => {
      const selection = { track: this.track.value?.document };
      this.ghost.value = await readRecording(source, selection, { stay: true });
    });
  }

  /** @param {Entry} folder */
  openTraining(folder) {
    const best = inFolder(folder, "recording", "best.mcap");
    const policy = inFolder(folder, "policy", "policy.json");
    if (best) return this.open(best);
    if (policy) return this.pickPolicy(policy.key);
    return this.#shell.notices.run("Opening", "Folder refused", () =>
      this.#showTraining(folder.key),
    );
  }

  /**
   * It runs beside other work, and its answer is dropped if the track has changed meanwhile.
   * @param {number} [margin_m] by default half the width of the car
   */
  async suggestRoute(margin_m = this.#halfWidth()) {
    const request = ++this.#routeRequests;
    const wanted = () => request === this.#routeRequests;
    this.route.value = "planning";
    try {
      const asked = { track: this.track.value?.document, margin_m };
      const { header } = await call("race/route", asked, { wanted });
      if (wanted()) this.route.value = header;
    } catch (error) {
      if (!wanted()) return;
      this.clearRoute();
      this.#shell.notices.warn("No suggested route", /** @type {Error} */ (error).message);
    }
  }

  clearRoute() {
    this.#routeRequests += 1;
    this.route.value = null;
  }

  #halfWidth() {
    const width = this.recording.value?.header.car_width_m ?? this.policy.value?.car.width_m;
    return width ? width / 2 : undefined;
  }

  /**
   * @param {Track | null} track
   * @param {string} key
   */
  #setTrack(track, key) {
    if (!track || track.hash !== this.track.value?.hash) {
      this.recording.value = this.ghost.value = null;
      this.clearRoute();
    }
    this.track.value = track;
    this.trackKey.value = key;
  }

  /**
   * @param {Policy | null} policy
   * @param {string} key
   */
  #setPolicy(policy, key) {
    if (!policy || policy.hash !== this.policy.value?.hash) this.training.value = null;
    this.policy.value = policy;
    this.policyKey.value = key;
  }

  /** @param {string | undefined} key of a folder, which may be a training folder */
  async #showTraining(key) {
    const folder = found("training").find((entry) => entry.key === key);
    if (!folder) return;
    try {
      this.training.value = { ...(await call("race/training", { key })).header, folder };
    } catch (error) {
      this.#shell.notices.fail("No learning curve", error, () => this.#showTraining(key));
    }
  }
}

/** @param {Race} recording */
function asFile({ file, header }) {
  return new File([file], header.name);
}
