// A step's regions as numbers, with the keys that go with them.

import { keysOf } from "./catalogue.js";
import { button, element } from "./dom.js";
import { field } from "./field.js";
import { simpleField } from "./fields.js";
import { boxOf, REGION_KEYS, setBox, SIDES } from "./regions.js";

/**
 * @typedef {import("./catalogue.js").Schema} Schema
 * @typedef {import("./field.js").Binding} Binding
 * @typedef {import("./state.js").Step} Step
 */

/**
 * @param {Schema} key
 * @param {Binding} binding
 * @param {number} index
 */
function regionFields(key, binding, index) {
  const { regions } = binding.values;
  const path = `${binding.prefix}regions[${index}]`;
  const changed = () => {
    delete regions[index].target;
    binding.changed();
  };
  const own = { ...binding, values: regions[index], prefix: `${path}.`, changed };
  const label = `Remove region ${index + 1}`;
  const remove = button("✕", { class: "icon", "aria-label": label, title: label }, () => {
    regions.splice(index, 1);
    document.getElementById(`${binding.prefix}regions:draw`)?.focus();
    binding.rebuilt();
  });
  return element(
    "div",
    {
      class: "region-fields",
      "data-path": path,
      role: "group",
      "aria-label": `Region ${index + 1}`,
    },
    element("h3", {}, `Region ${index + 1}`, remove),
    // The page has no other way to place a region, so it needs all four sides.
    ...keysOf({ ...key.items, required: SIDES }).map((member) => simpleField(member, own)),
  );
}

/**
 * A change of units leaves the regions where they are.
 * @param {Schema} key
 * @param {Binding} binding
 * @param {Step} step
 */
function unitsField(key, binding, step) {
  const { units } = step.values;
  const changed = () => {
    for (const region of step.values.regions) {
      setBox(step, region, boxOf({ ...step, values: { units } }, region));
    }
    binding.rebuilt();
  };
  return simpleField(key, { ...binding, changed });
}

/**
 * The Draw regions button and each region's fields; or nothing, if the op takes no regions.
 * @param {Step} step
 * @param {Binding} binding
 * @param {{active: boolean, toggle: () => void}} drawing
 */
export function regionsFields(step, binding, { active, toggle }) {
  const [key, units, invert, isolate] = REGION_KEYS.map((name) =>
    step.filter.keys.find(({ title }) => title === name),
  );
  if (!key || !units || !invert) return [];
  const attributes = { id: `${binding.prefix}regions:draw`, "aria-pressed": String(active) };
  const help = {
    ...key,
    description: "Filters only the parts that you mark.",
  };
  const head = field(help, binding, button("Draw regions", attributes, toggle));
  /** @type {unknown[]} */
  const regions = step.values.regions ?? [];
  if (regions.length === 0) return [head];
  return [
    head,
    ...regions.map((_, index) => regionFields(key, binding, index)),
    simpleField(invert, binding),
    ...(isolate ? [simpleField(isolate, binding)] : []),
    unitsField(units, binding, step),
  ];
}
