// Where a region's outline and handles are on the stage, and which of them a pointer means.

import { boundsOf, isRamp } from "../model/regions.js";
import { WHOLE } from "../model/shapes.js";
import { distance, FINGER_REACH, MOUSE_REACH } from "./gestures.js";

/**
 * @typedef {import("../model/regions.js").Corners} Corners
 * @typedef {import("../model/shapes.js").Grip} Grip
 * @typedef {import("./canvas.js").Shape} Shape
 */

const MOST_HANDLES = 32; // On a freehand outline they would hide it, so it is stretched as a whole.
const RAMP_BAR = 48; // Half the length of the bar across each end of a ramp.
const SIDES = [-1, 0, 1].flatMap((y) => [-1, 0, 1].map((x) => [x, y])).filter(([x, y]) => x || y);

const coarsePointer = matchMedia("(pointer: coarse)");
const pen = document.createElement("canvas").getContext("2d");

/** @type {(shape: Shape) => boolean} If not, it is held by the sides of a frame. */
export const isHeldByCorners = ({ region, points }) =>
  isRamp(region) || (points.length > 2 && points.length <= MOST_HANDLES);

/** @type {(ends: Corners) => string} An arrow between two bars, along which the effect is level. */
function rampPath([from, to]) {
  const along = to.map((at, axis) => (at - from[axis]) / (distance(from, to) || 1));
  const across = [-along[1], along[0]];
  /** @type {(end: number[], aside: number, back?: number) => number[]} */
  const near = (end, aside, back = 0) =>
    end.map((at, i) => at + aside * across[i] - back * along[i]);
  const bars = [from, to].map((end) => `M${near(end, -RAMP_BAR)}L${near(end, RAMP_BAR)}`);
  return `M${from}L${to}M${near(to, -9, 20)}L${to}L${near(to, 9, 20)}${bars.join("")}`;
}

/** @type {(box: Corners) => string} */
export const boxPath = ([[left, top], [right, bottom]]) =>
  `M${left},${top}H${right}V${bottom}H${left}Z`;

/** @type {(shape: Shape) => string} In SVG's notation. */
export function pathOf({ region, points }) {
  if (isRamp(region)) return rampPath(points);
  if (points.length > 2) return `M${points.join("L")}Z`;
  if (region.shape !== "ellipse") return boxPath(points);
  const [[left, top], [right, bottom]] = points;
  const [middle, arc] = [(top + bottom) / 2, `A${(right - left) / 2},${(bottom - top) / 2} 0 0 0`];
  return `M${left},${middle}${arc} ${right},${middle}${arc} ${left},${middle}Z`;
}

/**
 * Its bounds, widened if need be so that there is room to take hold of it between the handles.
 * @type {(shape: Shape) => Corners}
 */
export function frameOf({ points }) {
  const shortest = 2 * (coarsePointer.matches ? FINGER_REACH : MOUSE_REACH);
  const [least, most] = boundsOf(points);
  const margins = least.map((edge, axis) => Math.max(0, shortest - (most[axis] - edge)) / 2);
  return [least.map((edge, i) => edge - margins[i]), most.map((edge, i) => edge + margins[i])];
}

/** @type {(shape: Shape) => Corners} */
export function handlesOf(shape) {
  if (isHeldByCorners(shape)) return shape.points;
  const [least, most] = frameOf(shape);
  return SIDES.map((sides) => sides.map((to, i) => (least[i] * (1 - to) + most[i] * (1 + to)) / 2));
}

/** @type {(shape: Shape, point: number[], reach: number) => boolean} */
function touches(shape, [x, y], reach) {
  if (!pen) return false;
  const path = new Path2D(pathOf(shape));
  Object.assign(pen, { lineWidth: 2 * reach, lineJoin: "round", lineCap: "round" });
  return pen.isPointInPath(path, x, y) || (reach > 0 && pen.isPointInStroke(path, x, y));
}

/**
 * The shapes that hold the point, and any ramp near it, the smallest first. Failing those, the
 * shapes near it, the nearest first.
 * @type {(shapes: Shape[], point: number[], reach: number) => Shape[]}
 */
export function shapesAt(shapes, point, reach) {
  /** @param {Shape} shape */
  const extent = ({ region, points }) => {
    const [least, most] = boundsOf(points);
    return isRamp(region) ? 0 : distance(least, most);
  };
  for (const gap of [0, reach / 4, reach / 2, reach]) {
    const found = shapes.filter((each) => touches(each, point, isRamp(each.region) ? reach : gap));
    if (found.length > 0) return found.sort((one, other) => extent(one) - extent(other));
  }
  return [];
}

/**
 * What a drag from this point would hold of the selected shape, if anything.
 * @type {(shape: Shape, point: number[], reach: number) => Grip | undefined}
 */
export function gripAt(shape, point, reach) {
  const [least, most] = frameOf(shape);
  const lengths = most.map((edge, axis) => edge - least[axis]);
  if (isHeldByCorners(shape)) {
    const gaps = shape.points.map((corner) => distance(corner, point));
    // The middle of a small shape is left for moving it.
    const limit = touches(shape, point, 0) ? Math.min(reach, Math.max(...lengths) / 4) : reach;
    if (Math.min(...gaps) <= limit) return gaps.indexOf(Math.min(...gaps));
    return touches(shape, point, reach) ? WHOLE : undefined;
  }
  if (point.some((at, i) => at < least[i] - reach || at > most[i] + reach)) return undefined;
  return point.map((at, axis) => {
    const inward = Math.min(reach, lengths[axis] / 4);
    return at < least[axis] + inward ? -1 : at > most[axis] - inward ? 1 : 0;
  });
}
