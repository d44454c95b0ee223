// Draws, moves and reshapes a step's regions on the picture, by pointer or by keyboard.

import { button, byId, focusOn, h, patch } from "../dom.js";
import { draftOn } from "../model/edits.js";
import { appliesTo, scopeOf, shownFrame } from "../model/frames.js";
import { axesAfter } from "../model/geometry.js";
import { clamp } from "../model/numbers.js";
import * as regions from "../model/regions.js";
import { drawnPlace } from "../model/state.js";
import { edit, show, state } from "../store.js";
import { layoutOf, toPicture, toStage } from "./camera.js";
import { ARROWS, distance } from "./gestures.js";
import { draftOutline, outline } from "./outlines.js";
import { scopeMenu } from "./stepper.js";

/**
 * @typedef {import("../model/regions.js").Corners} Corners In pixels of the picture.
 * @typedef {import("./camera.js").Layout & {step: import("../model/state.js").Step}} Canvas
 * @typedef {import("./gestures.js").Gesture} Gesture
 */

const TOOLS = { rect: "Box", ellipse: "Ellipse", polygon: "Polygon", ramp: "Ramp" };
const SMALLEST_SIDE = 2; // Pixels. The server refuses less, as it looks like a fraction.
const MOST_CORNERS = 1024;
const CORNER_GAP = 10; // CSS pixels. A tap this near a polygon's first or last corner closes it.
const NUDGE = 0.01; // How far an arrow key moves a region, as a fraction of the fitted picture.

/** @returns {Canvas | undefined} Undefined unless the picture on show is the drawn step's input. */
function canvasOf() {
  const [place, layout] = [drawnPlace(state), layoutOf()];
  if (!place || !layout || regions.regionsAreLost(state.work, place.step)) return undefined;
  // While an earlier step leaves no picture, the stage shows the source instead.
  const isInput = JSON.stringify(axesAfter(state, place.before)) === JSON.stringify(layout.axes);
  return isInput ? { ...layout, step: place.step } : undefined;
}

/** @type {(point: number[], canvas: Canvas) => number[]} From the stage to the nearest pixel. */
const pixelAt = (point, canvas) =>
  toPicture(point, canvas).map((at, axis) => clamp(Math.round(at), 0, canvas.size[axis]));

/**
 * No further out than it is.
 * @type {(corners: Corners, by: number[], size: number[]) => Corners}
 */
function moved(corners, by, size) {
  const [least, most] = regions.boundsOf(corners);
  const shift = by.map((d, i) => clamp(d, Math.min(0, -least[i]), Math.max(0, size[i] - most[i])));
  return corners.map((corner) => corner.map((at, axis) => at + shift[axis]));
}

/**
 * @type {(corners: Corners, index: number, by: number[], size: number[], ramp: boolean) => Corners}
 */
function reshaped(corners, index, by, size, ramp) {
  const [corner] = moved([corners[index]], by, size);
  const changed = corners.map((each, i) => (i === index ? corner : each));
  if (changed.length > 2 || ramp) return changed;
  const [least, most] = regions.boundsOf(changed);
  return [least, most.map((edge, axis) => Math.max(edge, least[axis] + SMALLEST_SIDE))];
}

/** @type {(canvas: Canvas, corners: Corners, group?: string) => void} */
function add({ step, size }, corners, group = undefined) {
  /** @type {Record<string, object | undefined>} */
  const byTool = { ellipse: { shape: "ellipse" }, ramp: { from: [], to: [] } };
  const shape = { ...byTool[state.tool], ...scopeOf(state) };
  edit(() => regions.addRegion(step, shape, corners, size), group);
}

/** @type {(canvas: Canvas, index: number, corners: Corners, group: string) => void} */
const put = ({ step, size }, index, corners, group) =>
  edit(() => regions.setCorners(step, step.values.regions[index], corners, size), group);

/** Any edit does that first. */
export const closePolygon = () => state.draft.length > 0 && edit(() => {});

/** @type {(canvas: Canvas, start: number[]) => Gesture} Taps place corners. A drag is freehand. */
function drawPolygon(canvas, start) {
  const { draft } = state;
  /** @type {(point: number[], end: number) => boolean} */
  const isNear = (point, end) => {
    const corner = draftOn(state, canvas.size).at(end);
    return Boolean(corner && distance(toStage(corner, canvas), point) < CORNER_GAP);
  };
  /** @param {number[]} point */
  const addCorner = (point) => {
    if (isNear(point, -1) || state.draft.length >= MOST_CORNERS) return;
    const corner = pixelAt(point, canvas).map((at, axis) => at / canvas.size[axis]);
    show({ draft: [...state.draft, corner] });
  };
  return {
    move: (point, last) => [last, point].forEach(addCorner),
    end(isTap) {
      const closes = isTap ? isNear(start, 0) || isNear(start, -1) : draft.length === 0;
      if (closes && state.draft.length >= 3) closePolygon();
      else if (isTap) addCorner(start);
    },
    cancel: () => show({ draft }),
  };
}

/** @type {(event: Event, name: string) => number | undefined} From the element that it befell. */
function dataOf({ target }, name) {
  const holder = target instanceof Element && target.closest(`[data-${name}]`);
  return holder ? Number(holder.getAttribute(`data-${name}`)) : undefined;
}

