// A page shows one view, named in its address. To show another it loads again, so no view has
// to undo anything, and the browser's Back button returns to the one before.

import { el } from "./dom.js";
import { found, library, refreshLibrary } from "./library.js";

/** @import { Source } from "./files.js" */
/** @import { Shell } from "./shell.js" */

/**
 * `mount` fills the page, and begins to open `source`.
 * @typedef {{mount: (source: Source | undefined) => Promise<Shell>}} View
 */

const HANDOVER = "handover"; // the cache in which a file waits while the page loads again

export let currentView = "";

/** @param {Record<string, () => Promise<View>>} views the first is the usual one */
export async function start(views) {
  const loading = refreshLibrary();
  await loading.catch(() => {}); // said below, once there is a page to say it on
  const query = new URLSearchParams(location.search);
  const source = query.has("view") ? await handedOver(query) : firstRun();
  const wanted = query.get("view") ?? (source instanceof File ? "" : (source?.view ?? ""));
  currentView = Object.hasOwn(views, wanted) ? wanted : Object.keys(views)[0];
  document.body.dataset.view = currentView;
  const shell = await (await views[currentView]()).mount(source);
  shell.notices.run("Loading", "The inspector cannot start", () => loading);
}

/**
 * Leave for another view. The promise is never fulfilled, so the page stays busy until it goes.
 * @param {string} view
 * @param {Source} [source]
 * @returns {Promise<never>}
 */
export async function showView(view, source) {
  const query = new URLSearchParams({ view });
  if (source instanceof File) {
    query.set("file", source.name);
    query.set("ticket", crypto.randomUUID());
    await (await caches.open(HANDOVER)).put(`${query.get("ticket")}`, new Response(source));
  } else if (source) query.set("open", source.key);
  // Back must not revive a page that is waiting here for ever.
  addEventListener("pageshow", () => location.reload());
  location.assign(`?${query}`);
  return new Promise(() => {});
}

/**
 * A view's own style sheet.
 * @param {string} href from the page
 */
export function loadStyles(href) {
  const link = el("link", { rel: "stylesheet", href });
  document.head.append(link);
  return new Promise((loaded) => (link.onload = link.onerror = loaded));
}

/**
 * @param {URLSearchParams} query
 * @returns {Promise<Source | undefined>}
 */
async function handedOver(query) {
  const ticket = query.get("ticket");
  if (!ticket) return library.value.found.find((entry) => entry.key === query.get("open"));
  const cache = await caches.open(HANDOVER);
  const bytes = await (await cache.match(ticket))?.arrayBuffer();
  await cache.delete(ticket);
  return bytes && new File([bytes], query.get("file") ?? "recording");
}

/**
 * The first run that the command line named, or else the only one in its folders. Where they hold
 * nothing for the race view, whose start page lists files, it is the first.
 */
function firstRun() {
  const given = library.value.found.filter((entry) => entry.given);
  if (given.length) return given.find((entry) => entry.view);
  if (library.value.found.every(({ kind, view }) => kind === "recording" && view !== "race")) {
    return library.value.found.at(0);
  }
  return [found("training"), found("recording")].find((entries) => entries.length === 1)?.[0];
}
