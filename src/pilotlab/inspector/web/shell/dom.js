// Elements are built from text nodes only, so a name from a file can never become markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | null | undefined>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] a string is the class
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes]
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes | string} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  const named = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (value != null) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * For text that changes in every frame: it keeps the node, and skips what is already there.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  const node = element.firstChild;
  if (!(node instanceof Text)) element.textContent = text;
  else if (node.data !== text) node.data = text;
}

/**
 * Call `move` from a press of the main button until its release.
 * @param {HTMLElement} element
 * @param {(event: PointerEvent, previous: PointerEvent, press: PointerEvent) => void} move
 * @param {(event: PointerEvent, press: PointerEvent) => void} [end]
 */
export function onDrag(element, move, end) {
  element.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    const drag = new AbortController();
    let previous = press;
    /** @param {PointerEvent} event */
    const moved = (event) => {
      move(event, previous, press);
      previous = event;
    };
    element.setPointerCapture(press.pointerId);
    element.addEventListener("pointermove", moved, drag);
    element.addEventListener("pointerup", (event) => end?.(event, press), drag);
    for (const type of ["pointerup", "pointercancel"]) {
      element.addEventListener(type, () => drag.abort(), drag);
    }
    moved(press);
  });
}

/**
 * How far across the element the pointer is, from 0 to 1.
 * @param {Element} element
 * @param {MouseEvent} event
 */
export function shareAcross(element, event) {
  const { left, width } = element.getBoundingClientRect();
  return Math.min(1, Math.max(0, (event.clientX - left) / width));
}

/**
 * The factor by which a turn of the wheel magnifies.
 * @param {WheelEvent} event
 */
export function wheelZoom(event) {
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  return Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)); // a pinch arrives with ctrlKey
}
