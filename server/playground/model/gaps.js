// Names what is saved with less hidden than the picture on show suggests: other frames or pages,
// and other results.

import { frameCount, framesOf, namedFrames } from "./frames.js";
import { regionsOf } from "./regions.js";
import { canStep } from "./request.js";
import { marksParts, shownChain } from "./state.js";

/**
 * @typedef {import("./state.js").State} State
 * @typedef {import("./state.js").Step} Step
 */

const HIDING_OPS = ["redact", "fill", "pixelate", "blur"];

/** @type {(step: Step) => boolean} */
const hidesParts = (step) => HIDING_OPS.includes(step.filter.op) && marksParts(step);

/** @type {(step: Step) => number[][]} The ranges of frames that it acts on. */
function rangesOf(step) {
  const { mask, find, invert } = step.values;
  return mask || find || invert ? [[0, Infinity]] : regionsOf(step).map(framesOf);
}

/** @type {(state: State) => string | false} */
function framesGap(state) {
  const steps = shownChain(state).map(({ step }) => step);
  const ranges = steps.filter(hidesParts).flatMap(rangesOf);
  if (!canStep(state) || ranges.length === 0) return false;
  const isMarked = Array(frameCount(state)).fill(false);
  for (const [first, last] of ranges) isMarked.fill(true, first, last + 1);
  const bare = isMarked.flatMap((marked, frame) => (marked ? [] : [frame]));
  return bare.length > 0 && `No region is on ${namedFrames(state, bare)}, which will be saved too.`;
}

/** @type {(results: {name: string}[]) => string} */
const namesOf = (results) =>
  new Intl.ListFormat("en-GB").format(results.map(({ name }) => `“${name}”`));

/** @type {(state: State) => (string | false)[]} */
function resultsGaps({ work: { results } }) {
  const hiding = results.filter(({ steps }) => steps.some(hidesParts));
  const bare = results.filter((result) => !hiding.includes(result));
  if (hiding.length === 0) return [];
  return [
    bare.length > 0 &&
      `What the steps of ${namesOf(hiding)} hide is not hidden in ${namesOf(bare)}.`,
    // Their regions cannot be compared, since each result may be cut and scaled differently.
    hiding.length > 1 && `${namesOf(hiding)} may hide different things, so check each.`,
  ];
}

/** @type {(state: State) => string} Empty if there is none. */
export const gapsText = (state) =>
  [framesGap(state), ...resultsGaps(state)].filter(Boolean).join(" ");
