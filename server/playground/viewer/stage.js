// The source and the result on either side of a divider, and the ways to zoom and pan them.

import { byId, h, icon, patch } from "../dom.js";
import { fromSource, sizeOf, toSource } from "../model/geometry.js";
import { clamp } from "../model/numbers.js";
import { marksParts, shownChain } from "../model/state.js";
import { show, state } from "../store.js";
import { layoutOf, moveCamera, zoomToFit, zoomToFullSize } from "./camera.js";
import { beginCentreDrag } from "./centre_rings.js";
import { ARROWS, pointOf, watchPointers } from "./gestures.js";
import { beginDrawing } from "./region_gestures.js";

/**
 * @typedef {import("./camera.js").Layout} Layout
 */

const ZOOM_STEP = 1.5;
const PAN_STEP = 60; // CSS pixels.
const WHEEL_TO_DOUBLE = 300; // Pixels of scrolling.
const WHEEL_LINE = 30; // Pixels, for a wheel that counts in lines.
const TAG_ROOM = 12; // Percent of the stage. A side that is narrower has no tag.
const BLOCKY_SCALE = 2; // From here on, pixels are shown as squares.

const stage = byId("stage");

/**
 * Crops, turns and scales a picture as the steps do it, so that it lies where the result does.
 * @param {Layout} layout
 * @param {Layout["axes"]} [own] From the source to that picture, unless it is the source.
 */
function alignedStyle({ axes, scale }, own) {
  /** @param {number[]} point */
  const placed = (point) =>
    fromSource(own ? toSource(point, own) : point, axes).map((at) => at * scale);
  const origin = placed([0, 0]);
  const [x, y] = [placed([1, 0]), placed([0, 1])].map((end) => end.map((at, i) => at - origin[i]));
  const rendering = Math.hypot(...x) >= BLOCKY_SCALE ? "pixelated" : "auto";
  const [width, height] = own ? sizeOf(own).map((length) => `${length}px`) : ["auto", "auto"];
  const matrix = `matrix(${[...x, ...y, ...origin]})`;
  return `width: ${width}; height: ${height}; transform: ${matrix}; image-rendering: ${rendering}`;
}

/** Until it is moved, it leaves all of the result in sight if only parts of that are changed. */
function dividerPlace() {
  const hasMarks = shownChain(state).some(({ step }) => marksParts(step));
  return state.drawing ? 0 : (state.divider ?? (hasMarks ? 0 : 50));
}

/** @param {Layout | undefined} layout */
function zoomButtons(layout) {
  /**
   * @type {(text: string, properties: object, onclick: () => void) => import("../dom.js").Child}
   */
  const make = (text, properties, onclick) =>
    h(
      "button",
      { type: "button", class: "quiet", disabled: !layout, onclick, ...properties },
      text,
    );
  return [
    make("−", { id: "zoom-out", ...icon("Zoom out (−)") }, () => moveCamera(1 / ZOOM_STEP)),
    h("span", { id: "zoom-level" }, layout && `${Math.round(layout.scale * 100)}%`),
    make("+", { id: "zoom-in", ...icon("Zoom in (+)") }, () => moveCamera(ZOOM_STEP)),
    make("Fit", { id: "zoom-fit", title: "The whole picture (0)" }, zoomToFit),
    make("1:1", { id: "zoom-full", title: "Full size (1)" }, zoomToFullSize),
  ];
}

/**
 * An absent picture is taken off the page.
 * @param {import("./view.js").View} view
 */
