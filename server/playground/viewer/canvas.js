// The picture that regions are drawn on, and the regions as they lie on it.

import { appliesTo, scopeOf, shownFrame } from "../model/frames.js";
import { axesAfter } from "../model/geometry.js";
import { clamp } from "../model/numbers.js";
import * as regions from "../model/regions.js";
import { drawnPlace } from "../model/state.js";
import { state } from "../store.js";
import { layoutOf, toPicture, toStage } from "./camera.js";

/**
 * @typedef {import("../model/regions.js").Corners} Corners
 * @typedef {import("../model/state.js").Step} Step
 * @typedef {import("./camera.js").Layout & {step: Step}} Canvas
 *
 * @typedef {object} Shape
 * @property {import("../model/regions.js").Region} region
 * @property {number} index Among the step's regions.
 * @property {Corners} corners In pixels of the picture.
 * @property {Corners} points The same, on the stage.
 */

/** @returns {Canvas | undefined} Undefined unless the picture on show is the drawn step's input. */
export function canvasOf() {
  const [place, layout] = [drawnPlace(state), layoutOf()];
  if (!place || !layout || regions.regionsAreLost(state.work, place.step)) return undefined;
  // While an earlier step leaves no picture, the stage shows the source instead.
  const isInput = JSON.stringify(axesAfter(state, place.before)) === JSON.stringify(layout.axes);
  return isInput ? { ...layout, step: place.step } : undefined;
}

/** @type {(point: number[], canvas: Canvas) => number[]} From the stage to the nearest pixel. */
export const pixelAt = (point, canvas) =>
  toPicture(point, canvas).map((at, axis) => clamp(Math.round(at), 0, canvas.size[axis]));

/** @type {(canvas: Canvas) => Shape[]} Those that are shown, and can be selected. */
export const shapesOn = (canvas) =>
  regions.regionsOf(canvas.step).flatMap((region, index) => {
    const corners = regions.cornersOf(canvas.step, region, canvas.size);
    if (!corners || !appliesTo(region, shownFrame(state))) return [];
    return { region, index, corners, points: corners.map((corner) => toStage(corner, canvas)) };
  });

/** @type {(canvas: Canvas) => Shape | undefined} */
export const selectedShape = (canvas) =>
  shapesOn(canvas).find(({ index }) => index === state.selected?.index);

/** @type {(step?: Step) => string[]} A ramp fades, so it is of no use for a redaction. */
export const toolsFor = (step) =>
  ["rect", "ellipse", "polygon", "ramp"].slice(0, step?.filter.op === "redact" ? -1 : undefined);

/** @type {(step?: Step) => string} */
export const toolFor = (step) => (toolsFor(step).includes(state.tool) ? state.tool : "rect");

/** @type {(canvas: Canvas, corners: Corners) => void} Of the chosen tool. Runs within an edit. */
export function addShape({ step, size }, corners) {
  /** @type {Record<string, object | undefined>} */
  const byTool = { ellipse: { shape: "ellipse" }, ramp: { from: [], to: [] } };
  regions.addRegion(step, { ...byTool[toolFor(step)], ...scopeOf(state) }, corners, size);
}

/** @type {(canvas: Canvas, index: number, corners: Corners) => void} Runs within an edit. */
export function putShape({ step, size }, index, corners) {
  regions.setCorners(step, regions.regionsOf(step)[index], corners, size);
}
