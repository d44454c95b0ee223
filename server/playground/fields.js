// A control for each simple kind of key, made from its schema.

import { button, element } from "./dom.js";
import { field, numberBox, store } from "./field.js";
import { isTyped, readNumber, textOf } from "./numbers.js";

/**
 * @typedef {import("./catalogue.js").Schema} Schema
 * @typedef {import("./field.js").Binding} Binding
 * @typedef {import("./numbers.js").Entry} Entry
 * @typedef {(key: Schema, binding: Binding, id: string, value: any) => Node[]} MakeControls
 */

const WIDEST_SLIDER = 4096;

/**
 * A box that takes any number, as the server checks its range, and a slider over the usual ones.
 * @param {Schema} key
 * @param {{id: string, path: string, label: string, value: Entry | undefined}} shown
 * @param {(value: Entry | undefined) => void} onInput Gets undefined for an empty box.
 */
function numberInputs(key, { id, path, label, value }, onInput) {
  const whole = key["x-kind"].startsWith("integer");
  const max = key["x-usual-maximum"] ?? key.maximum;
  const min = key.minimum ?? key.exclusiveMinimum ?? -max;
  const step = whole || (max - min > 100 && Number.isInteger(min)) ? 1 : 0.1;
  const placeholder = key.default ?? (key.isRequired ? "" : "auto");
  // A phone's number pads may lack a minus sign or a decimal point.
  const inputmode = whole && min >= 0 && "numeric";
  const name = { "aria-label": label };
  const box = numberBox({ id, placeholder, inputmode, "data-entry": path, ...name }, value);
  const slider = element("input", { type: "range", id: `${id}:slider`, min, max, step, ...name });
  /** @param {Entry | undefined} entry */
  const slideTo = (entry) => {
    if (!isTyped(entry)) slider.value = String(entry ?? key.default ?? min);
  };
  slideTo(value);

  box.addEventListener("input", () => {
    const entry = box.value.trim() ? readNumber(box.value) : undefined;
    slideTo(entry);
    onInput(entry);
  });
  slider.addEventListener("input", () => {
    box.value = slider.value;
    onInput(slider.valueAsNumber);
  });
  const slides = max - min <= WIDEST_SLIDER && key["x-kind"] !== "integer-pair";
  return slides ? [box, slider] : [box];
}

/** @type {MakeControls} */
function number(key, binding, id, value) {
  const shown = { id, path: id, label: key.title, value };
  return numberInputs(key, shown, (typed) => store(key, binding, typed));
}

/** @type {MakeControls} */
function pair(key, binding, id, value) {
  /** @type {(Entry | undefined)[]} */
  const both = [0, 1].map((index) => (textOf(value?.[index]) ? value[index] : undefined));
  return ["x", "y"].map((axis, index) => {
    const shown = {
      id: index ? `${id}:y` : id,
      path: `${id}[${index}]`,
      label: `${key.title} ${axis}`,
      value: both[index],
    };
    const inputs = numberInputs(key, shown, (typed) => {
      both[index] = typed;
      // With one half empty, the pair is a mistake. With both, the key is left out.
      const given = both.some((side) => side !== undefined);
      store(key, binding, given ? both.map((side) => side ?? readNumber("")) : undefined);
    });
    return element("div", { class: "axis" }, element("span", {}, axis), ...inputs);
  });
}

/** @type {MakeControls} */
function numberOrPair(key, binding, id, value) {
  const split = Array.isArray(value);
  const attributes = {
    id: `${id}:split`,
    class: "split",
    "aria-pressed": String(split),
    title: "Set each axis by itself",
  };
  const toggle = button("x, y", attributes, () => {
    const now = binding.values[key.title] ?? key.minimum;
    binding.values[key.title] = split ? (now[0] ?? now) : [now, now];
    binding.rebuilt();
  });
  return [toggle, ...(split ? pair : number)(key, binding, id, value)];
}

