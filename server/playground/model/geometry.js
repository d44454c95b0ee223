// Works out where steps put the source's pixels, as docs/filters.md defines it. Regions follow
// their targets by this, and Before is lined up with After.

import { frameSize, shownFrame } from "./frames.js";
import { kernelSides } from "./reading.js";
import { settingsOf } from "./state.js";

/**
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").Place} Place
 * @typedef {import("./state.js").State} State
 *
 * @typedef {object} Axis A point in one picture is at p * scale + q * skew + offset in a later one.
 * @property {number} from The axis of the earlier picture that p is on: 0 for x, and 1 for y.
 * @property {number} scale Negative if the axis is mirrored.
 * @property {number} [skew] Only after a turn that is no right angle. q is on the other axis.
 * @property {number} offset
 * @property {number} size The later picture's, in pixels.
 *
 * @typedef {(values: Values, sizes: number[]) => Axis[]} Move What a step does to each axis.
 */

/** @type {Move} */
const stay = (_, sizes) => sizes.map((size, from) => ({ from, scale: 1, offset: 0, size }));

/** @type {Move} One that does not lie inside the picture leaves none. */
const crop = ({ x, y, width, height }, sizes) =>
  [
    [x, width],
    [y, height],
  ].map(([start, length], from) => {
    const fits = start >= 0 && start + length <= sizes[from];
    return { from, scale: 1, offset: -start, size: fits ? length : NaN };
  });

/** @type {(axis: Axis) => Axis} */
const mirrored = (axis) => ({ ...axis, scale: -axis.scale, offset: axis.size - axis.offset });

/** @type {Move} */
function flip({ direction }, sizes) {
  const [x, y] = stay({}, sizes);
  return direction === "horizontal" ? [mirrored(x), y] : [x, mirrored(y)];
}

/** @type {(angle: number, sizes: number[]) => Axis[]} */
function quarterTurns(angle, sizes) {
  let [x, y] = stay({}, sizes);
  const clockwise = ((angle % 360) + 360) % 360;
  for (let turned = 0; turned < clockwise; turned += 90) [x, y] = [mirrored(y), x];
  return [x, y];
}

const NEARLY = 1e-6; // A side within this of a whole number counts as that number.

/** @type {Move} */
function rotate({ angle, crop: crops }, sizes) {
  const radians = ((angle % 360) * Math.PI) / 180;
  const [cosine, sine] = [Math.cos(radians), Math.sin(radians)];
  const room = sizes.map((size, i) => size * Math.abs(cosine) + sizes[1 - i] * Math.abs(sine));
  const share = Math.min(...sizes.map((size, i) => size / room[i]));
  const made = sizes.map((size, i) =>
    Math.max(1, crops ? Math.floor(size * share + NEARLY) : Math.ceil(room[i] - NEARLY)),
  );
  if (angle % 90 === 0) {
    return quarterTurns(angle, sizes).map((axis, i) => {
      const cut = Math.floor((axis.size - made[i]) / 2);
      return { ...axis, offset: axis.offset - cut, size: made[i] };
    });
  }
  // The two centres meet.
  return [-sine, sine].map((skew, from) => {
    const offset = (made[from] - sizes[from] * cosine - sizes[1 - from] * skew) / 2;
    return { from, scale: cosine, skew, offset, size: made[from] };
  });
}

/**
 * How much of the spare room on an axis comes before the inner rectangle.
 * @param {string} gravity
 * @param {number} axis
 * @param {number} spare
 */
function roomBefore(gravity, axis, spare) {
  const [first, last] = axis === 0 ? ["west", "east"] : ["north", "south"];
  return gravity.includes(first) ? 0 : gravity.includes(last) ? spare : Math.floor(spare / 2);
}

