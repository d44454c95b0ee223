// The source and the result on either side of a divider, and the ways to zoom and pan them.

import { byId, h, icon, patch } from "../dom.js";
import { factorsOf } from "../model/geometry.js";
import { clamp } from "../model/numbers.js";
import { show, state } from "../store.js";
import { layoutOf, moveCamera, zoomToFit, zoomToFullSize } from "./camera.js";
import { ARROWS, pointOf, watchPointers } from "./gestures.js";
import { beginDrawing } from "./region_editor.js";

/**
 * @typedef {import("../pictures.js").Picture} Picture
 * @typedef {import("./camera.js").Layout} Layout
 */

const ZOOM_STEP = 1.5;
const PAN_STEP = 60; // CSS pixels.
const WHEEL_TO_DOUBLE = 300; // Pixels of scrolling.
const WHEEL_LINE = 30; // Pixels, for a wheel that counts in lines.
const BLOCKY_SCALE = 2; // From here on, pixels are shown as squares.

const stage = byId("stage");

/**
 * The source is cropped, turned and scaled as the steps do it, so that it lies under the result.
 * @type {(layout: Layout) => string}
 */
function beforeStyle({ axes, scale }) {
  const columns = [0, 1].flatMap((from) => axes.map((axis) => factorsOf(axis)[from]));
  const matrix = [...columns, ...axes.map(({ offset }) => offset)].map((each) => each * scale);
  const blocky = Math.hypot(...factorsOf(axes[0])) * scale >= BLOCKY_SCALE;
  return `transform: matrix(${matrix}); image-rendering: ${blocky ? "pixelated" : "auto"}`;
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
 * @param {Picture | undefined} source
 * @param {Picture | undefined} result
 */
export function drawStage(source, result) {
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
  const before = image("before", "The source", source?.url, layout && beforeStyle(layout));
  const blocky = `image-rendering: ${scale >= BLOCKY_SCALE ? "pixelated" : "auto"}`;
  const after = image("after", "The result", result?.url, blocky);
  const divider = h("input", {
    ...{
      id: "divider",
      type: "range",
      "aria-label": "Before and after divider",
      hidden: !compares,
    },
    value: String(state.divider),
    oninput: (/** @type {any} */ event) => show({ divider: event.target.valueAsNumber }),
  });
  stage.style.setProperty("--divider", `${state.drawing ? 0 : state.divider}%`);
  stage.dataset.drag = state.drawing ? "draw" : scale > fit ? "pan" : "divide";
  patch(byId("layers"), [
    h("div", { id: "frame", class: "frame", style }, before),
    h("div", { class: "after", hidden: !after }, h("div", { class: "frame", style }, after)),
    Boolean(source) && !state.drawing && h("span", { class: "tag tag-before" }, "Before"),
    compares && h("span", { class: "tag tag-after" }, "After"),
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