export function drawStage({ before: source, after: result, staleAxes, isTurning }) {
  const layout = layoutOf();
  const { size = [0, 0], origin = [0, 0], scale = 1, fit = 1 } = layout ?? {};
  const [width, height] = size.map((length) => length * scale);
  const style = `left: ${origin[0]}px; top: ${origin[1]}px; width: ${width}px; height: ${height}px`;
  const compares = Boolean(result?.url) && !state.drawing;
  /**
   * @type {(id: string, alt: string, src?: string, style?: string) => import("../dom.js").Child}
   */
  const image = (id, alt, src, style) =>
    src && h("img", { id, alt, src, style, draggable: "false" });
  const before = image("before", "The source", source?.url, layout && alignedStyle(layout));
  const blocky = `image-rendering: ${scale >= BLOCKY_SCALE ? "pixelated" : "auto"}`;
  const afterStyle = layout && staleAxes ? alignedStyle(layout, staleAxes) : blocky;
  const after = image("after", "The result", result?.url, afterStyle);
  const isStale = isTurning || Boolean(after && staleAxes);
  const place = dividerPlace();
  const divider = h("input", {
    ...{
      id: "divider",
      type: "range",
      "aria-label": "Before and after divider",
      hidden: !compares,
    },
    value: String(place),
    oninput: (/** @type {any} */ event) => show({ divider: event.target.valueAsNumber }),
  });
  stage.style.setProperty("--divider", `${place}%`);
  stage.classList.toggle("turning", isTurning);
  stage.dataset.drag = state.drawing ? "draw" : scale > fit ? "pan" : "divide";
  patch(byId("layers"), [
    h("div", { id: "frame", class: "frame", style }, before),
    h("div", { class: "after", hidden: !after }, h("div", { class: "frame", style }, after)),
    Boolean(source) && (compares ? place > TAG_ROOM : !state.drawing) && h("span", { class: "tag tag-before" }, "Before"),
    compares && place < 100 - TAG_ROOM && h("span", { class: "tag tag-after" }, "After"),
    isStale && h("span", { id: "stale", class: "tag tag-stale" }, "Out of date"),
    divider,
    compares && h("div", { id: "handle", class: "handle" }),
  ]);
  patch(byId("zoom"), zoomButtons(layout));
}

/** @type {(event: PointerEvent, point: number[]) => import("./gestures.js").Gesture} */
function beginGesture(event, point) {
  stage.focus({ preventScroll: true });
  /** @type {import("./gestures.js").Gesture} */
  const pan = { move: (to, from) => moveCamera(1, from, to) };
  if (event.button === 1 || event.shiftKey) return pan;
  if (state.drawing) return beginDrawing(event, point) ?? pan;
  const centreDrag = beginCentreDrag(event, point);
  if (centreDrag) return centreDrag;
  const onHandle = event.target instanceof Element && event.target.id === "handle";
  if (stage.dataset.drag === "pan" && !onHandle) return pan;
  /** @param {number[]} at */
  const move = ([x]) => show({ divider: clamp((100 * x) / stage.clientWidth, 0, 100) });
  return { move, end: (isTap) => isTap && move(point) };
}

/** @type {Record<string, (() => void) | undefined>} */
const ZOOM_KEYS = {
  "+": () => moveCamera(ZOOM_STEP),
  "=": () => moveCamera(ZOOM_STEP),
  "-": () => moveCamera(1 / ZOOM_STEP),
  0: zoomToFit,
  1: zoomToFullSize,
};

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const { target, key } = event;
  const isTyping = target instanceof Element && target.matches("select, input:not(#divider)");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const way = target === stage && ARROWS[key];
  const action = way
    ? () =>
        moveCamera(
          1,
          way.map((sign) => sign * PAN_STEP),
          [0, 0],
        )
    : ZOOM_KEYS[key];
  if (!action) return;
  event.preventDefault();
  action();
}

/** @param {WheelEvent} event A touchpad's pinch comes as one with ctrlKey, in small steps. */
function turnWheel(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE : event.ctrlKey ? 4 : 1);
  moveCamera(2 ** clamp(-pixels / WHEEL_TO_DOUBLE, -1, 1), pointOf(event, stage));
}

export function watchStage() {
  watchPointers(stage, beginGesture, moveCamera);
  stage.addEventListener("wheel", turnWheel, { passive: false });
  document.addEventListener("keydown", pressKey);
  new ResizeObserver(() => show({})).observe(stage);
}
