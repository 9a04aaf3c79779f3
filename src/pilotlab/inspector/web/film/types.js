/** @import { Packet, Span } from "../shell/api.js" */
/** @import { Header, Recording } from "../shell/recording.js" */

/**
 * @typedef {object} FilmFields
 * @property {string} title the scene's name
 * @property {{width: number, height: number, stride: number, band_height: number, subtile_width: number, fps: number}} film
 * @property {{mode: "off" | "observe" | "reorder" | "priors", budget: number | null}} schedule
 * @property {string | null} seed_note if the run is no scheduler result
 */

/**
 * @typedef {object} Reel
 * @property {string[]} band_keys the numbers that each band has
 * @property {Record<string, string[]>} band_words for those that stand for words
 * @property {{png: Span, samples: Span | null, would_orders: Span | null, subtiles: Span, bands: Span, hash: string}[]} frames
 */

/** @typedef {Recording<Header & FilmFields> & {reel: Packet<Reel>}} Film */

/** @typedef {"picture" | "yield" | "candidates" | "order"} Layer */

export {};
