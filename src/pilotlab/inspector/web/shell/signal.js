/**
 * A value that tells its watchers when it changes.
 * @template T
 */
export class Signal {
  /** @type {T} */
  #value;
  /** @type {(() => void)[]} */
  #watchers = [];

  /** @param {T} value */
  constructor(value) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    if (value === this.#value) return;
    this.#value = value;
    for (const watcher of this.#watchers) watcher();
  }

  /** @param {() => void} watcher */
  subscribe(watcher) {
    this.#watchers.push(watcher);
  }
}

/** @typedef {{subscribe(watcher: () => void): void}[]} Sources */

/**
 * Run `action` now, and after each change.
 * @param {Sources} sources
 * @param {() => void} action
 */
export function watch(sources, action) {
  for (const source of sources) source.subscribe(action);
  action();
}

/** @type {(() => void)[]} */
const painters = [];
/** @type {Set<() => void>} */
const due = new Set();

/**
 * Like `watch`, but once a frame however much has changed, and in the order of these calls.
 * @param {Sources} sources
 * @param {() => void} draw
 */
export function paint(sources, draw) {
  painters.push(draw);
  watch(sources, () => {
    if (!due.size) requestAnimationFrame(paintDue);
    due.add(draw);
  });
}

export function paintDue() {
  const drawing = painters.filter((draw) => due.has(draw));
  due.clear();
  for (const draw of drawing) {
    try {
      draw();
    } catch (error) {
      reportError(error);
    }
  }
}
