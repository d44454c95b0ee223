// The chain of steps: a card for each, and the buttons that add, move and remove them.

import { button, byId, capitalised, element, redraw } from "./dom.js";
import { fieldGroup, simpleField } from "./fields.js";
import { elementField, kernelField } from "./kernel_field.js";
import { dropRegions, REGION_KEYS, regionsAreLost } from "./regions.js";
import { regionsFields } from "./regions_field.js";
import { activeSteps, stepOf } from "./state.js";

/**
 * @typedef {import("./catalogue.js").Filter} Filter
 * @typedef {import("./state.js").Step} Step
 */

export class StepList {
  #list = byId("steps", HTMLElement);
  #add = byId("add-step", HTMLButtonElement);
  #state;
  #catalogue;
  #kernels;
  #changed;

  /**
   * @param {import("./state.js").State} state
   * @param {import("./catalogue.js").Catalogue} catalogue
   * @param {Record<string, import("./catalogue.js").Values>} kernels
   * @param {() => void} changed
   */
  constructor(state, catalogue, kernels, changed) {
    this.#state = state;
    this.#catalogue = catalogue;
    this.#kernels = kernels;
    this.#changed = changed;
    this.#add.addEventListener("click", () => {
      const count = state.steps.push(stepOf(catalogue.filters[0]));
      this.drawOn(undefined);
      document.getElementById(`steps[${count - 1}]:filter`)?.focus();
    });
    this.#render();
  }

  /** @param {Step | undefined} step Whose regions to draw. Undefined ends the drawing. */
  drawOn(step) {
    const state = this.#state;
    const index = state.drawing && state.steps.indexOf(state.drawing);
    state.drawing = step;
    if (step) {
      step.values.regions ??= [];
      step.checking = regionsAreLost(state, step);
    }
    this.rebuild();
    if (!step) document.getElementById(`steps[${index}].regions:draw`)?.focus();
  }

  /** Makes every card anew, and reports a change. */
  rebuild() {
    const { steps, drawing } = this.#state;
    // An empty list of regions would make the step do nothing, so it lasts only while drawing.
    for (const step of steps) {
      if (step !== drawing && step.values.regions?.length === 0) dropRegions(step);
    }
    this.#render();
    this.#changed();
  }

  /**
   * Leaves the other cards alone, as the user may be typing or dragging in one.
   * @param {Step} step
   */
  redrawCard(step) {
    const index = this.#state.steps.indexOf(step);
    const card = this.#list.children[index];
    if (card instanceof HTMLElement) redraw(card, [...this.#card(step, index).children]);
  }

  #render() {
    const { steps } = this.#state;
    redraw(
      this.#list,
      steps.map((step, index) => this.#card(step, index)),
    );
    this.#add.disabled = steps.length >= this.#catalogue.maxSteps;
  }

  /**
   * Keys that mean the same on every op carry over, so regions outlast a change of filter.
   * @param {Step} step
   * @param {Filter} filter
   */
  #choose(step, filter) {
    const shared = filter.keys.filter((key) => key["x-shared"] && key.title in step.values);
    const kept = Object.fromEntries(shared.map(({ title }) => [title, step.values[title]]));
    step.filter = filter;
    step.values = { ...structuredClone(filter.example), ...kept };
    if (step === this.#state.drawing && !kept.regions) this.#state.drawing = undefined;
    this.rebuild();
  }

  /**
   * @param {Step} step
   * @param {number} index
   */
  #chooser(step, index) {
    const { filters } = this.#catalogue;
    const options = filters.map(
      ({ name, op }) => new Option(capitalised(name === op ? op : `${name} ${op}`), name),
    );
    const attributes = { id: `steps[${index}]:filter`, "aria-label": `Step ${index + 1}` };
    const select = element("select", attributes, ...options);
    select.selectedIndex = filters.indexOf(step.filter);
    select.addEventListener("change", () => this.#choose(step, filters[select.selectedIndex]));
    return select;
  }

  /** @param {number} index */
  #buttons(index) {
    /** @type {(symbol: string, action: string, to?: number) => HTMLElement} */
    const make = (symbol, action, to) => {
      const attributes = {
        id: `steps[${index}]:${action}`,
        class: "icon",
        "aria-label":
          to === undefined ? `Remove step ${index + 1}` : `Move step ${index + 1} ${action}`,
        disabled: to !== undefined && !this.#state.steps[to],
      };
      return button(symbol, attributes, () => {
        const [step] = this.#state.steps.splice(index, 1);
        if (to !== undefined) this.#state.steps.splice(to, 0, step);
        this.drawOn(undefined);
        const moved = document.getElementById(`steps[${to}]:${action}`);
        const next = moved?.matches(":enabled") ? moved : null;
        (next ?? document.getElementById(`steps[${to}]:filter`) ?? this.#add).focus();
      });
    };
    return [make("↑", "up", index - 1), make("↓", "down", index + 1), make("✕", "remove")];
  }

  /**
   * @param {Step} step
   * @param {number} index
   */
  #card(step, index) {
    const { filter, values } = step;
    const path = `steps[${index}]`;
    const rebuilt = () => this.rebuild();
    const binding = { values, prefix: `${path}.`, changed: this.#changed, rebuilt };
    /** @param {import("./catalogue.js").Schema} key */
    const makeField = (key) => {
      if (key["x-kind"] === "kernel") return kernelField(key, binding, filter.keys, this.#kernels);
      if (key["x-kind"] === "element") return elementField(key, binding, filter);
      return simpleField(key, binding);
    };
    const plainKeys = filter.keys.filter(({ title }) => !REGION_KEYS.includes(title));
    const active = step === this.#state.drawing;
    const paused = !activeSteps(this.#state).includes(step);
    const toggle = () => {
      this.drawOn(active && !regionsAreLost(this.#state, step) ? undefined : step);
    };
    const number = element("span", { class: "number", "aria-hidden": "true" }, String(index + 1));
    return element(
      "li",
      { class: paused ? "card paused" : "card", "data-path": path },
      element("header", {}, number, this.#chooser(step, index), ...this.#buttons(index)),
      element("p", { class: "help" }, filter.description),
      ...fieldGroup(plainKeys, makeField, step),
      ...regionsFields(step, binding, { active, toggle }),
    );
  }
}
