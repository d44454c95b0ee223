// The outlines of regions, and the handles of the selected one, as SVG on the stage.

import { byId, h, patch } from "../dom.js";
import { draftOn } from "../model/edits.js";
import { textOf } from "../model/numbers.js";
import { isRamp, SIDES } from "../model/regions.js";
import { state } from "../store.js";
import { toStage } from "./camera.js";
import { canvasOf, selectedShape, shapesOn } from "./canvas.js";
import { boxPath, frameOf, handlesOf, isHeldByCorners, pathOf } from "./picking.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("./canvas.js").Shape} Shape
 */

/** @type {(at: number[]) => Child} */
const handle = ([cx, cy]) => h("circle", { class: "corner", cx, cy, r: 5 });

/** @param {Shape} shape */
function placeText({ region, corners }) {
  if (isRamp(region)) return `a ramp from ${textOf(region.from)} to ${textOf(region.to)}`;
  const [x, y, width, height] = SIDES.map((side) => textOf(region[side]));
  return region.points ? `${corners.length} corners` : `${width} by ${height} at ${x}, ${y}`;
}

/** @type {(shape: Shape) => Child} */
const outline = (shape) =>
  h("path", {
    id: `region:${shape.index}`,
    class: shape.index === state.selected?.index ? "region selected" : "region",
    d: pathOf(shape),
    tabindex: 0,
    role: "application",
    "data-index": shape.index,
    "aria-label": `Region ${shape.index + 1}: ${placeText(shape)}`,
    "aria-describedby": "region-help",
  });

/** @type {(shape: Shape) => Child} */
const handles = (shape) =>
  h(
    "g",
    { id: "handles" },
    !isHeldByCorners(shape) && h("path", { class: "bounds", d: boxPath(frameOf(shape)) }),
    ...handlesOf(shape).map(handle),
  );

/** @type {(points: number[][]) => Child} An unfinished polygon. */
const draftOutline = (points) =>
  points.length > 0 &&
  h("g", { id: "draft" }, h("polyline", { points: points.join(" ") }), handle(points[0]));

export function drawOutlines() {
  const canvas = canvasOf();
  if (!canvas) return patch(byId("outlines"), []);
  const selected = selectedShape(canvas);
  patch(byId("outlines"), [
    h("g", {}, ...shapesOn(canvas).map(outline)),
    selected && handles(selected),
    draftOutline(draftOn(state, canvas.size).map((corner) => toStage(corner, canvas))),
  ]);
}
