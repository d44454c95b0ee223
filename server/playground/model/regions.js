// A step's regions, and their places in its input.

import { isOfSource } from "./measure.js";
import { plain } from "./numbers.js";

/**
 * @typedef {import("./state.js").Step} Step
 * @typedef {import("./state.js").Work} Work
 *
 * @typedef {number[][]} Corners A polygon's; a box's top left and bottom right; or a ramp's ends.
 *
 * @typedef {import("./catalogue.js").Values & {target?: Corners}} Region `target` is its exact
 *   place in the source, and is never sent. Each move starts from there, so that rounding does not
 *   add up. An edit of the region deletes it.
 */

export const SIDES = ["x", "y", "width", "height"];
export const ENDS = ["from", "to"];

/** @type {(region: Region) => boolean} */
export const isRamp = (region) => ENDS.some((end) => end in region);

const FRACTION_STEPS = 1e6; // Far finer than a pixel of the largest image.
const CORNER_STEPS = 100; // A polygon's corner need not be on a whole pixel.
const ROUNDING_ERROR = 1e-6;

/** @type {(step: Step) => Region[]} */
export const regionsOf = (step) => step.values.regions ?? [];

/** @type {(step: Step, size: number[]) => number[]} The pixels in one of its units, by axis. */
const unitOf = (step, size) => (step.values.units === "fraction" ? size : [1, 1]);

/**
 * In pixels of the step's input. Undefined if one of its fields holds no number.
 * @type {(step: Step, region: Region, size: number[]) => Corners | undefined}
 */
export function cornersOf(step, region, size) {
  const { x, y, width, height, points, from = [NaN], to = [NaN] } = plain(region);
  const first = [x, y];
  const two = isRamp(region) ? [from, to] : [first, [x + width, y + height]];
  /** @type {Corners} */
  const corners = Array.isArray(points) ? points : two;
  if (!corners.flat().every(Number.isFinite)) return undefined;
  const unit = unitOf(step, size);
  return corners.map((corner) => corner.map((length, axis) => length * unit[axis]));
}

/** @type {(corners: Corners) => Corners} The box that holds them. */
export const boundsOf = (corners) =>
  [Math.min, Math.max].map((end) => [0, 1].map((axis) => end(...corners.map((at) => at[axis]))));

/**
 * The inverse of cornersOf(). A box is widened to whole pixels, so that its target stays covered.
 * @type {(step: Step, region: Region, corners: Corners, size: number[]) => Region}
 */
export function setCorners(step, region, corners, size) {
  const unit = unitOf(step, size);
  const steps = step.values.units === "fraction" ? FRACTION_STEPS : CORNER_STEPS;
  /** @type {(length: number, axis: number) => number} */
  const inUnits = (length, axis) => Math.round((length / unit[axis]) * steps) / steps + 0;
  delete region.target;
  if (isRamp(region)) {
    const [from, to] = corners.map((corner) => corner.map(inUnits));
    return Object.assign(region, { from, to });
  }
  if (corners.length > 2) {
    return Object.assign(region, { points: corners.map((corner) => corner.map(inUnits)) });
  }
  // Fractions were rounded when they were stored, which must not count as reaching a next pixel.
  const slack = ROUNDING_ERROR * Math.max(...size);
  const [least, most] = boundsOf(corners);
  const start = least.map((edge) => Math.floor(edge + slack));
  const lengths = most.map((edge, axis) => Math.ceil(edge - slack) - start[axis]);
  const [[x, y], [width, height]] = [start.map(inUnits), lengths.map(inUnits)];
  return Object.assign(region, { x, y, width, height });
}

/** @type {(step: Step) => boolean} Whether every field that places a region holds a number. */
export const regionsArePlaced = (step) =>
  regionsOf(step).every((region) => cornersOf(step, region, [1, 1]));

/**
 * Whether the source has changed under the step's regions in a way that they cannot follow.
 * @type {(work: Work, step: Step) => boolean}
 */
export function regionsAreLost(work, step) {
  const { measure } = step;
  if (!measure || regionsOf(step).length === 0) return false;
  return !isOfSource(measure, work);
}

/** @param {Step} step Its regions keep their numbers, and are measured in the present picture. */
export function reattachRegions(step) {
  delete step.measure;
  for (const region of regionsOf(step)) delete region.target;
}

/** @type {(step: Step, region: Region, corners: Corners, size: number[]) => void} */
export function addRegion(step, region, corners, size) {
  if (regionsOf(step).length === 0) reattachRegions(step);
  step.values.regions = [...regionsOf(step), setCorners(step, region, corners, size)];
}

/** @type {(step: Step, index: number) => void} */
export function removeRegion(step, index) {
  regionsOf(step).splice(index, 1);
  // An empty list would make the step do nothing.
  if (regionsOf(step).length === 0) delete step.values.regions;
}

/** @type {(step: Step, units: string, size: number[]) => void} The regions stay where they are. */
export function changeUnits(step, units, size) {
  const corners = regionsOf(step).map((region) => cornersOf(step, region, size) ?? []);
  step.values.units = units;
  regionsOf(step).forEach((region, index) => {
    const { target } = region;
    setCorners(step, region, corners[index], size).target = target;
  });
}
