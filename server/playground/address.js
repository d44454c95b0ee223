// Keeps the work in the page's address, after the #. Browsers send that part to no server.

import { readLink, writeLink } from "./model/link.js";
import { canTravel, edit, state } from "./store.js";

// Browsers refuse changes of the address that come faster than about ten a second.
const PAUSE_MS = 150;

let isPausing = false;

/**
 * Takes the work from the address, or else says why not.
 * @param {import("./model/state.js").State} into
 * @param {string} url
 */
export function readAddress(into, url) {
  const { hash } = new URL(url);
  if (!hash) return;
  try {
    Object.assign(into.work, readLink(into.catalogue, hash.slice(1)));
    into.work.awaitsFile &&= into.work.file === into.catalogue.sample;
    into.drawing = undefined;
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    into.refusal = { message: `The steps in this link cannot be used: ${reason}`, path: "" };
  }
}

/** Until the first edit, the address stays as it came. */
export function writeAddress() {
  if (isPausing || !(canTravel("undo") || canTravel("redo"))) return;
  const hash = `#${writeLink(state)}`;
  if (hash === location.hash) return;
  history.replaceState(null, "", hash);
  isPausing = true;
  setTimeout(() => {
    isPausing = false;
    writeAddress();
  }, PAUSE_MS);
}

export function watchAddress() {
  addEventListener("hashchange", ({ newURL }) => edit(() => readAddress(state, newURL)));
}