/** @type {Move} */
function resize({ width, height, fit, enlarge, gravity }, sizes) {
  const wanted = [width, height];
  const [wide, tall] = wanted;
  // Unless stretched, both axes take the scale of one, which leads.
  const xLeads = wide && tall ? wide * sizes[1] < tall * sizes[0] === (fit !== "cover") : !tall;
  return sizes.map((size, axis) => {
    const lead = fit === "stretch" ? axis : Number(!xLeads);
    const to = Math.min(wanted[lead] ?? sizes[lead], enlarge ? Infinity : sizes[lead]);
    const scaled = Math.max(1, Math.round((size * to) / sizes[lead]));
    const frame = wanted[axis] ?? NaN;
    const made = fit === "contain" ? frame : fit === "cover" ? Math.min(scaled, frame) : scaled;
    const room = roomBefore(gravity, axis, Math.abs(made - scaled));
    return { from: axis, scale: scaled / size, offset: made < scaled ? -room : room, size: made };
  });
}

/**
 * A pixel counts as moving to where the middle of the kernel lies on it, unless only a part of
 * the picture is filtered.
 * @type {Move}
 */
function convolve({ kernel, anchor, size: rule, regions, mask }, sizes) {
  if (!kernel || regions || mask) return stay({}, sizes);
  return kernelSides(kernel).map((side, axis) => {
    const middle = Math.floor(side / 2);
    const growth = rule === "full" ? side - 1 : rule === "valid" ? 1 - side : 0;
    const reach = rule === "same" ? (anchor?.[axis] ?? middle) : Math.max(growth, 0);
    return { from: axis, scale: 1, offset: reach - middle, size: sizes[axis] + growth };
  });
}

/** @type {Record<string, Move | undefined>} Any other op leaves every pixel in its place. */
const MOVES = { crop, flip, rotate, resize, convolve };

/** @type {(axes: Axis[]) => number[]} */
export const sizeOf = (axes) => axes.map(({ size }) => size);

/** @type {(axis: Axis) => boolean} */
export const isSound = ({ from, scale, skew = 0, offset, size }) =>
  [0, 1].includes(from) &&
  [scale, skew, 1 / Math.hypot(scale, skew), offset, size].every(Number.isFinite) &&
  size >= 1;

/** @type {(axis: Axis) => number[]} What multiplies the earlier picture's x, and its y. */
export const factorsOf = ({ from, scale, skew = 0 }) => (from ? [skew, scale] : [scale, skew]);

/** @type {(axes: Axis[], next: Axis) => Axis} One axis of a move, after those of earlier ones. */
function followedBy(axes, { from, scale, skew = 0, offset, size }) {
  const [own, other] = [axes[from], axes[1 - from]];
  const sideways = skew * (other.skew ?? 0);
  const slant = scale * (own.skew ?? 0) + skew * other.scale;
  return {
    from: own.from,
    scale: scale * own.scale + sideways,
    skew: slant || undefined,
    offset: scale * own.offset + skew * other.offset + offset,
    size,
  };
}

/**
 * How the picture after these steps relates to the source, for x and for y.
 * @param {State} state
 * @param {Place[]} chain
 * @param {number} [frame] Pages may differ in size.
 * @returns {Axis[] | undefined} Undefined until the source's size is known, and while a step has
 *   values that leave no picture.
 */
export function axesAfter(state, chain, frame = shownFrame(state)) {
  const size = frameSize(state, frame);
  if (!size) return undefined;
  let axes = stay({}, size);
  for (const { step } of chain) {
    const move = MOVES[step.filter.op];
    if (!move) continue;
    axes = move(settingsOf(step), sizeOf(axes)).map((next) => followedBy(axes, next));
    if (!axes.every(isSound)) return undefined;
  }
  return axes;
}

/** @type {(state: State, place: Place) => number[] | undefined} As axesAfter(). */
export function inputSize(state, { before }) {
  const axes = axesAfter(state, before);
  return axes && sizeOf(axes);
}

/** @type {(point: number[], axes: Axis[]) => number[]} */
export const fromSource = (point, axes) =>
  axes.map((axis) => factorsOf(axis).reduce((sum, by, i) => sum + by * point[i], 0) + axis.offset);

/** @type {(point: number[], axes: Axis[]) => number[]} */
export function toSource(point, axes) {
  const [[a, b], [c, d]] = axes.map(factorsOf);
  const [x, y] = point.map((at, axis) => at - axes[axis].offset);
  return [d * x - b * y, a * y - c * x].map((at) => at / (a * d - b * c));
}
