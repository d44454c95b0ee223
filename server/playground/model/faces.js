// Makes ordinary regions of the faces that the server has found.

import { filterNamed } from "./catalogue.js";
import { appliesTo, frameCount, frameWord, namedFrames } from "./frames.js";
import { axesAfter, sizeOf } from "./geometry.js";
import * as regions from "./regions.js";
import { chainOf, stepOf } from "./state.js";

/**
 * @typedef {import("./regions.js").Corners} Corners
 * @typedef {import("./regions.js").Region} Region
 * @typedef {import("./state.js").Place} Place
 * @typedef {import("./state.js").State} State
 *
 * @typedef {object} Face An entry of the server's record.
 * @property {number[]} box Left, top, right and bottom, in the step's input.
 * @property {number} frame
 */

const ROUNDING_ERROR = 0.1; // Pixels. Regions in fractions are not exact.

/**
 * The step that faces go to, unless one is named. It must hide them, and in every result.
 * @type {(state: State) => Place | undefined}
 */
export function hidingPlace(state) {
  const hiding = chainOf(state.work).filter(
    ({ step }) => step.filter.op === "redact" && !step.values.invert,
  );
  return hiding.find(({ path }) => path === state.drawing) ?? hiding[0];
}

/**
 * Puts a step for them first, since an earlier one might spread a face beyond its box. It replaces
 * the step that the page starts with, unless the user has made something of that.
 * @type {(state: State) => Place}
 */
export function addHidingStep({ work, catalogue }) {
  /** @param {import("./state.js").Step} step */
  const isUntouched = ({ values, suggested, edited }) =>
    suggested && edited.length === 0 && !values.regions && !values.mask;
  const [first, second] = work.steps;
  const replaces = !second && first?.filter === catalogue.filters[0] && isUntouched(first);
  work.steps.splice(0, Number(replaces), stepOf(filterNamed(catalogue, "redact")));
  return chainOf(work)[0];
}

/** @type {(outer: Corners, inner: Corners) => boolean} */
const holds = ([least, most], inner) =>
  inner.every((corner) =>
    corner.every((at, i) => at > least[i] - ROUNDING_ERROR && at < most[i] + ROUNDING_ERROR),
  );

/** @type {(region: Region) => boolean} */
const isRectangle = (region) =>
  !regions.isRamp(region) && !region.points && region.shape !== "ellipse";

/**
 * Gives each face a box, unless one holds it already. A face that keeps still through several
 * frames gets one for them all.
 * @type {(state: State, place: Place, faces: Face[]) => number} How many were not covered before.
 */
export function coverFaces(state, { step, before }, faces) {
  const earlier = regions.regionsOf(step).filter(isRectangle);
  /** @type {Map<string, Region>} */
  const added = new Map();
  let uncovered = 0;
  for (const { box, frame } of faces) {
    const size = sizeOf(axesAfter(state, before, frame) ?? []);
    const face = [box.slice(0, 2), box.slice(2)];
    /** @param {Region} region */
    const covers = (region) =>
      appliesTo(region, frame) && holds(regions.cornersOf(step, region, size) ?? [], face);
    if (earlier.some(covers)) continue;
    uncovered++;
    const still = added.get(`${box} ${size}`);
    if (still?.frames?.[1] === frame - 1) {
      still.frames[1] = frame;
    } else {
      const region = frameCount(state) > 1 ? { frames: [frame, frame] } : {};
      regions.addRegion(step, region, face, size);
      added.set(`${box} ${size}`, region);
    }
  }
  // It would go on covering a face whose region has been removed.
  if (step.values.find === "faces") delete step.values.find;
  return uncovered;
}

/** @type {(state: State, faces: Face[], uncovered: number) => string} */
export function findingsText(state, faces, uncovered) {
  const [count, word] = [frameCount(state), frameWord(state)];
  const frames = new Set(faces.map(({ frame }) => frame));
  const bare = Array.from({ length: count }, (_, i) => i).filter((i) => !frames.has(i));
  const found = faces.length > 1 ? `${faces.length} faces` : "1 face";
  const where = count > 1 ? ` on ${frames.size} of ${count} ${word}s` : "";
  const already = uncovered === 0 ? ", already covered" : "";
  const advice =
    bare.length > 0
      ? `Check ${namedFrames(state, bare)}, where none was found.`
      : `Check ${count > 1 ? `each ${word} ` : ""}for any that were missed.`;
  return `Found ${found}${where}${already}. ${advice}`;
}
