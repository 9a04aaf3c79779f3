// The heat maps: what each shows of a subtile, and in which colours.

/** @import { Frame } from "./frame.js" */
/** @import { Layer } from "./types.js" */

/**
 * @typedef {object} Heat
 * @property {string} title
 * @property {[string, string]} ends of the scale
 * @property {string[]} ramp
 * @property {(frame: Frame, index: number) => number} share from 0 to 1
 * @property {(frame: Frame, index: number) => number} label where a subtile has room for one
 */

// Both rise steadily in lightness, so they read in grey too.
const COOL = ["#1d1f4b", "#28578f", "#1f948f", "#62c866", "#f7ea4a"];
const WARM = ["#fff2b3", "#ffa94d", "#e04f5f", "#86298a", "#23174d"];

/** @type {Partial<Record<Layer, Heat>>} */
export const HEATS = {
  yield: {
    title: "Hits over rays",
    ends: ["0", "1"],
    ramp: COOL,
    share: (frame, i) => frame.hits[i] / frame.rays[i] || 0,
    label: (frame, i) => frame.hits[i],
  },
  candidates: {
    title: "Rays with a candidate",
    ends: ["none", "all"],
    ramp: COOL,
    share: (frame, i) => 1 - frame.noCandidate[i] / frame.rays[i] || 0,
    label: (frame, i) => frame.rays[i] - frame.noCandidate[i],
  },
  order: {
    title: "Traced",
    ends: ["first", "last"],
    ramp: WARM,
    share: (frame, i) => (frame.ordinals[i] - 1) / (frame.steps - 1) || 0,
    label: (frame, i) => frame.ordinals[i],
  },
};

/**
 * From a share to red, green and blue.
 * @param {string[]} ramp
 * @returns {(share: number) => number[]}
 */
export function blender(ramp) {
  const stops = ramp.map(channels);
  return (share) => {
    const place = Math.min(1, Math.max(0, share)) * (stops.length - 1);
    const index = Math.min(Math.floor(place), stops.length - 2);
    return stops[index].map((low, c) => low + (place - index) * (stops[index + 1][c] - low));
  };
}

/** @param {string} hex */
export function channels(hex) {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}
