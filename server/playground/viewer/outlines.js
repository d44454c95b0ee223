// The outlines of regions, as SVG on the stage.

import { h } from "../dom.js";
import { textOf } from "../model/numbers.js";
import { isRamp, SIDES } from "../model/regions.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("../model/regions.js").Corners} Corners Here, in CSS pixels of the stage.
 */

const MOST_HANDLES = 32; // On a freehand outline, they would hide it.

/** @type {(at: number[], corner?: number) => Child} */
const handle = ([cx, cy], corner) =>
  h("circle", { class: "corner", cx, cy, r: 6, "data-corner": corner });

/** @type {(region: import("../model/regions.js").Region, corners: Corners) => Child} */
function shapeOf(region, corners) {
  const { shape } = region;
  if (corners.length > 2 || isRamp(region)) return h("polygon", { points: corners.join(" ") });
  const [[x, y], [right, bottom]] = corners;
  const [width, height] = [Math.max(0, right - x), Math.max(0, bottom - y)];
  return h("rect", { x, y, width, height, ...(shape === "ellipse" && { rx: width, ry: height }) });
}

/**
 * @type {(region: import("../model/regions.js").Region, index: number, corners: Corners) => Child}
 */
export function outline(region, index, corners) {
  const [x, y, width, height] = SIDES.map((side) => textOf(region[side]));
  const area = region.points ? `${corners.length} corners` : `${width} by ${height} at ${x}, ${y}`;
  const place = isRamp(region) ? `a ramp from ${textOf(region.from)} to ${textOf(region.to)}` : area;
  const properties = {
    id: `region:${index}`,
    class: "region",
    tabindex: 0,
    role: "application",
    "data-index": index,
    "aria-label": `Region ${index + 1}: ${place}`,
    "aria-describedby": "region-help",
  };
  const handles = corners.length <= MOST_HANDLES ? corners.map(handle) : [];
  return h("g", properties, shapeOf(region, corners), ...handles);
}

/** @type {(corners: Corners) => Child} An unfinished polygon. */
export const draftOutline = (corners) =>
  corners.length > 0 &&
  h("g", { id: "draft" }, h("polyline", { points: corners.join(" ") }), handle(corners[0]));
