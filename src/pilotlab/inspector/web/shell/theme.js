import { Signal, watch } from "./signal.js";

const SAVED = "pilotlab-theme";
const systemIsLight = matchMedia("(prefers-color-scheme: light)");
const preferred = () => localStorage.getItem(SAVED) ?? (systemIsLight.matches ? "light" : "dark");

export const theme = new Signal(preferred());
systemIsLight.addEventListener("change", () => (theme.value = preferred()));

/** @type {Map<string, string>} */
const colours = new Map();
watch([theme], () => {
  document.documentElement.dataset.theme = theme.value;
  colours.clear();
});

export function switchTheme() {
  theme.value = theme.value === "dark" ? "light" : "dark";
  localStorage.setItem(SAVED, theme.value);
}

/**
 * A custom property of the style sheets, for drawing on a canvas.
 * @param {string} name
 */
export function colour(name) {
  const value =
    colours.get(name) || getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  colours.set(name, value);
  return value;
}

/** @param {number} pixels */
export function font(pixels) {
  return `${pixels}px Inter, system-ui, sans-serif`;
}
