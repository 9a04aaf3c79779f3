import { svg } from "./dom.js";

const PATHS = {
  play: "M5 3v10l8-5z",
  pause: "M4.5 3.5h2v9h-2zM9.5 3.5h2v9h-2z",
  previous: "M4 3.5v9M12 4v8L6.5 8z",
  next: "M12 3.5v9M4 4v8l5.5-4z",
  back: "M13 8H3M7 4 3 8l4 4",
  record: "M8 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7z",
  open: "M2 12.5v-9h4l1.5 2H14v7z",
  download: "M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  ghost: "M3.5 13.5V7a4.5 4.5 0 0 1 9 0v6.5l-2.25-1.5L8 13.5 5.75 12zM6.5 6.5v1M9.5 6.5v1",
  more: "m4.5 6.5 3.5 3.5 3.5-3.5",
  theme: "M8 2.5a5.5 5.5 0 1 0 5.5 5.5A4 4 0 0 1 8 2.5z",
  keys: "M1.5 4h13v8.5h-13zM4.5 6.75h.01M8 6.75h.01M11.5 6.75h.01M5.5 9.75h5",
  close: "m4 4 8 8M12 4l-8 8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  chart: "M2 12l3.5-6 3.5 4 5-7",
  alert: "M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5h.01",
};
const SOLID = ["play", "pause", "previous", "next", "record"];

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const kind = SOLID.includes(name) ? "icon solid" : "icon";
  const attributes = { class: kind, viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
