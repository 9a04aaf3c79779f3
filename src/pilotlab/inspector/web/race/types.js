// What the server sends of a race. `inspector/race/` writes these.

/** @import { Entry } from "../shell/library.js" */
/** @import { Header, Recording } from "../shell/recording.js" */

/** @typedef {[x: number, y: number]} Point */

/**
 * @typedef {object} Piece
 * @property {"asphalt" | "dirt" | "ice"} surface
 * @property {number} level a bridge is above 0
 * @property {number[]} hidden the pieces on another level
 * @property {Point[]} outline
 * @property {Point[][]} holes
 * @property {Point[][]} walls
 */

/**
 * In metres from `origin`.
 * @typedef {object} Track
 * @property {string} name
 * @property {string} hash
 * @property {Point} origin
 * @property {{x_m: number, y_m: number, heading_rad: number}} start
 * @property {number[] | null} finish of an open road: x and y of the line's two ends
 * @property {number} mean_width_m
 * @property {number} car_length_m of the car that suits it
 * @property {Piece[]} pieces
 * @property {string} document to send back unread
 */

/** @typedef {{width_m: number}} Car and its other parameters, to send back unread */

/** @typedef {{hash: string, car: Car, document: string}} Policy */

/** @typedef {{column: string, kind: string, angle_deg?: number, range_m?: number}} Sensor */

/**
 * What a recording of poses alone lacks.
 * @typedef {object} Drive
 * @property {string | null} policy_hash
 * @property {Policy | null} policy
 * @property {Car | null} car
 * @property {number[][][] | null} weights by layer, unit and input
 * @property {Sensor[]} sensors
 * @property {number[]} hidden_layers
 * @property {string[]} hidden_columns
 * @property {string[]} bodies what the columns of each box and opponent begin with
 * @property {string[]} output_slots
 * @property {{control: string, low: number, high: number}[]} control_ranges
 * @property {{laps: number, lap_s: number | null, status: string} | null} summary
 */

/**
 * @typedef {object} Lap
 * @property {number} start_s
 * @property {number} end_s
 * @property {number} start_m over all laps, the way that this lap runs
 * @property {boolean} reverse against the track’s direction
 * @property {boolean} standing
 * @property {number} stood_s on the way
 */

/**
 * How a recording goes round its track.
 * @typedef {object} Course
 * @property {number | null} lap_m
 * @property {Lap[]} laps
 * @property {boolean} recorded the laps are the simulator’s own
 * @property {boolean} reverse its track positions count against the track’s direction
 * @property {boolean} standing it begins at rest
 * @property {number} start_s when the car set off
 * @property {number} start_m
 * @property {number} end_s when it last stopped
 */

/**
 * What a real car’s log has beside its columns.
 * @typedef {{notes: string[], topics: Record<string, string>, scans: string | null}} Logged
 */

/**
 * What a replay of AI Learns To Drive has beside its columns. `metrics` has each one’s name by column.
 * @typedef {Pick<Drive, "sensors" | "output_slots" | "control_ranges">
 *   & {version: number, metrics: Record<string, string>}} Game
 */

/**
 * @typedef {object} RaceFields
 * @property {string[]} doubts signs of other coordinates or units than the track’s
 * @property {Track | null} track
 * @property {number | null} car_length_m
 * @property {number | null} car_width_m
 * @property {Drive | null} drive
 * @property {Logged | null} logged
 * @property {Game | null} game
 * @property {Course | null} course
 * @property {number[]} breaks the samples that do not follow on from the one before
 */

/**
 * Where a single lap comes from. Its track positions are `way` times the whole’s, less `before_m`.
 * @typedef {{number: number, whole: Race, way: number, before_m: number}} LapSource
 */

/**
 * `driver` is the label of the policy that the page recorded it with.
 * @typedef {Recording<Header & RaceFields> & {lap?: LapSource, driver?: string}} Race
 */

/**
 * In the track file's own coordinates.
 * @typedef {object} Route
 * @property {boolean} available
 * @property {string | null} reason
 * @property {string | null} place
 * @property {Point | null} place_xy
 * @property {boolean} closed false on an open road
 * @property {Point[]} points
 * @property {number[]} pieces of the segment that leaves each point
 * @property {number} length_m
 * @property {number} clearance_m
 * @property {number} margin_m
 */

/**
 * @typedef {object} IdealLap
 * @property {string} car
 * @property {number} car_length_m
 * @property {number} body_clearance_m
 * @property {number} lap_s from a standing start
 * @property {number} flying_lap_s
 * @property {number[]} speed_mps at each point
 * @property {number[]} standing_s when each point is reached
 * @property {number[]} flying_s
 * @property {number[]} track_position_m of each point, and then of the lap’s end
 */

/** @typedef {Route & IdealLap} RacingLine */

/**
 * @typedef {object} Generation
 * @property {number} generation
 * @property {number} ticks
 * @property {number} mean_reward
 * @property {number} best_reward
 * @property {number | null} lap_s
 * @property {number | null} best_lap_s
 */

/**
 * How one generation's champion drove in the race of generations.
 * @typedef {object} Champion
 * @property {number} generation
 * @property {number | null} trained_ticks
 * @property {string} colour
 * @property {boolean} best it is the folder's policy
 * @property {string} status
 * @property {number} ticks that it drove
 * @property {number | null} lap_s
 */

/** @typedef {{name: string, generations: Generation[], folder?: Entry, champions?: Champion[]}} Training */

export {};
