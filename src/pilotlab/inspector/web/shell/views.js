// A page shows one view, named in its address. To show another it loads again, so no view has
// to undo anything.

import { addressed, AddressBar, queryFor, sourceIn } from "./address.js";
import { backOff } from "./api.js";
import { el } from "./dom.js";
import { found, library, refreshLibrary } from "./library.js";
import { Trouble } from "./notices.js";
import "./theme.js";

/** @import { Source } from "./files.js" */
/** @import { Shell } from "./shell.js" */

/**
 * `mount` fills the page, and begins to open its source. Only the usual view may be given none.
 * @typedef {{mount: (source: any) => Promise<Shell>}} View
 */

const HANDOVER = "handover"; // the cache in which a file waits while the page loads again

export let currentView = "";
/** @type {AddressBar | undefined} */
let addressBar;

/** @param {Record<string, () => Promise<View>>} views the first is the usual one */
export async function start(views) {
  try {
    await refreshLibrary(() => true);
  } catch (error) {
    return new Trouble().say("The inspector cannot start", /** @type {Error} */ (error).message);
  }
  const query = addressed();
  const isNamed = query.has("view") || query.has("open");
  const source = isNamed ? (sourceIn(query) ?? (await handedOver(query))) : firstRun();
  const wanted = (source && viewFor(source, query.get("view"))) ?? "";
  currentView = Object.hasOwn(views, wanted) ? wanted : Object.keys(views)[0];
  document.body.dataset.view = currentView;
  query.delete("token");
  history.replaceState(history.state, "", `?${isNamed ? query : queryFor(currentView, source)}`);

  const view = await views[currentView]().catch(loadAgain);
  const shell = await view.mount(source);
  addressBar = new AddressBar(shell, currentView, source);
  if (source instanceof File) (await caches.open(HANDOVER)).delete(`${query.get("ticket")}`);
}

/**
 * Leave for another view. The promise is never fulfilled, so the page stays busy until it goes.
 * @param {string} view
 * @param {Source} [source]
 * @returns {Promise<never>}
 */
export async function showView(view, source) {
  const isAwaited = addressBar?.leaveFor(source);
  const query = isAwaited ? addressed() : queryFor(view, source);
  query.set("view", view);
  if (source instanceof File) {
    await (await caches.open(HANDOVER)).put(`${query.get("ticket")}`, new Response(source));
  }
  // Back must not revive a page that is waiting here for ever.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  location[isAwaited ? "replace" : "assign"](`?${query}`);
  return new Promise(() => {});
}

/**
 * A view's own style sheet.
 * @param {string} href from the page
 */
export async function loadStyles(href) {
  const link = el("link", { rel: "stylesheet", href });
  document.head.append(link);
  await new Promise((loaded, failed) => ([link.onload, link.onerror] = [loaded, failed])).catch(
    loadAgain,
  );
}

/**
 * A browser does not ask twice for a module that it failed to fetch, so the whole page must load.
 * @param {unknown} error
 * @returns {Promise<never>}
 */
async function loadAgain(error) {
  if (error instanceof SyntaxError) throw error;
  const failures = history.state?.failures ?? 0;
  history.replaceState({ ...history.state, failures: failures + 1 }, "");
  new Trouble().say("Trying again…", "A part of this page did not load.");
  await backOff(failures, error);
  await refreshLibrary(() => true); // without a server, the browser would show its own error page
  location.reload();
  return new Promise(() => {});
}

/**
 * A recording that is in the wrong view leaves it for its own. A training folder cannot.
 * @param {Source} source
 * @param {string | null} named in the address
 */
function viewFor(source, named) {
  const asked = named === "generations" ? null : named;
  if (source instanceof File) return asked;
  return source.kind === "training" ? source.view : (asked ?? source.view);
}

/** @param {URLSearchParams} query */
async function handedOver(query) {
  const ticket = query.get("ticket");
  const kept = ticket && (await (await caches.open(HANDOVER)).match(ticket));
  return kept ? new File([await kept.arrayBuffer()], query.get("file") ?? "recording") : undefined;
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
