// The secret that lets the page in. It arrives in the address, and is then kept in local storage,
// which a browser keeps apart by port. So other tabs have it too, and other servers do not.

const SAVED = "pilotlab-secret";

let offered = new URLSearchParams(location.search).get("token");

export function secret() {
  return offered ?? localStorage.getItem(SAVED) ?? "";
}

/**
 * Only once the server has accepted it, or an old address would lock every tab out.
 * @param {string} accepted
 */
export function keepSecret(accepted) {
  if (accepted !== offered) return;
  localStorage.setItem(SAVED, accepted);
  offered = null;
}

/** @param {string} refused */
export function hasOtherSecret(refused) {
  if (refused === offered) offered = null;
  return ![refused, ""].includes(secret());
}

/** Fulfilled when another tab has been let in. */
export function anotherSecret() {
  const waiting = new AbortController();
  return new Promise((done) => {
    addEventListener("storage", ({ key }) => key === SAVED && done(waiting.abort()), waiting);
  });
}
