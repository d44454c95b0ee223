// Fetches the pictures that the state calls for, one request at a time. A result is kept with the
// request that made it, and is handed out only while the state calls for that very request.
//
// The source comes from the server too, as a PNG. A browser cannot read every format, and turns
// some files differently, which would put a drawn region on the wrong pixels.

import { Problem, send } from "./api.js";
import { keyFault, workFault } from "./model/faults.js";
import { conversion, previewRequest, sameRequest, sourceRequest } from "./model/request.js";
import { sourceOf } from "./model/state.js";
import { show, state } from "./store.js";

/**
 * @typedef {import("./model/request.js").Request} Request
 *
 * @typedef {object} Picture One file of a reply.
 * @property {File} file
 * @property {string} fileUrl
 * @property {string} [url] What an <img> shows: the file, or a PNG of it. A hash has none.
 * @property {number[]} [size]
 * @property {string} [text] A hash's, or a record's.
 *
 * @typedef {import("./api.js").Reply & {request: Request, pictures: Picture[]}} Loaded
 * @typedef {{role: "source" | "result", request: Request, key: string}} Errand
 */

// An outdated request is aborted only once it is this old. Otherwise a dragged slider would start
// a new upload at every move.
const GRACE_MS = 300;

/** @type {{source?: Loaded, result?: Loaded}} */
const kept = {};
/** @type {{errand: Errand, problem: Problem} | undefined} */
let failure;
/** @type {{errand: Errand, controller: AbortController, isOld: boolean} | undefined} */
let flight;

/** @type {(one?: Errand, other?: Errand) => boolean} */
const sameErrand = (one, other) =>
  one?.key === other?.key && one?.role === other?.role && sameRequest(one?.request, other?.request);

/** Undefined while the steps on show have a fault. */
const wantedResult = () => (workFault(state, "preview") ? undefined : previewRequest(state));

/** Undefined while it is on its way, or cannot be had. */
export const sourcePicture = () => sourceOf(state) && kept.source?.pictures[0];

/** Likewise. */
export const loadedResult = () =>
  sameRequest(kept.result?.request, wantedResult()) ? kept.result : undefined;

/** @returns {Errand | undefined} */
function nextErrand() {
  if (keyFault(state) || state.work.awaitsFile) return undefined;
  // The steps' values may depend on the source's size, so the source comes first.
  const source = sourceRequest(state);
  const role = sameRequest(kept.source?.request, source) ? "result" : "source";
  const request = role === "source" ? source : wantedResult();
  const isMissing = request && !sameRequest(kept[role]?.request, request);
  return isMissing ? { role, request, key: state.key } : undefined;
}

/** What went wrong with a request that the state still calls for, if anything. */
export const currentProblem = () =>
  sameErrand(failure?.errand, nextErrand()) ? failure?.problem : undefined;

export function retry() {
  failure = undefined;
  show({});
}

/**
 * @param {Blob} blob
 * @returns {Promise<{url: string, size: number[]} | undefined>} Undefined if the browser cannot.
 */
function decode(blob) {
  const image = new Image();
  return new Promise((resolve) => {
    image.onload = () => resolve({ url: image.src, size: [image.width, image.height] });
    image.onerror = () => resolve(void URL.revokeObjectURL(image.src));
    image.src = URL.createObjectURL(blob);
  });
}

/** @param {Picture[] | undefined} pictures */
function release(pictures = []) {
  for (const { url, fileUrl } of pictures) [url ?? "", fileUrl].forEach(URL.revokeObjectURL);
}

/**
 * @param {Errand} errand
 * @param {AbortSignal} signal
 * @returns {Promise<Loaded>}
 */
async function load({ request, key }, signal) {
  const reply = await send(request, key, signal);
  /** @param {File} file */
  const lookAt = async (file) => {
    if (/^text\/|^application\/json/.test(file.type)) return { text: await file.text() };
    // The server makes a PNG of a result that browsers do not show, such as a TIFF.
    const converted = async () => (await send(conversion(file), key, signal)).files[0];
    const decoded = (await decode(file)) ?? (await decode(await converted()));
    if (!decoded) throw new Problem("This browser cannot show the picture.", "", false);
    return decoded;
  };
  /** @type {Picture[]} */
  const pictures = [];
  try {
    for (const file of reply.files) {
      const look = await lookAt(file);
      // Under its own type, a file that a server called HTML would run as this site's page.
      const fileUrl = URL.createObjectURL(file.slice(0, file.size, "application/octet-stream"));
      pictures.push({ file, fileUrl, ...look });
    }
  } catch (error) {
    release(pictures);
    throw error;
  }
  return { ...reply, request, pictures };
}

/** Under a new URL an animation starts afresh, in step with a result that is shown with it. */
function rewindSource() {
  const picture = kept.source?.pictures[0];
  if (!picture?.url) return;
  URL.revokeObjectURL(picture.url);
  picture.url = URL.createObjectURL(picture.file);
}

/**
 * @param {Errand} errand
 * @param {Loaded} loaded
 */
function keep({ role, request: { parts, spec } }, loaded) {
  release(kept[role]?.pictures);
  kept[role] = loaded;
  const animated = spec.frames === "all";
  if (role === "result") return animated && state.source?.animated && rewindSource();
  state.source = {
    file: parts[0][1],
    orient: spec.orient !== false,
    frame: spec.frame,
    size: loaded.pictures[0].size ?? [],
    // The server says so when it leaves out an animation's later frames.
    animated: animated || loaded.warnings.some((warning) => warning.includes("is animated")),
  };
}

/** @param {Errand} errand */
async function run(errand) {
  const own = { errand, controller: new AbortController(), isOld: false };
  flight = own;
  failure = undefined;
  const timer = setTimeout(() => {
    own.isOld = true;
    fetchMissing();
  }, GRACE_MS);
  try {
    const loaded = await load(errand, own.controller.signal);
    if (sameErrand(errand, nextErrand())) keep(errand, loaded);
    else release(loaded.pictures);
  } catch (error) {
    const problem = error instanceof Problem ? error : new Problem(String(error), "", true);
    if (!own.controller.signal.aborted) failure = { errand, problem };
    if (problem.path === "key") state.needsKey = true;
  }
  clearTimeout(timer);
  flight = undefined;
  show({});
}

/**
 * To be called after every change of the state.
 * @returns {boolean} Whether a request is under way.
 */
export function fetchMissing() {
  const errand = nextErrand();
  if (flight?.isOld && !sameErrand(flight.errand, errand)) flight.controller.abort();
  if (!flight && errand && !sameErrand(failure?.errand, errand)) void run(errand);
  return Boolean(flight);
}
