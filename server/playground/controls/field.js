// What every control has around it, and how it is tied to the value that it edits.

import { capitalised, h } from "../dom.js";
import { plain, readNumber, textOf, tidy } from "../model/numbers.js";
import { edit } from "../store.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("../model/catalogue.js").Schema} Schema
 * @typedef {import("../model/catalogue.js").Values} Values
 * @typedef {import("../model/rules.js").Reason} Reason
 *
 * @typedef {object} Owner The step, region or output that some fields edit.
 * @property {string} path Such as "steps[1]".
 * @property {Values} values
 * @property {Values} fallbacks What applies where it has no value.
 * @property {(name: string, value: unknown) => void} store Runs within an edit.
 * @property {Record<string, Reason>} [idle] Why a key is disabled.
 * @property {(name: string, choice: unknown) => Reason} [whyNot] Why a choice is.
 *
 * @typedef {object} Slot One key of an owner.
 * @property {Schema} key
 * @property {string} id The key's path, which is how an error names it, and its control's id.
 * @property {any} value
 * @property {any} fallback
 * @property {Reason} idle
 * @property {(choice: unknown) => Reason} whyNot
 * @property {(value: unknown, group?: string) => void} set Makes an edit. Undefined removes the
 *   key.
 */

/** @type {(owner: Owner, key: Schema) => Slot} */
export const slotOf = (owner, key) => ({
  key,
  id: `${owner.path}.${key.title}`,
  value: owner.values[key.title],
  fallback: owner.fallbacks[key.title],
  idle: owner.idle?.[key.title],
  whyNot: (choice) => owner.whyNot?.(key.title, choice),
  set: (value, group) => edit(() => owner.store(key.title, value), group),
});

/** @type {(key: Schema) => string} */
export const nameOf = ({ title }) => title.replaceAll("_", " ");

/** @type {(slot: Slot, ...controls: Child[]) => import("../dom.js").Description} */
export function field({ key, id, idle }, ...controls) {
  return h(
    "div",
    { class: idle ? "field idle" : "field", "data-path": id },
    h("label", { for: id }, capitalised(nameOf(key))),
    ...controls,
    h("p", { class: "help", id: `${id}:help` }, idle || key.description),
  );
}

/** @type {(slot: Slot) => import("../dom.js").Properties} For each of a field's controls. */
export const controlOf = ({ id, idle }) => ({
  id,
  class: "value",
  disabled: Boolean(idle),
  "aria-describedby": `${id}:help`,
});

/**
 * @param {import("../dom.js").Properties} properties
 * @param {string} value
 * @param {(text: string) => void} onText
 */
export function textBox(properties, value, onText) {
  const oninput = (/** @type {any} */ event) => onText(event.target.value);
  const bare = { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return h("input", { ...bare, value, oninput, ...properties });
}

/**
 * With type="number", browsers hide or drop what they cannot read, so that "2,5" arrives as 25 and
 * "45-" as nothing. So this is a text box, with arrow keys of its own.
 * @param {import("../dom.js").Properties} properties
 * @param {import("../model/numbers.js").Entry | undefined} entry
 * @param {(text: string) => void} onText
 * @param {number} [by] What an arrow key adds or takes.
 */
export function numberBox(properties, entry, onText, by = 1) {
  /** @param {KeyboardEvent & {target: HTMLInputElement}} event */
  const onkeydown = (event) => {
    const change = event.key === "ArrowUp" ? by : event.key === "ArrowDown" ? -by : 0;
    const now = plain(readNumber(event.target.value || event.target.placeholder));
    if (!change || Number.isNaN(now)) return;
    event.preventDefault();
    event.target.value = String(tidy(now + change));
    onText(event.target.value);
  };
  return textBox({ ...properties, class: "value numeric", onkeydown }, textOf(entry), onText);
}

/**
 * @param {import("../dom.js").Properties} properties
 * @param {{value: string, text?: string, disabled?: boolean, group?: string}[]} options Those of one
 *   group stand together.
 * @param {string} value
 * @param {(index: number) => void} onChoice
 */
export function menu(properties, options, value, onChoice) {
  const onchange = (/** @type {any} */ event) => onChoice(event.target.selectedIndex);
  const items = [...new Set(options.map(({ group }) => group))].flatMap((label) => {
    const members = options
      .filter(({ group }) => group === label)
      .map(({ value, text, disabled }) => h("option", { value, disabled }, text ?? value));
    return label ? [h("optgroup", { label }, ...members)] : members;
  });
  return h("select", { ...properties, value, onchange }, ...items);
}

/**
 * Lays out the fields of `keys`. The less used go under "More options", whose heading lists those
 * that are set, so that none applies unseen.
 * @param {Owner} owner
 * @param {Schema[]} keys
 * @param {(key: Schema) => boolean} isLikely
 * @param {(slot: Slot) => Child} makeField
 * @returns {Child[]}
 */
export function fieldGroup(owner, keys, isLikely, makeField) {
  const likely = keys.filter(isLikely);
  const rest = keys.filter((key) => !isLikely(key));
  const changes = rest.flatMap((key) => {
    const { value, fallback, idle } = slotOf(owner, key);
    const applies = plain(value ?? fallback);
    return idle || applies === key.default ? [] : [`${nameOf(key)} ${applies}`];
  });
  /** @param {Schema[]} some */
  const fields = (some) => some.map((key) => makeField(slotOf(owner, key)));
  const summary = h("summary", {}, "More options", h("span", {}, changes.join(", ")));
  return [
    h("div", { class: "fields" }, ...fields(likely)),
    rest.length > 0 && h("details", {}, summary, ...fields(rest)),
  ];
}
