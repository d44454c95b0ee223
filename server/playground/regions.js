// Keeps each region on the thing that it was drawn over, whatever happens to the earlier steps.

import { baseOf, viewOf } from "./geometry.js";
import { numberOf } from "./numbers.js";

/**
 * @typedef {import("./geometry.js").View} View
 * @typedef {import("./state.js").State} State
 * @typedef {import("./state.js").Step} Step
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 *
 * @typedef {Partial<Record<keyof Box, import("./numbers.js").Entry>> & {target?: Box}} Region
 *   `target` is its exact place in the base picture (see geometry.js), and is never sent. Each move
 *   starts from there, so that rounding does not add up. An edit of the region deletes it.
 */

/** These mean nothing without `regions`. */
export const REGION_KEYS = ["regions", "units", "invert", "isolate"];
export const SIDES = /** @type {const} */ (["x", "y", "width", "height"]);

const AXES = /** @type {const} */ ([
  ["x", "width"],
  ["y", "height"],
]);
const FRACTION_STEPS = 1e5; // Finer than a pixel of the largest image.
const ROUNDING_ERROR = 1e-6;

/** @param {Step} step */
export function dropRegions(step) {
  for (const name of REGION_KEYS) delete step.values[name];
  delete step.view;
}

/**
 * The whole picture's length on an axis, in the step's units.
 * @param {Step} step
 * @param {number} axis
 */
function extent({ values, view }, axis) {
  return values.units === "fraction" || !view ? 1 : view.axes[axis].size;
}

/**
 * A region in fractions of the step's input. A side that is no number is NaN.
 * @param {Step} step
 * @param {Region} region
 * @returns {Box}
 */
export function boxOf(step, region) {
  const [x, y, width, height] = SIDES.map(
    (side, i) => numberOf(region[side]) / extent(step, i % 2),
  );
  return { x, y, width, height };
}

/**
 * The inverse of boxOf(). It leaves alone any side that is NaN.
 * @param {Step} step
 * @param {Region} region
 * @param {Box} box
 */
export function setBox(step, region, box) {
  const steps = step.values.units === "fraction" ? FRACTION_STEPS : 1;
  SIDES.forEach((side, i) => {
    const value = Math.round(box[side] * extent(step, i % 2) * steps) / steps;
    if (Number.isFinite(value)) region[side] = value;
  });
  delete region.target;
  return region;
}

/**
 * The edge that comes first once its axis is scaled. Under a negative scale, it is the far one.
 * @param {number} start
 * @param {number} length NaN counts as 0.
 * @param {number} scale
 */
const leadingEdge = (start, length, scale) => (scale < 0 ? start + (length || 0) : start);

/**
 * From fractions of a step's input to pixels of the base.
 * @param {Box} box
 * @param {View} view
 */
function toBase(box, { axes }) {
  const target = { ...box };
  AXES.forEach(([start, length], axis) => {
    const { from, scale, offset, size } = axes[axis];
    const [baseStart, baseLength] = AXES[from];
    target[baseStart] = (leadingEdge(box[start], box[length], scale) * size - offset) / scale;
    target[baseLength] = (box[length] * size) / Math.abs(scale);
  });
  return target;
}

/**
 * The inverse of toBase(), but rounded outwards to whole pixels so that the target stays covered.
 * @param {Box} target
 * @param {View} view
 */
function fromBase(target, { axes }) {
  const box = { ...target };
  AXES.forEach(([start, length], axis) => {
    const { from, scale, offset, size } = axes[axis];
    const [baseStart, baseLength] = AXES[from].map((side) => target[side]);
    // A field that holds no number gives NaN, which must not spread from the start to the length.
    const edge = leadingEdge(baseStart, baseLength, scale) * scale + offset;
    const first = Math.floor(edge + ROUNDING_ERROR);
    const end = Math.ceil((edge || 0) + baseLength * Math.abs(scale) - ROUNDING_ERROR);
    box[start] = first / size;
    box[length] = (end - (first || 0)) / size;
  });
  return box;
}

/**
 * Whether the picture has changed under the step's regions in a way that they cannot follow.
 * @param {State} state
 * @param {Step} step
 */
export function regionsAreLost(state, step) {
  return step.values.regions?.length > 0 && step.view?.base !== baseOf(state, step);
}

/**
 * Rewrites the regions of each step whose input has been scaled, shifted, turned or mirrored.
 * @param {State} state
 * @returns {Step[]} Those steps.
 */
export function followTargets(state) {
  return state.steps.filter((step) => {
    const old = step.view;
    const view = old && viewOf(state, step, old.baseSize);
    if (!view || view.base !== old.base) return false;
    if (JSON.stringify(view.axes) === JSON.stringify(old.axes)) return false;
    /** @type {Region[]} */
    const regions = step.values.regions ?? [];
    const targets = regions.map((region) => region.target ?? toBase(boxOf(step, region), old));
    step.view = view;
    regions.forEach((region, index) => {
      const box = fromBase(targets[index], view);
      // A turn carries an unknown side to the other axis, whose old number must not stay.
      for (const side of SIDES) {
        if (Number.isNaN(box[side]) && !Number.isNaN(numberOf(region[side]))) delete region[side];
      }
      setBox(step, region, box).target = targets[index];
    });
    return regions.length > 0;
  });
}

/**
 * Ties the step's regions to the picture that the editor now shows. Lost regions are tied to it
 * only if the user has asked to check them.
 * @param {State} state
 * @param {Step} step
 * @param {number[]} baseSize
 */
export function attachRegions(state, step, baseSize) {
  if (regionsAreLost(state, step)) {
    if (!step.checking) return;
    for (const region of step.values.regions) delete region.target;
  }
  step.checking = false;
  step.view = viewOf(state, step, baseSize);
}
