// Moves and reshapes a region's corners, in pixels of a picture of a given size.

import { clamp } from "./numbers.js";
import { boundsOf } from "./regions.js";

/**
 * @typedef {import("./regions.js").Corners} Corners
 *
 * @typedef {number | number[]} Grip What a region is held by: the index of a polygon's corner or a
 *   ramp's end, or sides of its bounds. There, -1 is the left or the top, 1 is the opposite side,
 *   and 0 is neither.
 */

/** @type {Grip} */
export const WHOLE = [0, 0];

const SMALLEST_SIDE = 2; // Pixels. The server refuses less, as it looks like a fraction.

/**
 * No further out of the picture than they are.
 * @type {(corners: Corners, by: number[], size: number[]) => Corners}
 */
function moved(corners, by, size) {
  const [least, most] = boundsOf(corners);
  const shift = by.map((d, i) => clamp(d, Math.min(0, -least[i]), Math.max(0, size[i] - most[i])));
  return corners.map((corner) => corner.map((at, axis) => at + shift[axis]));
}

/** @type {(held: number, fixed: number, length: number) => number} */
function keptApart(held, fixed, length) {
  if (Math.abs(held - fixed) >= SMALLEST_SIDE) return held;
  return fixed + (fixed + SMALLEST_SIDE <= length ? SMALLEST_SIDE : -SMALLEST_SIDE);
}

/**
 * A side that is dragged past the opposite one turns the shape over.
 * @type {(corners: Corners, sides: number[], by: number[], size: number[]) => Corners}
 */
function stretched(corners, sides, by, size) {
  const bounds = boundsOf(corners);
  const [held, fixed] = [1, -1].map((way) => sides.map((side, i) => bounds[+(side === way)][i]));
  const [wanted] = moved([held], by, size);
  return corners.map((corner, index) =>
    corner.map((at, axis) => {
      if (sides[axis] === 0) return at;
      const span = held[axis] - fixed[axis];
      // A new box has no span yet, and is held by its second corner.
      const share = span ? (at - fixed[axis]) / span : Math.min(index, 1);
      return fixed[axis] + share * (keptApart(wanted[axis], fixed[axis], size[axis]) - fixed[axis]);
    }),
  );
}

/** @type {(corners: Corners, grip: Grip, by: number[], size: number[]) => Corners} */
export function dragged(corners, grip, by, size) {
  if (Array.isArray(grip)) {
    return grip.some(Boolean) ? stretched(corners, grip, by, size) : moved(corners, by, size);
  }
  const [held] = moved([corners[grip]], by, size);
  // A ramp whose ends meet has no direction.
  const collapses = corners.length === 2 && String(held) === String(corners[1 - grip]);
  return collapses ? corners : corners.map((corner, i) => (i === grip ? held : corner));
}
