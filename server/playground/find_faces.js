// The buttons that find faces, the search that they start, and the line that says what came of it.
// An answer is used only if its step still gets the picture that was searched.

import { Problem, send } from "./api.js";
import { button, byId, capitalised, h, icon, patch } from "./dom.js";
import { addHidingStep, coverFaces, findingsText } from "./model/faces.js";
import { stepFault } from "./model/faults.js";
import { regionsAreLost, regionsArePlaced } from "./model/regions.js";
import { sameRequest, searchRequest } from "./model/request.js";
import { placesOf, sourceOf } from "./model/state.js";
import { edit, show, state } from "./store.js";
import { closePolygon } from "./viewer/region_editor.js";

/**
 * @typedef {import("./model/faces.js").Face} Face
 * @typedef {import("./model/state.js").Place} Place
 *
 * @typedef {object} Search
 * @property {import("./model/state.js").Step} [step] Without one, the faces get a new step. Undo
 *   replaces every step by a copy, and so ends a search.
 * @property {import("./model/request.js").Request} request
 * @property {string} opener The id of its button.
 * @property {AbortController} controller
 * @property {Face[]} [faces] Once they have come.
 */

const NO_MODEL = "This server has no model for finding faces. Draw regions over them instead.";
const NOT_NOW = "Mend the error in the steps, and then press Find faces again.";
const NONE_FOUND = "No faces were found. Draw regions over any that you see.";
const GIVEN_UP = "The search for faces was stopped, since the picture or the steps changed.";

/** @type {Search | undefined} */
let search;
/** @type {{text: string, file: File, steps: object} | undefined} How the last one ended. */
let outcome;

/** @param {string} text It stays until the image changes, or Undo or a link replaces the steps. */
function report(text) {
  outcome = { text, file: state.work.file, steps: state.work.steps };
}

/** @type {(place: Place) => boolean} */
const takesFaces = ({ step, before }) =>
  step.filter.keys.some(({ title }) => title === "find") &&
  !regionsAreLost(state.work, step) &&
  regionsArePlaced(step) &&
  !before.some((place) => stepFault(state, place));

/** @type {(place: Place | undefined, opener: string) => Promise<void>} */
async function runSearch(place, opener) {
  const request = searchRequest(state, place);
  /** @type {Search} */
  const own = { step: place?.step, request, opener, controller: new AbortController() };
  search = own;
  try {
    const { files } = await send(request, state.key, own.controller.signal);
    /** @type {(Face & {step: number})[]} */
    const entries = JSON.parse(await files[0].text()).regions;
    own.faces = entries.filter(({ step }) => step === (place?.before.length ?? 0));
  } catch (error) {
    if (search !== own) return;
    search = undefined;
    if (error instanceof Problem && error.path === "key") state.needsKey = true;
    const reason = error instanceof Error ? error.message : String(error);
    report(`The search for faces failed. ${capitalised(reason)}`);
  }
  show({});
}

/** @type {(place: Place | undefined, opener: string) => void} */
function findFaces(place, opener) {
  if (search) return;
  closePolygon();
  if (!state.catalogue.finds.includes("faces")) report(NO_MODEL);
  else if (place && !takesFaces(place)) report(NOT_NOW);
  else void runSearch(place, opener);
  show({});
}

/** @type {(given: Place | undefined, faces: Face[], opener: string) => void} */
function useFaces(given, faces, opener) {
  edit(() => {
    if (faces.length === 0) return report(NONE_FOUND);
    const place = given ?? addHidingStep(state);
    report(findingsText(state, faces, coverFaces(state, place, faces)));
    Object.assign(state, { drawing: place.path, opener });
  });
}

/**
 * To be called after every change of the state.
 * @returns {boolean} Whether a search is under way.
 */
export function followSearch() {
  if (!search) return false;
  const { step, request, opener, controller, faces } = search;
  const place = placesOf(state.work).find((each) => each.step === step);
  const hasPlace = !step || (place && takesFaces(place));
  if (!hasPlace || !sameRequest(request, searchRequest(state, place))) {
    controller.abort();
    search = undefined;
    report(GIVEN_UP);
    return false;
  }
  // An edit would close a polygon that is still being drawn.
  if (faces && state.draft.length === 0) {
    search = undefined;
    queueMicrotask(() => useFaces(place, faces, opener));
  }
  return true;
}

/** @type {(id: string, place?: Place, isIdle?: boolean) => import("./dom.js").Child} */
export function findFacesButton(id, place, isIdle = false) {
  const properties = {
    id,
    disabled: isIdle || !sourceOf(state),
    "aria-disabled": Boolean(search) && "true", // It keeps the focus.
  };
  return button("Find faces", properties, () => findFaces(place, id));
}

export function drawFindings() {
  if (outcome?.file !== state.work.file || outcome.steps !== state.work.steps) outcome = undefined;
  const dismiss = () => {
    outcome = undefined;
    show({});
  };
  const text = search ? "Looking for faces…" : outcome?.text;
  byId("findings").classList.toggle("empty", !text);
  patch(byId("findings"), [
    h("p", { id: "found", role: "status" }, text),
    !search && outcome && button("✕", { id: "dismiss-found", ...icon("Dismiss") }, dismiss),
  ]);
}
