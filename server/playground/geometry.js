// Works out where the steps before a given one have put the picture, as docs/filters.md defines it.
//
// Some moves cannot be worked out here: the turn by EXIF orientation, and any op or key that this
// file does not know. The picture just after the last such move is called the base. The server
// tells its size, and positions are reckoned from it.

import { numberOf } from "./numbers.js";
import { specOf } from "./request.js";

/**
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").State} State
 * @typedef {import("./state.js").Step} Step
 *
 * @typedef {object} Axis Position p in one picture is at p * scale + offset in a later one.
 * @property {number} from The axis of the earlier picture that p is on: 0 for x, and 1 for y.
 * @property {number} scale Negative if the axis is mirrored.
 * @property {number} offset
 * @property {number} size The later picture's, in pixels.
 *
 * @typedef {object} View How a step's input relates to the base.
 * @property {string} base Equal for two views only if they have the same base.
 * @property {number[]} baseSize Its width and height.
 * @property {Axis[]} axes For x and y.
 *
 * @typedef {(values: Values, sizes: number[]) => Axis[]} Move What a step does to each axis.
 */

/** @type {Move} */
const stay = (_, sizes) => sizes.map((size, from) => ({ from, scale: 1, offset: 0, size }));

/** @type {Move} */
const crop = ({ x = 0, y = 0, width, height }) => [
  { from: 0, scale: 1, offset: -numberOf(x), size: numberOf(width) },
  { from: 1, scale: 1, offset: -numberOf(y), size: numberOf(height) },
];

/** @type {(axis: Axis) => Axis} */
const mirrored = (axis) => ({ ...axis, scale: -axis.scale, offset: axis.size - axis.offset });

/** @type {Move} */
function flip({ direction }, sizes) {
  const [x, y] = stay({}, sizes);
  return direction === "horizontal" ? [mirrored(x), y] : [x, mirrored(y)];
}

/** @type {Move} */
function rotate({ angle }, sizes) {
  let [x, y] = stay({}, sizes);
  for (let turned = 0; turned < angle; turned += 90) [x, y] = [mirrored(y), x];
  return [x, y];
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
function resize({ width, height, fit = "inside", enlarge = true, gravity = "center" }, sizes) {
  const wanted = [width, height].map((side) => (side === undefined ? side : numberOf(side)));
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
 * A pixel counts as moving to where the middle of the kernel lies on it.
 * @type {Move}
 */
function convolve({ kernel, anchor, size: rule }, sizes) {
  return [kernel[0].length, kernel.length].map((side, axis) => {
    const middle = Math.floor(side / 2);
    const growth = rule === "full" ? side - 1 : rule === "valid" ? 1 - side : 0;
    const reach = rule ? Math.max(growth, 0) : numberOf(anchor?.[axis] ?? middle);
    return { from: axis, scale: 1, offset: reach - middle, size: sizes[axis] + growth };
  });
}

/**
 * Undefined if this file cannot tell.
 * @param {Step} step
 * @returns {Move | undefined}
 */
function moveOf({ filter, values }) {
  /** @param {string[]} names */
  const hasOnly = (...names) => Object.keys(values).every((name) => names.includes(name));
  if (filter.op === "crop") return hasOnly("x", "y", "width", "height") ? crop : undefined;
  if (filter.op === "rotate") return hasOnly("angle") ? rotate : undefined;
  if (filter.op === "flip") return hasOnly("direction") ? flip : undefined;
  if (filter.op === "resize") {
    const knownFit = [undefined, "cover", "stretch", "contain"].includes(values.fit);
    const knownKeys = ["width", "height", "fit", "enlarge", "gravity", "background", "linear"];
    return knownFit && hasOnly(...knownKeys) ? resize : undefined;
  }
  if (filter.op === "convolve" && (values.size || values.anchor) && !values.regions) {
    return Array.isArray(values.kernel) ? convolve : undefined;
  }
  // An op that can be confined to regions leaves every pixel in its place.
  return filter.keys.some(({ title }) => title === "regions") ? stay : undefined;
}

/**
 * The steps before `step`: those that make the base, and those that follow it.
 * @param {State} state
 * @param {Step} step
 */
export function stepsBefore({ steps }, step) {
  const earlier = steps.slice(0, steps.indexOf(step));
  const count = earlier.map(moveOf).lastIndexOf(undefined) + 1;
  return { toBase: earlier.slice(0, count), fromBase: earlier.slice(count) };
}

/**
 * The present value of a view's `base`.
 * @param {State} state
 * @param {Step} step
 */
export function baseOf(state, step) {
  const moving = stepsBefore(state, step).toBase.filter((each) => moveOf(each) !== stay);
  return JSON.stringify([state.output.orient, moving.map(specOf)]);
}

/**
 * @param {State} state
 * @param {Step} step
 * @param {number[]} baseSize
 * @returns {View | undefined} Undefined while an earlier step has values that leave no picture.
 */
export function viewOf(state, step, baseSize) {
  let axes = stay({}, baseSize);
  for (const earlier of stepsBefore(state, step).fromBase) {
    const sizes = axes.map(({ size }) => size);
    const move = moveOf(earlier) ?? stay;
    axes = move(earlier.values, sizes).map(({ from, scale, offset, size }) => ({
      from: axes[from].from,
      scale: axes[from].scale * scale,
      offset: axes[from].offset * scale + offset,
      size,
    }));
    if (!axes.every(({ offset, size }) => Number.isFinite(offset) && size >= 1)) return undefined;
  }
  return { base: baseOf(state, step), baseSize, axes };
}
