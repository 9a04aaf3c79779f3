// What is selected and open, and what each thing belongs to.

import { call } from "../shell/api.js";
import { isTrackFile, readRecording } from "../shell/files.js";
import { found, inFolder, library } from "../shell/library.js";
import { Recording } from "../shell/recording.js";
import { Signal } from "../shell/signal.js";
import { bestLap, lapOf } from "./excerpt.js";

/** @import { Source } from "../shell/files.js" */
/** @import { Entry } from "../shell/library.js" */
/** @import { Shell } from "../shell/shell.js" */
/** @import { Policy, Race, Route, Track, Training } from "./types.js" */

/**
 * The key of a track or policy that a recording, or a dropped file, brought. The user did not select it, so the next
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
  /** @type {Signal<Race | null>} or one of its laps; a drive belongs to the track and the policy */
  recording;
  /** @type {Signal<Race | null>} belongs to the track; it has its own policy */
  ghost = new Signal(null);
  /** @type {Signal<Route | "planning" | null>} belongs to the track alone */
  route = new Signal(null);
  /** @type {Signal<Training | null>} belongs to the policy */
  training = new Signal(null);
  #shell;
  #routeRequests = 0;
  /** The user has chosen which lap of the ghost is on show. */
  #ghostIsChosen = false;

  /** @param {Shell} shell */
  constructor(shell) {
    this.#shell = shell;
    this.recording = shell.recording;
    const doubted = new WeakSet();
    for (const run of [this.recording, this.ghost]) {
      run.subscribe(() => {
        const { name, doubts } = run.value?.header ?? {};
        if (!doubts?.length || doubted.has(doubts)) return;
        doubted.add(doubts);
        shell.notices.warn(`Check ${name}`, doubts.join(" "));
      });
    }
  }

  /** @param {string} key empty for none */
  pickTrack(key) {
    return this.#takeTrack(key, () => (key ? call("race/track", { key }) : null));
  }

  /**
   * @param {string} key
   * @param {() => Promise<{header: any}> | null} load
   */
  #takeTrack(key, load) {
    return this.#shell.notices.run("Loading the track", "Track refused", async () => {
      const track = (await load())?.header ?? null;
      const isSame = track && track.hash === this.track.value?.hash;
      // A log of poses belongs to no track, and a drive that came without one has been waiting.
      /** @param {Race | null} run @param {Track | null} onto */
      const carry = async (run, onto) => {
        const isBound = run?.header.drive || run?.header.game;
        if (!run || isSame || (isBound && this.track.value)) return null;
        const selection = { track: onto?.document, moved: true };
        return Object.assign(await readRace(asFile(run), selection), { source: run.source });
      };
      /** @type {Race | null} */
      const log = await carry(this.recording.value, track);
      const own = track ? null : (log?.header.track ?? null);
      const ghost = await carry(this.ghost.value, track ?? own);
      this.#setTrack(track ?? own, own ? BROUGHT : key);
      if (track?.note)
        this.#shell.notices.warn(
          `${key === BROUGHT ? "About" : "Options for"} ${track.name}`,
          track.note,
        );
      if (ghost && this.track.value) this.ghost.value = ghost;
      if (log) this.recording.value = log;
    });
  }

  /** @param {number | null} number without one, the whole recording */
  showLap(number) {
    const [recording, ghost] = [this.recording.value, this.ghost.value];
    if (!recording) return;
    this.recording.value = lapOf(recording, number);
    if (ghost && !this.#ghostIsChosen) this.#matchGhost(ghost);
  }

  /**
   * The fastest lap, unless one is on show already.
   * @param {number} [unless] the number of a lap to avoid
   */
  showSomeLap(unless) {
    const recording = this.recording.value;
    if (recording && !recording.lap) this.showLap(bestLap(recording, (_, n) => n !== unless));
  }

  /**
   * @param {Race} whole the recording or the ghost
   * @param {number} number
   */
  ghostLap(whole, number) {
    this.#ghostIsChosen = true;
    this.showSomeLap(whole === this.recording.value ? number : undefined);
    this.ghost.value = lapOf(whole, number);
  }

  keepAsGhost() {
    this.#ghostIsChosen = Boolean(this.recording.value?.lap);
    this.ghost.value = this.recording.value;
  }

  /** The selected policy, or else a bundled one, drives the way round that the recording does. */
  simulateGhost() {
    const { notices } = this.#shell;
    return notices.run("Driving (the first time, it compiles)", "No simulated lap", async () => {
      this.showSomeLap();
      const { course, car_length_m } = this.recording.value?.header ?? {};
      const [track, policy] = [this.track.value?.document, this.policy.value?.document];
      const asked = { track, policy, car_length_m, reverse: course?.reverse };
      /** @type {Race} */
      const ghost = new Recording(await call("race/simulate", asked));
      ghost.driver = this.#driver();
      this.#matchGhost(ghost);
      const cause = "The policy did not get round this track. Pick another one, and try again.";
      if (!ghost.header.course?.laps.length) notices.warn("No complete simulated lap", cause);
    });
  }

  /**
   * A single lap is set against the ghost's best of its kind, standing or flying.
   * @param {Race} ghost
   */
  #matchGhost(ghost) {
    const { lap, header } = this.recording.value ?? {};
    const { standing, reverse, start_m } = header?.course ?? {};
    const fromRest = standing && (start_m === 0 || !ghost.header.drive);
    const number = bestLap(ghost, (its) => its.standing === fromRest && its.reverse === reverse);
    this.#ghostIsChosen = false;
    this.ghost.value = lapOf(ghost, lap ? number : null);
  }

  /** The selected policy's name. A training folder's is named after the folder. */
  #driver() {
    const entries = [...found("policy"), ...library.value.bundled];
    const label = entries.find(({ key }) => key === this.policyKey.value)?.label;
    return label?.replace(/(\/policy)?\.json$/i, "");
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
      const asked = { track, policy, seconds, driver: this.#driver()?.split("/").at(-1) };
      /** @type {Race} */
      const recording = new Recording(await call("race/record", asked));
      recording.driver = this.#driver();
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
    if (source instanceof File && isTrackFile(source)) {
      const { name } = source;
      return this.#takeTrack(BROUGHT, () => call("race/track-file", { name }, { file: source }));
    }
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
    const recording = await readRace(source, {
      track: track?.document,
      policy: policy?.document,
      shown: track ? undefined : this.track.value?.document,
    });
    const { drive, course } = recording.header;
    const own = { track: recording.header.track, policy: drive?.policy ?? null };
    // A log of poses lies on the track that is there, and belongs to no policy.
    if (!track && (own.track || drive || !course))
      this.#setTrack(own.track, own.track ? BROUGHT : "");
    if (!policy && (drive || own.track)) this.#setPolicy(own.policy, own.policy ? BROUGHT : "");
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
      this.#matchGhost(await readRace(source, selection, { stay: true }));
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

/**
 * With the options that `pilotlab view` was given.
 * @type {typeof readRecording}
 */
function readRace(source, selection, how) {
  return readRecording(source, { ...selection, options: library.value.track_options }, how);
}

/** @param {Race} recording */
function asFile({ file, header }) {
  return new File([file], header.name);
}
