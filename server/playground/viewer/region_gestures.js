// What a pointer does while regions are drawn. A tap selects a region. A drag takes hold only of
// the selected one, and otherwise draws, so that a box can be started on or beside another.

import { byId } from "../dom.js";
import { draftOn } from "../model/edits.js";
import { regionsOf } from "../model/regions.js";
import { dragged } from "../model/shapes.js";
import { edit, show, state, tryOut, withdraw } from "../store.js";
import { toPicture, toStage } from "./camera.js";
import {
  addShape,
  canvasOf,
  pixelAt,
  putShape,
  selectedShape,
  shapesOn,
  toolFor,
} from "./canvas.js";
import { distance, pointOf, reachOf } from "./gestures.js";
import { gripAt, shapesAt } from "./picking.js";
import { closePolygon, select } from "./region_editor.js";

/**
 * @typedef {import("../model/shapes.js").Grip} Grip
 * @typedef {import("./canvas.js").Canvas} Canvas
 * @typedef {import("./canvas.js").Shape} Shape
 * @typedef {import("./gestures.js").Gesture} Gesture
 */

const MOST_CORNERS = 1024;
const CORNER_GAP = 10; // CSS pixels. A polygon gets no corner this near its last one.

/** @type {(canvas: Canvas, point: number[], reach: number) => void} Again, the one beneath. */
function selectAt(canvas, point, reach) {
  const found = shapesAt(shapesOn(canvas), point, reach).map(({ index }) => index);
  select(found[found.findIndex((index) => index === state.selected?.index) + 1]);
}

/**
 * A drag whose change is on show as it goes, and becomes one edit when it ends.
 * @param {Canvas} canvas
 * @param {(point: number[], now: Canvas) => (() => void) | false} changeAt
 * @param {(isTap: boolean) => void} after
 * @returns {Gesture}
 */
function editingDrag(canvas, changeAt, after) {
  const { step, size } = canvas;
  const [{ selected }, count] = [state, regionsOf(step).length];
  /** @type {number[] | undefined} */
  let last;
  const change = () => {
    // A drag must not outlast its picture or its region, but the zoom may change under it.
    const now = canvasOf();
    const holds = now?.step === step && String(now.size) === String(size);
    return holds && regionsOf(step).length >= count && last && changeAt(last, now);
  };
  return {
    move(point) {
      last = point;
      tryOut(step, change() || (() => {}));
    },
    end(isTap) {
      const made = change();
      if (made) edit(made);
      else withdraw();
      after(isTap);
    },
    cancel() {
      withdraw();
      show({ selected });
    },
  };
}

/** @type {(canvas: Canvas, start: number[], reach: number) => Gesture} */
function drawShape(canvas, start, reach) {
  const [from, exactlyFrom] = [pixelAt(start, canvas), toPicture(start, canvas)];
  const grip = toolFor(canvas.step) === "ramp" ? 1 : [1, 1];
  /** @type {(point: number[], now: Canvas) => (() => void) | false} */
  const changeAt = (point, now) => {
    const by = pixelAt(point, now).map((at, axis) => at - from[axis]);
    const missesPicture = toPicture(point, now).some(
      (at, i) => Math.max(at, exactlyFrom[i]) <= 0 || Math.min(at, exactlyFrom[i]) >= now.size[i],
    );
    if (missesPicture || !by.some(Boolean)) return false;
    return () => addShape(now, dragged([from, from], grip, by, now.size));
  };
  return editingDrag(canvas, changeAt, (isTap) => isTap && selectAt(canvas, start, reach));
}

/** @type {(canvas: Canvas, start: number[], shape: Shape, grip: Grip) => Gesture} */
function dragShape(canvas, start, { index, corners }, grip) {
  const from = toPicture(start, canvas);
  /** @type {(point: number[], now: Canvas) => (() => void) | false} */
  const changeAt = (point, now) => {
    const by = toPicture(point, now).map((at, axis) => Math.round(at - from[axis]));
    const changed = dragged(corners, grip, by, now.size);
    return String(changed) !== String(corners) && (() => putShape(now, index, changed));
  };
  return editingDrag(canvas, changeAt, () => select(index));
}

/**
 * Taps place corners, and a drag is freehand. A first tap on a region may mean either a corner or
 * that region, so it is taken as both until the next gesture tells.
 * @type {(canvas: Canvas, start: number[], reach: number) => Gesture}
 */
function drawPolygon(canvas, start, reach) {
  const { draft, selected } = state;
  /** @type {(point: number[], end: number, gap?: number) => boolean} */
  const isNear = (point, end, gap = CORNER_GAP) => {
    const corner = draftOn(state, canvas.size).at(end);
    return Boolean(corner && distance(toStage(corner, canvas), point) < gap);
  };
  /** @param {number[]} point */
  const addCorner = (point) => {
    if (isNear(point, -1) || state.draft.length >= MOST_CORNERS) return;
    const corner = pixelAt(point, canvas).map((at, axis) => at / canvas.size[axis]);
    show({ draft: [...state.draft, corner] });
  };
  return {
    move(point, last) {
      if (state.selected) show({ draft: [], selected: undefined });
      [last, point].forEach(addCorner);
    },
    end(isTap) {
      const isAtEnd = isNear(start, 0, Math.max(reach, CORNER_GAP)) || isNear(start, -1);
      const closes = isTap ? isAtEnd : draft.length === 0 || Boolean(selected);
      if (closes && state.draft.length >= 3) closePolygon();
      else if (isTap) {
        addCorner(start);
        if (state.draft.length === 1) selectAt(canvas, start, reach);
        else select(undefined);
      }
    },
    cancel: () => show({ draft, selected }),
  };
}

/** @type {(event: PointerEvent, start: number[]) => Gesture | undefined} */
export function beginDrawing(event, start) {
  const [canvas, reach] = [canvasOf(), reachOf(event)];
  if (!canvas) return undefined;
  const draws = toolFor(canvas.step) === "polygon" ? drawPolygon : drawShape;
  const drawing = draws(canvas, start, reach);
  const shape = selectedShape(canvas);
  const grip = shape && gripAt(shape, start, reach);
  if (!shape || grip === undefined) return drawing;
  const holding = dragShape(canvas, start, shape, grip);
  return { ...holding, end: (isTap) => (isTap ? drawing : holding).end?.(isTap) };
}

/** @param {Grip | undefined} grip */
function cursorFor(grip) {
  if (!Array.isArray(grip)) return grip === undefined ? "" : "pointer";
  const compass = ["n", "", "s"][grip[1] + 1] + ["w", "", "e"][grip[0] + 1];
  return compass ? `${compass}-resize` : "move";
}

/** The mouse's cursor shows what a drag would do. */
export function watchHover() {
  const stage = byId("stage");
  /** @param {PointerEvent} event */
  const hover = (event) => {
    if (event.buttons) return;
    const canvas = canvasOf();
    const shape = canvas && selectedShape(canvas);
    stage.style.cursor = cursorFor(shape && gripAt(shape, pointOf(event, stage), reachOf(event)));
  };
  stage.addEventListener("pointermove", hover);
  stage.addEventListener("pointerup", hover);
}
