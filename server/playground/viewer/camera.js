// Where the picture lies on the stage, at the present zoom. Points on the stage are in CSS pixels.

import { byId } from "../dom.js";
import { axesAfter, sizeOf } from "../model/geometry.js";
import { clamp } from "../model/numbers.js";
import { shownChain } from "../model/state.js";
import { show, state } from "../store.js";

/**
 * @typedef {object} Camera
 * @property {number} zoom 1 fits the picture to the stage.
 * @property {number[]} centre The point in the middle of the stage, as fractions of the picture.
 *
 * @typedef {object} Layout
 * @property {import("../model/geometry.js").Axis[]} axes From the source to the picture on show.
 * @property {number[]} size That picture's.
 * @property {number} scale CSS pixels for each of its pixels.
 * @property {number} fit The scale at which it just fits.
 * @property {number[]} origin Where its top left corner is.
 */

const LARGEST_SCALE = 32;
const NUDGE = 0.01; // How far an arrow key moves a thing, as a fraction of the fitted picture.

const stage = byId("stage");
const room = () => [stage.clientWidth, stage.clientHeight];

/** @returns {Layout | undefined} Undefined until the source has come. */
export function layoutOf() {
  const axes = axesAfter(state, shownChain(state)) ?? axesAfter(state, []);
  if (!axes) return undefined;
  const { zoom, centre } = state.camera ?? { zoom: 1, centre: [0.5, 0.5] };
  const size = sizeOf(axes);
  const fit = Math.min(...room().map((length, axis) => length / size[axis]));
  const scale = fit * zoom;
  const origin = room().map((length, axis) => {
    const spare = length - size[axis] * scale;
    const wanted = length / 2 - centre[axis] * size[axis] * scale;
    return Math.round(spare >= 0 ? spare / 2 : clamp(wanted, spare, 0));
  });
  return { axes, size, scale, fit, origin };
}

/** @type {(point: number[], layout: Layout) => number[]} */
export const toPicture = (point, { scale, origin }) =>
  point.map((at, axis) => (at - origin[axis]) / scale);

/** @type {(point: number[], layout: Layout) => number[]} */
export const toStage = (point, { scale, origin }) =>
  point.map((at, axis) => at * scale + origin[axis]);

/** @type {(way: number[], layout: Layout) => number[]} In pixels of the picture. */
export const nudgeOf = (way, { size, fit, scale }) =>
  way.map((sign, axis) => sign * Math.max(1, Math.round((NUDGE * size[axis] * fit) / scale)));

/**
 * Magnifies the picture, and puts the part of it that was at one point of the stage at another.
 * @param {number} factor
 * @param {number[]} [from] Without it, the middle.
 * @param {number[]} [to]
 */
export function moveCamera(factor, from = room().map((length) => length / 2), to = from) {
  const layout = layoutOf();
  if (!layout) return;
  const { fit, size } = layout;
  const scale = clamp(layout.scale * factor, Math.min(fit, 1), Math.max(fit, LARGEST_SCALE));
  const held = toPicture(from, layout);
  const centre = room().map((length, i) => (held[i] + (length / 2 - to[i]) / scale) / size[i]);
  show({ camera: { zoom: scale / fit, centre } });
}

export const zoomToFit = () => show({ camera: undefined });

export const zoomToFullSize = () => moveCamera(1 / (layoutOf()?.scale ?? 1));
