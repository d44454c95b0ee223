// Draws, moves and resizes a step's regions on the picture, by pointer or by keyboard.

import { byId, element, redraw } from "./dom.js";

/**
 * @typedef {import("./request.js").Step} Step
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {Box & {shape?: string}} Region
 */

const SIDES = /** @type {const} */ (["x", "y", "width", "height"]);
const SMALLEST_DRAG = 6; // CSS pixels. Anything less is a click.
const NUDGE = 0.01;

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * The whole picture's extent along a side, in the step's units.
 * @param {Step} step
 * @param {keyof Box} side
 */
function extent({ values, size }, side) {
  if (values.units === "fraction" || !size) return 1;
  return side === "x" || side === "width" ? size.width : size.height;
}

/**
 * A region in fractions of the picture.
 * @param {Step} step
 * @param {Region} region
 * @returns {Box}
 */
export function boxOf(step, region) {
  const [x, y, width, height] = SIDES.map((side) => (region[side] ?? 0) / extent(step, side));
  return { x, y, width, height };
}

/**
 * The inverse of boxOf().
 * @param {Step} step
 * @param {Region} region
 * @param {Box} box
 */
export function setBox(step, region, box) {
  const decimals = step.values.units === "fraction" ? 4 : 0;
  for (const side of SIDES) {
    region[side] = Number((box[side] * extent(step, side)).toFixed(decimals));
  }
  return region;
}

/** @type {(box: Box, dx: number, dy: number) => Box} */
const moved = (box, dx, dy) => ({
  ...box,
  x: clamp(box.x + dx, 0, 1 - box.width),
  y: clamp(box.y + dy, 0, 1 - box.height),
});

/** @type {(box: Box, dx: number, dy: number) => Box} */
const resized = (box, dx, dy) => ({
  ...box,
  width: clamp(box.width + dx, NUDGE, 1 - box.x),
  height: clamp(box.height + dy, NUDGE, 1 - box.y),
});

export class RegionEditor {
  #layer = byId("regions", HTMLElement);
  #tools = byId("region-tools", HTMLElement);
  #add = byId("add-region", HTMLButtonElement);
  #changed;
  /** @type {Step | undefined} */
  #step;

  /** @param {{changed: () => void, finished: () => void}} listeners */
  constructor({ changed, finished }) {
    this.#changed = changed;
    this.#layer.addEventListener("pointerdown", (event) => this.#drag(event));
    this.#layer.addEventListener("keydown", (event) => this.#press(event));
    this.#add.addEventListener("click", () => this.#addCentred());
    byId("finish-regions", HTMLElement).addEventListener("click", finished);
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.#step && finished());
  }

  /** @param {Step | undefined} step Undefined puts the editor away. */
  show(step) {
    const opening = step && step !== this.#step;
    this.#step = step;
    this.#layer.hidden = this.#tools.hidden = !step;
    /** @type {Region[]} */
    const regions = step?.values.regions ?? [];
    redraw(this.#layer, step ? regions.map((_, index) => this.#outline(step, index)) : []);
    if (opening) this.#add.focus();
  }

  /**
   * @param {Step} step
   * @param {number} index
   */
  #outline(step, index) {
    const region = step.values.regions[index];
    const { x, y, width, height } = region;
    const attributes = {
      id: `region:${index}`,
      class: `region ${region.shape ?? ""}`,
      tabindex: 0,
      role: "application",
      "data-index": index,
      "aria-label": `Region ${index + 1}: ${width} by ${height} at ${x}, ${y}`,
      "aria-describedby": "region-help",
    };
    const corner = element("span", { class: "corner", "data-index": index });
    const outline = element("div", attributes, corner);
    const box = boxOf(step, region);
    for (const side of SIDES) outline.style.setProperty(`--${side}`, `${box[side] * 100}%`);
    return outline;
  }

  #addCentred() {
    const step = this.#step;
    if (!step?.size) return;
    const box = { x: 0.375, y: 0.375, width: 0.25, height: 0.25 };
    const count = step.values.regions.push(setBox(step, { ...box }, box));
    this.#changed();
    document.getElementById(`region:${count - 1}`)?.focus();
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    const step = this.#step;
    if (!step?.size || down.button !== 0 || !(down.target instanceof HTMLElement)) return;
    down.preventDefault();
    const { regions } = step.values;
    const index = Number(down.target.dataset.index ?? regions.length);
    const start = regions[index] && boxOf(step, regions[index]);
    const adjust = down.target.matches(".corner") ? resized : moved;
    const bounds = this.#layer.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const pointOf = ({ clientX, clientY }) => [
      clamp((clientX - bounds.left) / bounds.width, 0, 1),
      clamp((clientY - bounds.top) / bounds.height, 0, 1),
    ];
    const [x, y] = pointOf(down);

    this.#layer.setPointerCapture(down.pointerId);
    this.#layer.onpointermove = (event) => {
      const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
      if (!regions[index] && distance < SMALLEST_DRAG) return;
      const [toX, toY] = pointOf(event);
      const from = { x: Math.min(x, toX), y: Math.min(y, toY), width: 0, height: 0 };
      const box = start
        ? adjust(start, toX - x, toY - y)
        : resized(from, Math.abs(toX - x), Math.abs(toY - y));
      regions[index] = setBox(step, regions[index] ?? {}, box);
      this.#changed();
    };
    this.#layer.onpointerup = this.#layer.onpointercancel = () => {
      this.#layer.onpointermove = null;
      document.getElementById(`region:${index}`)?.focus({ preventScroll: true });
    };
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const step = this.#step;
    if (!step || !(event.target instanceof HTMLElement)) return;
    const { regions } = step.values;
    const index = Number(event.target.dataset.index);
    const arrow = ARROWS[event.key];
    if (arrow) {
      // On a small picture, a nudge is still a whole pixel.
      const dx = arrow[0] * Math.max(NUDGE, 1 / (step.size?.width ?? Infinity));
      const dy = arrow[1] * Math.max(NUDGE, 1 / (step.size?.height ?? Infinity));
      const adjust = event.shiftKey ? resized : moved;
      setBox(step, regions[index], adjust(boxOf(step, regions[index]), dx, dy));
    } else if (event.key === "Delete" || event.key === "Backspace") {
      regions.splice(index, 1);
      this.#add.focus();
    } else {
      return;
    }
    event.preventDefault();
    this.#changed();
  }
}
