// The chain of steps: a card for each, and the buttons that add, move and remove them.

import { button, byId, capitalised, element, redraw } from "./dom.js";
import { fieldGroup, simpleField } from "./fields.js";
import { elementField, kernelField } from "./kernel_field.js";
import { RegionEditor } from "./region_editor.js";
import { dropEmptyRegions, REGION_KEYS, regionsFields } from "./regions_field.js";

/**
 * @typedef {import("./catalogue.js").Filter} Filter
 * @typedef {import("./request.js").Step} Step
 */

/** @type {(filter: Filter) => Step} */
const stepOf = (filter) => ({ filter, values: structuredClone(filter.example) });

export class StepList {
  #list = byId("steps", HTMLElement);
  #add = byId("add-step", HTMLButtonElement);
  #editor = new RegionEditor({
    changed: () => this.#rebuild(),
    finished: () => this.#draw(undefined),
  });
  #catalogue;
  #kernels;
  #changed;
  #steps;
  /** @type {Step | undefined} The step whose regions are being drawn. */
  #drawing;

  /**
   * @param {import("./catalogue.js").Catalogue} catalogue
   * @param {Record<string, import("./catalogue.js").Values>} kernels
   * @param {() => void} changed
   */
  constructor(catalogue, kernels, changed) {
    this.#catalogue = catalogue;
    this.#kernels = kernels;
    this.#changed = changed;
    this.#steps = [stepOf(catalogue.filters[0])];
    this.#add.addEventListener("click", () => {
      const count = this.#steps.push(stepOf(catalogue.filters[0]));
      this.#draw(undefined);
      document.getElementById(`steps[${count - 1}]:filter`)?.focus();
    });
    this.#render();
  }

  /**
   * The steps to run. A region is measured in its own step's input, so while one is being drawn,
   * the later steps, which might crop or resize, are left out.
   */
  get active() {
    return this.#steps.slice(0, this.#drawing && this.#steps.indexOf(this.#drawing) + 1);
  }

  /**
   * Notes the size of a step's result, which regions are drawn on.
   * @param {Step | undefined} step
   * @param {{width: number, height: number}} size
   */
  measure(step, { width, height }) {
    if (!step || (step.size?.width === width && step.size?.height === height)) return;
    step.size = { width, height };
    this.#editor.show(this.#drawing);
  }

  /** @param {Step | undefined} step */
  #draw(step) {
    const index = this.#drawing && this.#steps.indexOf(this.#drawing);
    this.#drawing = step;
    if (step) step.values.regions ??= [];
    this.#rebuild();
    if (!step) document.getElementById(`steps[${index}].regions:draw`)?.focus();
  }

  #rebuild() {
    for (const step of this.#steps) if (step !== this.#drawing) dropEmptyRegions(step);
    this.#render();
    this.#changed();
  }

  #render() {
    redraw(
      this.#list,
      this.#steps.map((step, index) => this.#card(step, index)),
    );
    this.#add.disabled = this.#steps.length >= this.#catalogue.maxSteps;
    this.#editor.show(this.#drawing);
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
    if (step === this.#drawing && !kept.regions) this.#drawing = undefined;
    this.#rebuild();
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
        disabled: to !== undefined && !this.#steps[to],
      };
      return button(symbol, attributes, () => {
        const [step] = this.#steps.splice(index, 1);
        if (to !== undefined) this.#steps.splice(to, 0, step);
        this.#draw(undefined);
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
    const changed = () => {
      this.#editor.show(this.#drawing);
      this.#changed();
    };
    const binding = { values, prefix: `${path}.`, changed, rebuilt: () => this.#rebuild() };
    /** @param {import("./catalogue.js").Schema} key */
    const makeField = (key) => {
      if (key["x-kind"] === "kernel") return kernelField(key, binding, filter.keys, this.#kernels);
      if (key["x-kind"] === "element") return elementField(key, binding, filter);
      return simpleField(key, binding);
    };
    const plainKeys = filter.keys.filter(({ title }) => !REGION_KEYS.includes(title));
    const active = step === this.#drawing;
    const toggle = () => this.#draw(active ? undefined : step);
    const number = element("span", { class: "number", "aria-hidden": "true" }, String(index + 1));
    return element(
      "li",
      { class: this.active.includes(step) ? "card" : "card paused", "data-path": path },
      element("header", {}, number, this.#chooser(step, index), ...this.#buttons(index)),
      element("p", { class: "help" }, filter.description),
      ...fieldGroup(plainKeys, makeField, step),
      ...regionsFields(step, binding, { active, toggle }),
    );
  }
}
