// What the pointer, the keys and the toolbar all do to regions.

import { byId, focusInPlace, focusOn } from "../dom.js";
import { selectionOf } from "../model/edits.js";
import { regionsOf, removeRegion } from "../model/regions.js";
import { edit, show, state } from "../store.js";
import { addShape, pixelAt, toolFor } from "./canvas.js";

/** @typedef {import("./canvas.js").Canvas} Canvas */

// Where Add puts a region's corners, in eighths of what is in view.
const ADDED_POLYGON = [
  [4, 3],
  [5, 5],
  [3, 5],
];
const ADDED_BOX = [
  [3, 3],
  [5, 5],
];

/** @param {number | undefined} index Undefined selects none. The focus goes with the selection. */
export function select(index) {
  show({ selected: selectionOf(state, index) });
  focusInPlace(index === undefined ? "stage" : `region:${index}`);
}

/** Any edit does that first. */
export const closePolygon = () => state.draft.length > 0 && edit(() => {});

/** @param {Canvas} canvas For the keyboard: a region in the middle of what is in view. */
export function addCentred(canvas) {
  const { clientWidth, clientHeight } = byId("stage");
  const [least, most] = [pixelAt([0, 0], canvas), pixelAt([clientWidth, clientHeight], canvas)];
  const corners = (toolFor(canvas.step) === "polygon" ? ADDED_POLYGON : ADDED_BOX).map((eighths) =>
    eighths.map((share, i) => Math.round(least[i] + ((most[i] - least[i]) * share) / 8)),
  );
  edit(() => addShape(canvas, corners));
  select(regionsOf(canvas.step).length - 1);
}

/** @param {Canvas} canvas */
export function removeSelected({ step }) {
  const { selected } = state;
  if (!selected) return;
  edit(() => removeRegion(step, selected.index));
  focusInPlace("add-region");
}

export function finishDrawing() {
  const opener = state.opener ?? `${state.drawing}.regions:draw`;
  closePolygon();
  show({ drawing: undefined });
  focusOn(opener);
}
