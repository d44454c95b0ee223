// What the keys do while regions are drawn.

import { byId } from "../dom.js";
import { selectionOf } from "../model/edits.js";
import { dragged, WHOLE } from "../model/shapes.js";
import { edit, show, state, travel } from "../store.js";
import { nudgeOf } from "./camera.js";
import { canvasOf, putShape, selectedShape } from "./canvas.js";
import { ARROWS } from "./gestures.js";
import { isHeldByCorners } from "./picking.js";
import { closePolygon, finishDrawing, removeSelected } from "./region_editor.js";

/**
 * Shift holds the last corner, and Shift with Alt the first.
 * @param {import("./canvas.js").Shape} shape
 * @param {KeyboardEvent} event
 * @returns {import("../model/shapes.js").Grip}
 */
function gripOf(shape, { shiftKey, altKey }) {
  if (!shiftKey) return WHOLE;
  if (isHeldByCorners(shape)) return altKey ? 0 : shape.corners.length - 1;
  return altKey ? [-1, -1] : [1, 1];
}

/** @type {(event: KeyboardEvent) => (() => void) | undefined} */
function actionOf(event) {
  const [canvas, { key }] = [canvasOf(), event];
  if (!canvas) return undefined;
  const shape = selectedShape(canvas);
  if (!shape) {
    if (state.draft.length === 0) return undefined;
    return { Enter: closePolygon, Backspace: () => travel("undo") }[key];
  }
  if (key === "Delete" || key === "Backspace") return () => removeSelected(canvas);
  const way = ARROWS[key];
  if (!way) return undefined;
  const corners = dragged(shape.corners, gripOf(shape, event), nudgeOf(way, canvas), canvas.size);
  return () => edit(() => putShape(canvas, shape.index, corners), "nudge");
}

export function watchRegionKeys() {
  byId("outlines").addEventListener("focusin", ({ target }) => {
    const index = target instanceof Element && target.getAttribute("data-index");
    // Among the corners of an open polygon, an edit by the keys would come as a surprise.
    if (index && state.draft.length <= 1) show({ selected: selectionOf(state, Number(index)) });
  });
  byId("stage").addEventListener("keydown", (event) => {
    const action = actionOf(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation(); // Or the arrows would pan too.
    action();
  });
  document.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !state.drawing) return;
    if (state.draft.length > 0) show({ draft: [], selected: undefined });
    else finishDrawing();
  });
}