/** @type {(event: PointerEvent, start: number[]) => Gesture | undefined} */
export function beginDrawing(event, start) {
  const canvas = canvasOf();
  if (!canvas) return undefined;
  const { step, size } = canvas;
  const held = state.draft.length > 0 ? undefined : dataOf(event, "index");
  if (held === undefined && state.tool === "polygon") return drawPolygon(canvas, start);

  const from = pixelAt(start, canvas);
  const index = held ?? regions.regionsOf(step).length;
  const old =
    held === undefined ? undefined : regions.cornersOf(step, step.values.regions[held], size);
  const corner = old ? dataOf(event, "corner") : 1;
  const ramp = old ? regions.isRamp(step.values.regions[index]) : state.tool === "ramp";
  const exists = () => index < regions.regionsOf(step).length;
  return {
    move(point) {
      // A drag must not outlast the picture that it began on, but the zoom may change under it.
      const now = canvasOf();
      if (now?.step !== step || String(now.size) !== String(size)) return;
      const by = pixelAt(point, now).map((at, axis) => at - from[axis]);
      const first = old ?? [from, from];
      const corners =
        corner === undefined ? moved(first, by, size) : reshaped(first, corner, by, size, ramp);
      if (exists()) put(now, index, corners, "drag");
      else add(now, corners, "drag");
    },
    end: () => document.getElementById(`region:${index}`)?.focus({ preventScroll: true }),
    cancel() {
      if (!exists()) return;
      if (old) put(canvas, index, old, "drag");
      else edit(() => regions.removeRegion(step, index), "drag");
    },
  };
}

/** @param {Canvas} canvas For the keyboard: a region in the middle of what is in view. */
function addCentred(canvas) {
  const { clientWidth, clientHeight } = byId("stage");
  const [[left, top], [right, bottom]] = [
    [0, 0],
    [clientWidth, clientHeight],
  ].map((point) => pixelAt(point, canvas));
  /** @param {number[]} shares In eighths. */
  const at = ([x, y]) =>
    [left + ((right - left) * x) / 8, top + ((bottom - top) * y) / 8].map(Math.round);
  const shares =
    state.tool === "polygon"
      ? [
          [4, 3],
          [5, 5],
          [3, 5],
        ]
      : [
          [3, 3],
          [5, 5],
        ];
  add(canvas, shares.map(at));
  focusOn(`region:${regions.regionsOf(canvas.step).length - 1}`);
}

export function finishDrawing() {
  const path = state.drawing;
  closePolygon();
  show({ drawing: undefined });
  focusOn(`${path}.regions:draw`);
}

/** @param {KeyboardEvent} event */
function pressOnRegion(event) {
  const [canvas, index] = [canvasOf(), dataOf(event, "index")];
  if (!canvas || index === undefined) return;
  const { step, size, scale, fit } = canvas;
  const corners = regions.cornersOf(step, step.values.regions[index], size);
  const way = ARROWS[event.key];
  if (way && corners) {
    const by = way.map(
      (sign, i) => sign * Math.max(1, Math.round((NUDGE * size[i] * fit) / scale)),
    );
    const last = corners.length - 1;
    const ramp = regions.isRamp(step.values.regions[index]);
    const changed = event.shiftKey
      ? reshaped(corners, last, by, size, ramp)
      : moved(corners, by, size);
    put(canvas, index, changed, "nudge");
  } else if (event.key === "Delete" || event.key === "Backspace") {
    edit(() => regions.removeRegion(step, index));
    focusOn("add-region");
  } else {
    return;
  }
  event.preventDefault();
}

export function watchRegionKeys() {
  byId("outlines").addEventListener("keydown", pressOnRegion);
  document.addEventListener("keydown", ({ key, target }) => {
    const { drawing, draft } = state;
    if (key === "Escape" && drawing) draft.length > 0 ? show({ draft: [] }) : finishDrawing();
    if (target !== byId("stage") || draft.length === 0) return;
    if (key === "Enter") closePolygon();
    if (key === "Backspace") show({ draft: draft.slice(0, -1) });
  });
}

/** @param {Canvas | undefined} canvas */
function toolbar(canvas) {
  const tools = Object.entries(TOOLS).map(([tool, name]) =>
    button(name, { id: `tool:${tool}`, "aria-pressed": String(tool === state.tool) }, () => {
      closePolygon();
      show({ tool });
    }),
  );
  const how =
    state.tool === "polygon"
      ? "Tap each corner and then the first, or drag a loop."
      : state.tool === "ramp"
        ? "Drag from where the effect starts to where it is full."
        : "Drag on the picture to mark a region.";
  const keys = h("span", { class: "key-hint" }, " Arrows move it; with Shift, they reshape it.");
  const addButton = {
    id: "add-region",
    "aria-disabled": String(!canvas),
    "aria-label": "Add a region",
  };
  return [
    h("div", { class: "tools", role: "group", "aria-label": "Shape" }, ...tools),
    scopeMenu(),
    h("span", { id: "region-help" }, canvas ? how : "There is no picture to draw on yet.", keys),
    button("Add", addButton, () => canvas && addCentred(canvas)),
    button("Done", { id: "finish-regions", class: "primary" }, finishDrawing),
  ];
}

export function drawRegionEditor() {
  // The toolbar takes room from the stage, so it is put up before anything is measured.
  byId("region-tools").hidden = !state.drawing;
  const canvas = canvasOf();
  patch(byId("region-tools"), toolbar(canvas));
  if (!canvas) return patch(byId("outlines"), []);
  /** @param {Corners} corners */
  const onStage = (corners) => corners.map((corner) => toStage(corner, canvas));
  const shapes = regions.regionsOf(canvas.step).map((region, index) => {
    const corners = regions.cornersOf(canvas.step, region, canvas.size);
    const isShown = corners && appliesTo(region, shownFrame(state));
    return isShown && outline(region, index, onStage(corners));
  });
  patch(byId("outlines"), [...shapes, draftOutline(onStage(draftOn(state, canvas.size)))]);
}
