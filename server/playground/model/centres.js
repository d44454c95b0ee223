// The centre of a zoom or a spin. It is given in fractions of its step's input, and like a region
// it stays on its subject when the earlier steps change.

import { keyNamed } from "./catalogue.js";
import { fromSource, sizeOf, toSource } from "./geometry.js";
import { isOfSource, measureOf } from "./measure.js";
import { clamp } from "./numbers.js";
import { settingsOf } from "./state.js";

/**
 * @typedef {import("./geometry.js").Axis} Axis
 * @typedef {import("./state.js").Step} Step
 *
 * @typedef {object} Subject What a centre was put on.
 * @property {number[]} target Its place in the source.
 * @property {number[]} centre The fractions that stand for it. Any others are the user's own.
 * @property {import("./measure.js").Measure} measure What they are measured in.
 */

const FRACTION_STEPS = 1e4;

/**
 * In pixels of the source. Undefined if the step takes no centre, or a field holds no number.
 * @type {(step: Step, axes: Axis[]) => number[] | undefined} The axes are those of its input.
 */
export function centreInSource(step, axes) {
  if (!keyNamed(step.filter, "center")) return undefined;
  const { center = [0.5, 0.5] } = settingsOf(step);
  const point = sizeOf(axes).map((length, axis) => length * center[axis]);
  return point.every(Number.isFinite) ? toSource(point, axes) : undefined;
}

/** @type {(point: number[], axes: Axis[]) => number[]} The centre nearest to a source's point. */
export const centreAt = (point, axes) =>
  fromSource(point, axes).map(
    (at, axis) => Math.round(clamp(at / axes[axis].size, 0, 1) * FRACTION_STEPS) / FRACTION_STEPS,
  );

/**
 * A centre that was never set stays in the middle.
 * @type {(work: import("./state.js").Work, step: Step, axes: Axis[]) => void}
 */
export function followSubject(work, step, axes) {
  const { values, subject } = step;
  const point = values.center && centreInSource(step, axes);
  if (!point) return;
  const isOnSubject =
    subject &&
    isOfSource(subject.measure, work) &&
    String(subject.centre) === String(settingsOf(step).center);
  if (isOnSubject && JSON.stringify(subject.measure.axes) !== JSON.stringify(axes)) {
    values.center = centreAt(subject.target, axes);
  }
  const target = isOnSubject ? subject.target : point;
  step.subject = { target, centre: settingsOf(step).center, measure: measureOf(work, axes) };
}
