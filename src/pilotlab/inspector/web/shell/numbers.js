export const NOT_RECORDED = "not recorded";

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * The last index whose value is at most `value`, or else 0.
 * @param {ArrayLike<number>} rising
 * @param {number} value
 */
export function lastAtMost(rising, value) {
  let [low, high] = [0, rising.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (rising[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

/**
 * @param {ArrayLike<number>} rising
 * @param {number} value
 */
export function nearestIndex(rising, value) {
  const index = lastAtMost(rising, value);
  return rising[index + 1] - value < value - rising[index] ? index + 1 : index;
}

/**
 * The value of `ys` where `xs` reaches `x`, held at both ends.
 * @param {ArrayLike<number>} xs rising
 * @param {ArrayLike<number>} ys
 * @param {number} x
 */
export function interpolate(xs, ys, x) {
  const index = lastAtMost(xs, x);
  const share = (x - xs[index]) / (xs[index + 1] - xs[index]);
  return share > 0 ? ys[index] + share * (ys[index + 1] - ys[index]) : ys[index];
}

/**
 * The least of 1, 2, 5, 10, 20 ... that is at least `size`.
 * @param {number} size
 */
export function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([1, 2, 5].find((step) => step * power >= size) ?? 10);
}

/**
 * At most about `count` round values from `low` to `high`.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
export function roundValues(low, high, count) {
  const step = roundStep((high - low) / Math.max(1, count));
  const first = Math.ceil(low / step);
  const length = step > 0 ? Math.floor(high / step) - first + 1 : 0;
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/**
 * @param {number} value NaN if it was not recorded
 * @param {number} digits
 */
export function fixed(value, digits) {
  if (Number.isNaN(value)) return NOT_RECORDED;
  const text = Math.abs(value) < 1e12 ? value.toFixed(digits) : value.toExponential(2);
  return text.replace(/^-(?=[0.]+$)/, "").replace("-", "−");
}

/**
 * @param {number} value
 * @param {number} digits
 */
export function signed(value, digits) {
  const text = fixed(value, digits);
  return value > 0 && /[1-9]/.test(text) ? `+${text}` : text;
}

const PLAIN = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} value */
export function plain(value) {
  return PLAIN.format(value + 0).replace("-", "−");
}

/** @param {number} value */
export function compact(value) {
  return COMPACT.format(value + 0).replace("-", "−");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${plain(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function clock(seconds) {
  const ms = Math.round(seconds * 1000);
  return `${Math.floor(ms / 60000)}:${((ms % 60000) / 1000).toFixed(3).padStart(6, "0")}`;
}
