// Fetches the pictures that the state calls for, one request at a time. A result is kept with the
// request that made it, and is handed out only while the state calls for that very request.
//
// The source comes from the server too, as a PNG. A browser cannot read every format, and turns
// some files differently, which would put a drawn region on the wrong pixels.

import { Problem, send } from "./api.js";
import { keyFault, workFault } from "./model/faults.js";
import { chosenFrame, hasPages, runsIn } from "./model/frames.js";
import * as requests from "./model/request.js";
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
 *
 * @typedef {"source" | "before" | "preview" | "whole"} Role The source's first frame; whatever else
 *   Before shows; a part of the result, for After; and the result that is saved.
 * @typedef {{role: Role, request: Request, key: string}} Errand
 */

// An outdated request is aborted only once it is this old. Otherwise a dragged slider would start
// a new upload at every move.
const GRACE_MS = 300;

const OTHER_ROLES = /** @type {const} */ (["before", "preview", "whole"]);

const { sameRequest } = requests;

/** @type {Partial<Record<Role, Loaded>>} */
const kept = {};
/** @type {{errand: Errand, problem: Problem} | undefined} */
let failure;
/** @type {{errand: Errand, controller: AbortController, isOld: boolean} | undefined} */
let flight;

/** @type {(one?: Errand, other?: Errand) => boolean} */
const sameErrand = (one, other) =>
  one?.key === other?.key && one?.role === other?.role && sameRequest(one?.request, other?.request);

/** @type {Record<Role, () => Request | undefined>} None is made of steps that have a fault. */
const WANTED = {
  // In the order of fetching. The steps' values may depend on the source's size.
  source: () => requests.sourceRequest(state),
  before: () => requests.beforeRequest(state),
  preview: () => (workFault(state, "preview") ? undefined : requests.previewRequest(state)),
  whole: () => (workFault(state, "whole") ? undefined : requests.wholeRequest(state)),
};

/** @type {(role: Role) => Loaded | undefined} Undefined until it has come. */
const current = (role) =>
  sourceOf(state) && sameRequest(kept[role]?.request, WANTED[role]()) ? kept[role] : undefined;

const beforeRole = () => (sameRequest(WANTED.before(), WANTED.source()) ? "source" : "before");
const afterRole = () => (requests.showsWhole(state) ? "whole" : "preview");

export const beforePicture = () => current(beforeRole())?.pictures[0];

export const afterPicture = () =>
  current(afterRole())?.pictures[requests.showsWhole(state) ? state.shown : 0];

/** An open polygon may be a redaction that the result lacks, so there is none to save. */
export const wholeResult = () =>
  state.draft.length > 0 || requests.isPartial(state) ? undefined : current("whole");

/** Whether an error keeps a new result from coming. */
export const isStuck = () =>
  Boolean(keyFault(state) ?? currentProblem() ?? workFault(state, "preview"));

/** The last one of this source, while a new one is on its way. */
export const staleResult = () =>
  isStuck() || requests.isPartial(state) || state.draft.length > 0 || !sourceOf(state)
    ? undefined
    : kept.whole;

/** @returns {Errand | undefined} */
function nextErrand() {
  if (keyFault(state) || state.work.awaitsFile) return undefined;
  /** @type {Role[]} */
  const roles = ["source", beforeRole(), afterRole()];
  if (!requests.isPartial(state) && !roles.includes("whole")) roles.push("whole");
  const role = roles.find((each) => !current(each));
  const request = role && WANTED[role]();
  return request && { role, request, key: state.key };
}

/** What went wrong with a request that the state still calls for, if anything. */
export const currentProblem = () =>
  failure && sameErrand(failure.errand, nextErrand()) ? failure.problem : undefined;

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
async function load({ role, request, key }, signal) {
  const isShown = role !== "whole" || !(hasPages(state) && requests.canStep(state));
  const reply = await send(request, key, signal);
  /** @param {File} file */
  const lookAt = async (file) => {
    if (/^text\/|^application\/json/.test(file.type)) return { text: await file.text() };
    if (!isShown) return {};
    // The server makes a PNG of a result that browsers do not show, such as a TIFF.
    const converted = async () => (await send(requests.conversion(file), key, signal)).files[0];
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

/**
 * What a first look at a file tells, and what the server says of its other frames or pages.
 * @param {Errand} errand
 * @param {Loaded} first
 * @param {AbortSignal} signal
 * @returns {Promise<import("./model/state.js").Source>}
 */
async function survey({ request, key }, { pictures, warnings }, signal) {
  // The server says so when it leaves any out.
  const [animated, paged] = ["is animated", "several pages"].map((words) =>
    warnings.some((warning) => warning.includes(words)),
  );
  let sizes = [pictures[0].size ?? []];
  try {
    if (animated || paged) {
      const { files } = await send(requests.countRequest(request), key, signal);
      /** @type {{box: number[]}[]} */
      const entries = JSON.parse(await files[0].text()).regions;
      sizes = entries.map(({ box }) => box.slice(2));
    }
  } catch (error) {
    // A file that is too long or is damaged further on still has a first frame to work with.
    if (!(error instanceof Problem) || error.canRetry) throw error;
  }
  const [file, orient] = [request.parts[0][1], request.spec.orient !== false];
  return { file, orient, animated, count: sizes.length, runs: runsIn(sizes) };
}

/** Under a new URL an animation starts afresh, in step with a result that is shown with it. */
function rewindBefore() {
  const picture = kept.before?.pictures[0];
  if (!picture?.url) return;
  URL.revokeObjectURL(picture.url);
  picture.url = URL.createObjectURL(picture.file);
}

/** @type {(role: Role, loaded: Loaded | undefined) => void} */
function replace(role, loaded) {
  release(kept[role]?.pictures);
  kept[role] = loaded;
}

/**
 * @param {Errand} errand
 * @param {AbortSignal} signal
 */
async function fetchAndKeep(errand, signal) {
  const { role } = errand;
  const loaded = await load(errand, signal);
  try {
    const source = role === "source" ? await survey(errand, loaded, signal) : sourceOf(state);
    if (!source || !sameErrand(errand, nextErrand())) return;
    if (role === "source") for (const other of OTHER_ROLES) replace(other, undefined);
    replace(role, loaded);
    state.source = source;
    if (role === "whole" && requests.isPlaying(state)) rewindBefore();
    // Of a file whose pages could not be counted, only the chosen one is known.
    const frame = chosenFrame(state);
    const size = loaded.pictures[0].size ?? [];
    if (role === "before" && source.count === 1 && String(size) !== String(source.runs[0].size))
      source.runs.splice(1, 1, { first: frame, last: frame, size });
  } finally {
    if (kept[role] !== loaded) release(loaded.pictures);
  }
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
    await fetchAndKeep(errand, own.controller.signal);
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
