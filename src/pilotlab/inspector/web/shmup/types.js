// What the server sends. `inspector/shmup` says how each part is made.

/** @import { Header, Recording } from "../shell/recording.js" */

/** @typedef {Float32Array | Float64Array} Floats */
/** @typedef {[colour: string, points: [number, number][]][]} Sprite */
/** @typedef {{space: string, inks: Record<string, string>, kinds: string[], sprites: Sprite[]}} Art */

/**
 * @typedef {object} RunFacts
 * @property {string} key by which the server knows it
 * @property {string} title
 * @property {string} pilot
 * @property {boolean} plans
 * @property {boolean | null} prediction_reuse as recorded
 * @property {string[]} without
 * @property {boolean} default_reuse
 * @property {string | null} other_pilot_version a sentence, if the planner has changed since
 * @property {number | null} picture_aspect if it holds an emulated game's own pictures
 * @property {Art} art
 */

/** @typedef {Recording<Header & RunFacts>} Run */

/**
 * @typedef {object} Outcome
 * @property {string} stage
 * @property {string} mission
 * @property {boolean} verified
 * @property {number} contact_frame
 * @property {number} contact_id
 * @property {number} clearance_px
 */

/**
 * One decision.
 * @typedef {object} Digest
 * @property {number} run
 * @property {number} frame
 * @property {string} command
 * @property {Outcome | null} outcome
 * @property {Record<string, number | null>} work
 */

/**
 * A recorded frame.
 * @typedef {object} Scene
 * @property {number} frame
 * @property {[number, number]} size
 * @property {string} level
 * @property {number} full_shield
 * @property {Floats} sprites rows of sprite, x, y, half width, half height and angle
 * @property {Floats} boxes rows of id, kind, x, y, half width, half height, form, and a turned
 *   shape's half length, half thickness, corner radius and angle
 * @property {Floats} spans rows of x, y, x and y
 * @property {Floats | null} maneuver rows of x and y
 * @property {Digest | null} digest
 */

/**
 * @typedef {object} Path
 * @property {"root" | "member" | "script"} role
 * @property {number} id
 * @property {number} root_id
 * @property {boolean} on_screen
 * @property {Floats} segments rows of x, y, x and y
 * @property {[number, number][]} marks
 */

/** @typedef {{digest: Digest, maneuver: Floats, paths: Path[]}} Analysis */
/** @typedef {[name: string, value: number | string | null, unit: string][] | null} BodyState */

export {};
