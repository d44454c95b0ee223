// Chooses the pictures for the stage. While the right ones are on their way, the last ones stay and
// are marked as out of date, so that a dragged slider does not make the result flash.

import { frameSize, shownFrame } from "../model/frames.js";
import { sourceOf } from "../model/state.js";
import { afterPicture, beforePicture, isStuck } from "../pictures.js";
import { state } from "../store.js";
import { layoutOf } from "./camera.js";

/**
 * @typedef {import("../model/geometry.js").Axis} Axis
 * @typedef {import("../pictures.js").Picture} Picture
 *
 * @typedef {object} View
 * @property {Picture} [before]
 * @property {Picture} [after]
 * @property {Axis[]} [staleAxes] Only if After is out of date: those of the steps that made it.
 * @property {boolean} isTurning Whether a side still shows another frame.
 */

const setting = () => ({
  source: sourceOf(state),
  frame: shownFrame(state),
  size: String(frameSize(state, shownFrame(state))),
  drawing: state.drawing,
  axes: layoutOf()?.axes,
});

/** @typedef {ReturnType<typeof setting> & {picture: Picture}} Shown */

/** @type {{before?: Shown, after?: Shown}} What each side had when it was last up to date. */
const last = {};

/** @returns {View} */
export function viewOf() {
  const [source, result, now] = [beforePicture(), afterPicture(), setting()];
  if (source) last.before = { ...now, picture: source };
  if (result) last.after = { ...now, picture: result };
  /** @param {Shown | undefined} shown */
  const ifAlike = (shown) =>
    shown && shown.source === now.source && shown.size === now.size ? shown : undefined;
  // A result from before the drawing began might hide what the regions are to be drawn over.
  const hides = now.drawing && now.drawing !== last.after?.drawing;
  const before = source || !isStuck() ? ifAlike(last.before) : undefined;
  const after = result || !(isStuck() || hides) ? ifAlike(last.after) : undefined;
  return {
    before: before?.picture,
    after: after?.picture,
    staleAxes: result ? undefined : after?.axes,
    isTurning: [before, after].some((side) => side && side.frame !== now.frame),
  };
}
