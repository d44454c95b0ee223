// Remembers which picture a step's regions and mask were made for, so that neither is applied to
// another unseen.

import { sizeOf, toSource } from "./geometry.js";

/**
 * @typedef {import("./geometry.js").Axis} Axis
 * @typedef {import("./state.js").Step} Step
 * @typedef {import("./state.js").Work} Work
 *
 * @typedef {object} Measure
 * @property {string} name The source file's.
 * @property {string} fingerprint Likewise.
 * @property {boolean} orient
 * @property {Axis[]} axes From the source to the step's input.
 * @property {Record<string, Axis[]>} [bySize] The same for each size of page, if there are several.
 */

const ROUNDING_ERROR = 1e-6;

/** @type {(work: Work, axes: Axis[]) => Measure} */
export const measureOf = ({ file: { name, fingerprint }, output }, axes) => ({
  name,
  fingerprint,
  orient: output.orient ?? true,
  axes,
});

/** @type {(measure: Measure, file: import("./upload.js").Upload) => boolean} */
export const isOfFile = (measure, file) => measure.fingerprint === file.fingerprint;

/** @type {(measure: Measure, work: Work) => boolean} The same file, and the same way up. */
export const isOfSource = (measure, { file, output }) =>
  isOfFile(measure, file) && measure.orient === (output.orient ?? true);

/** @type {(axes: Axis[]) => number[]} Where three corners of a picture lie in the source. */
function viewOf(axes) {
  const [width, height] = sizeOf(axes);
  return [[0, 0], [width, 0], [0, height]].flatMap((corner) => toSource(corner, axes));
}

/**
 * The server stretches a mask over the step's input, so it follows a change of scale but no other.
 * @type {(measure: Measure, work: Work, axes: Axis[]) => boolean}
 */
export function maskFits(measure, work, axes) {
  const [then, now] = [measure.axes, axes].map(viewOf);
  return isOfSource(measure, work) && then.every((at, i) => Math.abs(at - now[i]) < ROUNDING_ERROR);
}

/** @type {(step: Step, file: File) => void} */
export function chooseMask(step, file) {
  // A mask that a link names, and that is now chosen again, is still made for its old picture.
  if (step.values.mask !== file.name) delete step.maskMeasure;
  step.values.mask = file;
}