/** @type {MakeControls} */
function boolean(key, binding, id, value) {
  const box = element("input", { type: "checkbox", id, checked: Boolean(value) });
  box.addEventListener("change", () => store(key, binding, box.checked));
  return [box];
}

/** @type {MakeControls} */
function choice(key, binding, id, value) {
  /** @type {unknown[]} */
  const choices = "default" in key || key.isRequired ? key.enum : [undefined, ...key.enum];
  const options = choices.map((each) => new Option(String(each ?? "auto")));
  const select = element("select", { id }, ...options);
  select.selectedIndex = choices.indexOf(value);
  select.addEventListener("change", () => store(key, binding, choices[select.selectedIndex]));
  return [select];
}

/**
 * For a number that must be a multiple of another, such as a right angle: the usual ones.
 * @type {MakeControls}
 */
function multiple(key, binding, id, value) {
  const length = (key["x-usual-maximum"] ?? key.maximum) / key.multipleOf + 1;
  const multiples = Array.from({ length }, (_, index) => index * key.multipleOf);
  return choice({ ...key, enum: multiples }, binding, id, value);
}

/**
 * A picker; after a menu, if the key also takes words such as "transparent".
 * @type {MakeControls}
 */
function colour(key, binding, id, value) {
  /** @type {string[]} */
  const words = key.anyOf?.flatMap((/** @type {Schema} */ each) => each.enum ?? []) ?? [];
  const isWord = words.includes(value);
  const picker = element("input", {
    type: "color",
    id: words.length ? `${id}:colour` : id,
    value: `#${isWord ? key.default : value}`,
    hidden: isWord,
    "aria-label": key.title,
  });
  picker.addEventListener("input", () => store(key, binding, picker.value.slice(1)));
  if (words.length === 0) return [picker];

  const menu = element("select", { id }, ...["colour", ...words].map((word) => new Option(word)));
  menu.value = isWord ? value : "colour";
  menu.addEventListener("change", () => {
    picker.hidden = words.includes(menu.value);
    store(key, binding, picker.hidden ? menu.value : picker.value.slice(1));
  });
  return [menu, picker];
}

/**
 * For any other kind: the server reads a list or an object from its JSON text.
 * @type {MakeControls}
 */
function json(key, binding, id, value) {
  const shown = typeof value === "string" ? value : JSON.stringify(value);
  const box = element("input", { type: "text", id, value: shown, placeholder: "JSON" });
  box.addEventListener("input", () => store(key, binding, box.value || undefined));
  return [box];
}

/** @type {Record<string, MakeControls>} */
const BY_KIND = {
  number,
  integer: number,
  "number-or-pair": numberOrPair,
  "integer-or-pair": numberOrPair,
  "integer-pair": pair,
  boolean,
  colour,
};

/**
 * @param {Schema} key
 * @param {Binding} binding
 */
export function simpleField(key, binding) {
  const make = key.enum ? choice : key.multipleOf ? multiple : (BY_KIND[key["x-kind"]] ?? json);
  const value = binding.values[key.title] ?? key.default;
  return field(key, binding, ...make(key, binding, binding.prefix + key.title, value));
}

/**
 * Lays out the fields of `keys`. If there are many, the less used go under "More options".
 * @param {Schema[]} keys
 * @param {(key: Schema) => Node} makeField
 * @param {{expanded?: boolean}} memory Records whether "More options" is open, for the next redraw.
 */
export function fieldGroup(keys, makeField, memory) {
  const own = keys.filter((key) => !key["x-shared"]);
  const likely = own.filter(
    (key, index) =>
      own.length <= 6 || index === 0 || key.isRequired || typeof key.default === "number",
  );
  const rest = keys.filter((key) => !likely.includes(key));
  if (rest.length === 0) return likely.map(makeField);
  const summary = element("summary", {}, "More options");
  const more = element("details", { open: memory.expanded }, summary, ...rest.map(makeField));
  more.addEventListener("toggle", () => (memory.expanded = more.open));
  return [...likely.map(makeField), more];
}
