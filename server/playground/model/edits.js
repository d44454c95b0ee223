// Changes to the work that touch more than one value.

import { keyNamed, valuesFor } from "./catalogue.js";
import { followSubject } from "./centres.js";
import { followTargets } from "./following.js";
import { chosenFrame, frameCount, scopeOf } from "./frames.js";
import { axesAfter, inputSize, sizeOf } from "./geometry.js";
import { bringMarksBack, putMarksAside } from "./marks.js";
import { measureOf } from "./measure.js";
import { clamp } from "./numbers.js";
import { addRegion, regionsOf } from "./regions.js";
import { canStep } from "./request.js";
import { drawnPlace, marksParts, placesOf, stepOf } from "./state.js";
import { suggestionFor } from "./suggestions.js";

/**
 * @typedef {import("./catalogue.js").Filter} Filter
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").State} State
 * @typedef {import("./state.js").Step} Step
 */

const LEFT_BEHIND = "Regions and masks stay with the last image. Choose it again, or press Undo.";

/**
 * Brings up to date whatever follows from something else. It runs before every redraw.
 * @param {State} state
 */
export function settle(state) {
  const { work } = state;
  state.shown = clamp(state.shown, 0, work.results.length - 1);
  if (!drawnPlace(state))
    Object.assign(state, { drawing: undefined, opener: undefined, draft: [] });
  if (state.drawing) state.divider = undefined; // So that after Done it hides none of the regions.
  if (!canStep(state) || (state.frame ?? 0) >= frameCount(state)) state.frame = undefined;
  for (const place of placesOf(work)) {
    const { step, before } = place;
    const { values, filter } = step;
    // The server refuses these where they have nothing to act on.
    if (!values.regions && keyNamed(filter, "regions")) delete values.units;
    if (values.find !== "faces") for (const name of ["confidence", "min_face"]) delete values[name];
    if (!marksParts(step))
      for (const name of ["invert", "isolate", "vary"]) delete values[name];
    followTargets(state, place);
    const axes = axesAfter(state, before, chosenFrame(state));
    if (!axes) continue;
    const lengths = step.suggested ? suggestionFor(step, sizeOf(axes)) : {};
    for (const [name, length] of Object.entries(lengths)) setValue(values, name, length);
    followSubject(work, step, axes);
    if (values.mask instanceof File) step.maskMeasure ??= measureOf(work, axes);
  }
  // Once regions have come or gone, its index may be another's.
  const [old, now] = [state.selected, selectionOf(state, state.selected?.index)];
  if (old?.path !== now?.path || old?.count !== now?.count) state.selected = undefined;
}

/** @type {(state: State, index: number | undefined) => State["selected"]} Of the drawn step. */
export function selectionOf(state, index) {
  const place = drawnPlace(state);
  if (!place || index === undefined) return undefined;
  return { path: place.path, index, count: regionsOf(place.step).length };
}

/** @type {(state: State, size: number[]) => number[][]} The open polygon's corners, in pixels. */
export const draftOn = ({ draft }, size) =>
  draft.map((corner) => corner.map((share, axis) => Math.round(share * size[axis])));

/** @param {State} state An open polygon becomes a region, if it has the corners for one. */
export function closeDraft(state) {
  const place = drawnPlace(state);
  const size = place && inputSize(state, place);
  if (size && state.draft.length >= 3) addRegion(place.step, scopeOf(state), draftOn(state, size), size);
  state.draft = [];
}

/** @type {(values: Values, name: string, value: unknown) => void} Undefined removes the key. */
export function setValue(values, name, value) {
  if (value === undefined) delete values[name];
  else values[name] = value;
}

/** @type {(step: Step, name: string, value: unknown) => void} */
export function setStepValue(step, name, value) {
  setValue(step.values, name, value);
  step.edited = [...step.edited.filter((each) => each !== name), name];
  if (name in suggestionFor(step, [1, 1])) step.suggested = false;
}

/**
 * Nothing is lost. Shared keys, such as regions, carry over or wait for a filter that takes them,
 * and a filter's own keys are there again when it is chosen again.
 * @type {(step: Step, filter: Filter) => void}
 */
export function chooseFilter(step, filter) {
  /** @type {(of: Filter, shared: boolean) => import("./catalogue.js").Schema[]} */
  const keysOf = (of, shared) => of.keys.filter((key) => Boolean(key["x-shared"]) === shared);
  const own = valuesFor(step.values, keysOf(step.filter, false));
  step.filtersAside[step.filter.name] = {
    values: own,
    suggested: step.suggested,
    cellsAside: step.cellsAside,
  };
  for (const { title } of keysOf(step.filter, true)) {
    setValue(step.sharedAside, title, step.values[title]);
  }
  const { values, suggested, cellsAside } = step.filtersAside[filter.name] ?? stepOf(filter);
  const shared = valuesFor(step.sharedAside, keysOf(filter, true));
  Object.assign(step, { filter, suggested, cellsAside, values: { ...values, ...shared } });
}

/**
 * Regions and masks that came in a link are still waiting for their picture, and stay.
 * @type {(state: State, file: import("./upload.js").Upload) => void}
 */
export function chooseFile(state, file) {
  const { work } = state;
  if (!work.awaitsFile && file.fingerprint !== work.file.fingerprint) {
    for (const { step } of placesOf(work)) {
      if (putMarksAside(step, work.file)) state.notice = LEFT_BEHIND;
      bringMarksBack(step, file);
    }
  }
  delete work.awaitsFile;
  if (file === work.file) return;
  work.file = file;
  state.drawing = state.camera = state.frame = state.oneFrame = undefined;
}

/** @param {State} state The first time, the output so far becomes a result too. */
export function addResult(state) {
  const { work, catalogue } = state;
  /** @param {Values} output */
  const add = (output) => {
    let number = work.results.length + 1;
    while (work.results.some(({ name }) => name === `result-${number}`)) number++;
    state.shown = work.results.push({ name: `result-${number}`, steps: [], output }) - 1;
  };
  if (work.results.length === 0) add(valuesFor(work.output, catalogue.fileKeys));
  work.output = valuesFor(work.output, catalogue.requestKeys);
  add({});
  state.drawing = undefined;
}

/** @type {(state: State, index: number) => void} A last one becomes the plain output again. */
export function removeResult(state, index) {
  const { work } = state;
  work.results.splice(index, 1);
  if (work.results.length === 1) {
    const [{ steps, output }] = work.results.splice(0);
    work.steps.push(...steps);
    Object.assign(work.output, output);
  }
  state.drawing = undefined;
}
