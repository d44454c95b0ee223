// Keeps each region on the thing that it was drawn over, whatever happens to the earlier steps.

import { runsOf } from "./frames.js";
import { axesAfter, fromSource, sizeOf, toSource } from "./geometry.js";
import { measureOf } from "./measure.js";
import { plain } from "./numbers.js";
import * as regions from "./regions.js";
import { sourceOf } from "./state.js";

/**
 * @typedef {import("./frames.js").Run} Run
 * @typedef {import("./geometry.js").Axis} Axis
 * @typedef {import("./regions.js").Corners} Corners
 * @typedef {import("./regions.js").Region} Region
 * @typedef {import("./state.js").Place} Place
 * @typedef {import("./state.js").State} State
 * @typedef {import("./state.js").Step} Step
 * @typedef {import("./measure.js").Measure} Measure
 */

/** @type {(one: unknown, other: unknown) => boolean} */
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** @type {(measure: Measure, run: Run) => Axis[]} */
const axesIn = (measure, { size }) => measure.bySize?.[String(size)] ?? measure.axes;

/** @type {(region: Region) => boolean} An ellipse, too, is given as one. */
const isBox = (region) => !regions.isRamp(region) && !region.points;

/** @type {(box: Corners) => Corners} Clockwise from the top left. */
const allCorners = ([[left, top], [right, bottom]]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/**
 * The upright box for a region whose own box now has these corners, and may be slanted. An ellipse
 * in the corners' bounds could miss the tips of a slanted one, so its box is made to hold them.
 * @type {(region: Region, corners: Corners) => Corners}
 */
function uprightBox(region, corners) {
  if (region.shape !== "ellipse") return regions.boundsOf(corners);
  const [first, second, third] = corners;
  const [x, y] = [0, 1].map((i) => [second[i] - first[i], third[i] - second[i]]);
  const sides = [Math.hypot(...x), Math.hypot(...y)];
  const correlation = Math.abs(x[0] * y[0] + x[1] * y[1]) / (sides[0] * sides[1]) || 0;
  const widening = Math.sqrt(1 + correlation);
  return [-1, 1].map((sign) =>
    sides.map((side, i) => (first[i] + third[i] + sign * side * widening) / 2),
  );
}

/** @type {(step: Step, region: Region, old: Axis[], axes: Axis[]) => Region} A copy. */
function moved(step, region, old, axes) {
  if (same(old, axes)) return { ...region };
  const corners = regions.cornersOf(step, region, sizeOf(old)) ?? [];
  const outline = isBox(region) ? allCorners(corners) : corners;
  const target = region.target ?? outline.map((corner) => toSource(corner, old));
  const now = target.map((corner) => fromSource(corner, axes));
  const placed = isBox(region) ? uprightBox(region, now) : now;
  return { ...regions.setCorners(step, { ...region }, placed, sizeOf(axes)), target };
}

/**
 * A step may move pages of different sizes differently. The region then becomes one for each.
 * @type {(state: State, step: Step, region: Region, old: Measure, now: Measure) => Region[]}
 */
function followed(state, step, region, old, now) {
  /** @type {Region[]} */
  const parts = runsOf(state, region).map((run) => ({
    ...moved(step, region, axesIn(old, run), axesIn(now, run)),
    frames: [run.first, run.last],
  }));
  const places = new Set(parts.map(({ frames, target, ...place }) => JSON.stringify(place)));
  if (places.size > 1) return parts;
  const { frames, ...place } = parts[0] ?? {};
  // Pages that agree on its place need not agree on its target.
  return [Object.assign(region, place, parts.length > 1 && { target: undefined })];
}

/**
 * A size of page that the earlier steps leave nothing of keeps the axes that it had.
 * @type {(state: State, place: Place) => Measure | undefined}
 */
function presentMeasure(state, { step, before }) {
  const runs = sourceOf(state)?.runs ?? [];
  const entries = runs.flatMap(({ first, size }) => {
    const axes = axesAfter(state, before, first) ?? step.measure?.bySize?.[String(size)];
    return axes ? [/** @type {const} */ ([String(size), axes])] : [];
  });
  if (entries.length === 0) return undefined;
  const measure = measureOf(state.work, entries[0][1]);
  return runs.length > 1 ? { ...measure, bySize: Object.fromEntries(entries) } : measure;
}

/** @type {(state: State, step: Step) => boolean} */
const canFollow = ({ work }, step) =>
  step.values.regions && !regions.regionsAreLost(work, step) && regions.regionsArePlaced(step);

/**
 * Rewrites the regions if the step's input has been scaled, shifted, turned or mirrored.
 * @type {(state: State, place: Place) => void}
 */
export function followTargets(state, place) {
  const { step } = place;
  const now = canFollow(state, step) && presentMeasure(state, place);
  if (!now) return;
  const old = step.measure ?? now;
  step.measure = now;
  if (!same([old.axes, old.bySize], [now.axes, now.bySize]))
    step.values.regions = regions
      .regionsOf(step)
      .flatMap((region) => followed(state, step, region, old, now));
}

/**
 * Whether it could change a pixel, by its `grow` and `feather` too. True if that cannot be told.
 * @type {(step: Step, region: Region, size: number[]) => boolean}
 */
function reaches(step, region, size) {
  const corners = regions.cornersOf(step, region, size);
  if (!corners || regions.isRamp(region)) return true;
  const [least, most] = regions.boundsOf(corners);
  const sides = most.map((edge, axis) => edge - least[axis]);
  const { grow = 0, feather = 0, shape } = plain(region);
  return !size.some((length, axis) => {
    const reach = (grow + feather) * (shape === "ellipse" ? sides[axis] / Math.min(...sides) : 1);
    return most[axis] + reach <= 0 || least[axis] - reach >= length;
  });
}

/** @type {(state: State, step: Step, region: Region) => Run[]} The pages that it lies outside. */
export function runsMissed(state, step, region) {
  const { measure } = step;
  if (!measure) return [];
  const runs = runsOf(state, region);
  return runs.filter((run) => !reaches(step, region, sizeOf(axesIn(measure, run))));
}

/** @type {(state: State, step: Step, region: Region) => boolean} On every page that it is for. */
export function isOutside(state, step, region) {
  const missed = runsMissed(state, step, region).length;
  return missed > 0 && missed === runsOf(state, region).length;
}

/** @type {(state: State, step: Step, region: Region) => Region[]} One for each run it is on. */
function partsInside(state, step, region) {
  const missed = runsMissed(state, step, region).map(({ first }) => first);
  if (missed.length === 0) return [region];
  return runsOf(state, region)
    .filter(({ first }) => !missed.includes(first))
    .map(({ first, last }) => ({ ...region, frames: [first, last] }));
}

/**
 * Takes each region off the pages that it misses. A step that had nothing else to act on goes too,
 * or it would spread over the whole picture.
 * @type {(state: State, step: Step) => void}
 */
export function removeOutside(state, step) {
  const { values } = step;
  values.regions = regions.regionsOf(step).flatMap((region) => partsInside(state, step, region));
  if (values.regions.length > 0) return;
  delete values.regions;
  if (values.mask || values.find || values.invert) return;
  for (const { steps } of [state.work, ...state.work.results])
    if (steps.includes(step)) steps.splice(steps.indexOf(step), 1);
  state.drawing = undefined;
}
