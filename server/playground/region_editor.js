// Draws, moves and resizes a step's regions on the picture, by pointer or by keyboard.

import { byId, element, redraw } from "./dom.js";
import { boxOf, setBox, SIDES } from "./regions.js";

/**
 * @typedef {import("./state.js").Step} Step
 * @typedef {import("./regions.js").Box} Box
 */

const SMALLEST_DRAG = 6; // CSS pixels. Anything less is a click.
const NUDGE = 0.01; // How far an arrow key moves a region, as a fraction of the picture.

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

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
  /** Whether the step's own input is on show. Until then, there is nothing to measure a box in. */
  #ready = false;

  /** @param {{changed: () => void, finished: () => void}} listeners */
  constructor({ changed, finished }) {
    this.#changed = changed;
    this.#layer.addEventListener("pointerdown", (event) => this.#drag(event));
    this.#layer.addEventListener("keydown", (event) => this.#press(event));
    this.#add.addEventListener("click", () => this.#addCentred());
    byId("finish-regions", HTMLElement).addEventListener("click", finished);
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.#step && finished());
  }

  /**
   * @param {Step | undefined} step Undefined puts the editor away.
   * @param {boolean} ready
   */
  show(step, ready) {
    const opening = step && step !== this.#step;
    // A drag must not outlast the picture that it began on.
    if (opening || !ready) this.#layer.onpointermove = null;
    this.#step = step;
    this.#ready = ready;
    this.#layer.hidden = this.#tools.hidden = !step;
    this.#add.setAttribute("aria-disabled", String(!ready));
    byId("viewer", HTMLElement).classList.toggle("waiting", Boolean(step) && !ready);
    /** @type {unknown[]} */
    const regions = step?.values.regions ?? [];
    redraw(this.#layer, step && ready ? regions.map((_, index) => this.#outline(step, index)) : []);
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
    outline.hidden = SIDES.some((side) => Number.isNaN(box[side]));
    for (const side of SIDES) outline.style.setProperty(`--${side}`, `${box[side] * 100}%`);
    return outline;
  }

  #addCentred() {
    const step = this.#step;
    if (!step || !this.#ready) return;
    const box = { x: 0.375, y: 0.375, width: 0.25, height: 0.25 };
    const count = step.values.regions.push(setBox(step, {}, box));
    this.#changed();
    document.getElementById(`region:${count - 1}`)?.focus();
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    const step = this.#step;
    if (!step || down.button !== 0 || !(down.target instanceof HTMLElement)) return;
    down.preventDefault();
    if (!this.#ready) return;
    const { regions } = step.values;
    const index = Number(down.target.dataset.index ?? regions.length);
    const start = regions[index] && boxOf(step, regions[index]);
    const adjust = down.target.matches(".corner") ? resized : moved;
    /** @param {PointerEvent} event */
    const pointOf = ({ clientX, clientY }) => {
      const { left, top, width, height } = this.#layer.getBoundingClientRect();
      return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
    };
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
      const dx = arrow[0] * Math.max(NUDGE, 1 / (step.view?.axes[0].size ?? Infinity));
      const dy = arrow[1] * Math.max(NUDGE, 1 / (step.view?.axes[1].size ?? Infinity));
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
