// A control for each simple kind of key, made from its schema.

import { button, h, icon } from "../dom.js";
import { fileName, filePicker, takeFrom } from "../files.js";
import { plain, readNumber, readPoints, textOf } from "../model/numbers.js";
import { wordsOf } from "../model/reading.js";
import { controlOf, field, menu, nameOf, numberBox, textBox } from "./field.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("./field.js").Slot} Slot
 * @typedef {(slot: Slot) => Child[]} MakeControls
 */

const WIDEST_SLIDER = 4096; // Unless the key says where its slider should end.

// Without a value these are simply off. For any other key, the server then works one out.
const OFF_UNLESS_SET = ["blades", "focus", "find", "max_bytes", "frame"];

/** @type {(key: Slot["key"]) => string} */
const absenceOf = ({ title }) => (OFF_UNLESS_SET.includes(title) ? "none" : "auto");

/**
 * A box that takes any number, as the server checks its range, and a slider over the usual ones.
 * @param {Slot} slot
 * @param {import("../dom.js").Properties} [names] Where they differ from the slot's.
 * @returns {Child[]}
 */
function number(slot, names = {}) {
  const { key, value, fallback, set } = slot;
  const whole = key["x-kind"].startsWith("integer");
  const usual = key["x-usual-maximum"];
  const max = usual ?? key.maximum;
  const min = key.exclusiveMinimum ?? Math.max(key.minimum ?? -max, -max);
  const step = whole || (max - min > 100 && Number.isInteger(min)) ? 1 : max > 1 ? 0.1 : 0.01;
  const common = { ...controlOf(slot), "aria-label": nameOf(key), ...names };
  const id = names.id ?? slot.id;
  const hints = {
    placeholder: String(fallback ?? (key.isRequired ? "" : absenceOf(key))),
    // A phone's number pads may lack a minus sign or a decimal point.
    inputmode: whole && min >= 0 && "numeric",
  };
  const slider = h("input", {
    ...common,
    ...{ id: `${id}:slider`, class: undefined, "data-entry": undefined, type: "range" },
    ...{ min: "exclusiveMinimum" in key ? min + step : min, max, step },
    value: String([plain(value), fallback, key.examples?.[0], Math.max(min, 0)].find(Number.isFinite)),
    oninput: (/** @type {any} */ event) => set(event.target.valueAsNumber, id),
  });
  const slides = (usual || max - min <= WIDEST_SLIDER) && key["x-kind"] !== "integer-pair";
  /** @param {string} text */
  const onText = (text) => set(text.trim() ? readNumber(text) : undefined, id);
  const isShare = !whole && (max <= 1 || key.title === "center");
  return [numberBox({ ...common, ...hints }, value, onText, isShare ? 0.1 : 1), slides && slider];
}

/** @type {MakeControls} */
function pair(slot) {
  const both = [0, 1].map((index) => slot.value?.[index]);
  const halves = slot.key.title === "frames" ? ["first", "last"] : ["x", "y"];
  return halves.map((axis, index) => {
    /** @type {Slot["set"]} */
    const set = (value, group) => {
      const sides = both.map(
        (side, i) => (i === index ? value : (side ?? slot.fallback?.[i])) ?? readNumber(""),
      );
      // With one half empty, the pair is a mistake. With both, a key that can be is left out.
      slot.set(sides.some(textOf) || slot.key.isRequired ? sides : undefined, group);
    };
    const half = { ...slot, value: both[index], fallback: slot.fallback?.[index], set };
    const names = {
      id: index ? `${slot.id}:y` : slot.id,
      "data-entry": `${slot.id}[${index}]`,
      "aria-label": `${nameOf(slot.key)} ${axis}`,
    };
    return h("div", { class: "axis" }, h("span", {}, axis), ...number(half, names));
  });
}

/** @type {MakeControls} */
function numberOrPair(slot) {
  const { id, key, value = key.minimum, set } = slot;
  const split = Array.isArray(value);
  const properties = {
    id: `${id}:split`,
    class: "split",
    "aria-pressed": String(split),
    title: "Set each axis by itself",
  };
  const toggle = button("x, y", properties, () => set(split ? value[0] : [value, value]));
  return [toggle, ...(split ? pair(slot) : number(slot))];
}

/** @type {MakeControls} */
function boolean(slot) {
  const checked = Boolean(slot.value ?? slot.fallback);
  const onclick = () => slot.set(!checked);
  return [h("input", { ...controlOf(slot), type: "checkbox", checked, onclick })];
}

/** @type {MakeControls} */
function choice(slot) {
  const { key, value, fallback, whyNot, set } = slot;
  /** @type {unknown[]} */
  const choices = fallback !== undefined || key.isRequired ? key.enum : [undefined, ...key.enum];
  /** @param {unknown} each */
  const wordOf = (each) => String(each ?? absenceOf(key));
  const options = choices.map((each) => {
    const reason = whyNot(each);
    const text = reason ? `${each} (${reason})` : wordOf(each);
    return { value: wordOf(each), text, disabled: Boolean(reason) };
  });
  return [menu(controlOf(slot), options, wordOf(value ?? fallback), (i) => set(choices[i]))];
}

/**
 * A tick box for each word that the key's list may hold.
 * @type {MakeControls}
 */
function ticks(slot) {
  const { id, key, value = [], set } = slot;
  /** @type {string[]} */
  const words = key.items.enum;
  const boxes = words.map((word, index) => {
    const checked = value.includes(word);
    const others = words.filter((each) => (each === word ? !checked : value.includes(each)));
    const onclick = () => set(others.length > 0 ? others : undefined);
    const names = { id: index ? `${id}:${word}` : id, "aria-label": `${nameOf(key)} ${word}` };
    const box = h("input", { ...controlOf(slot), ...names, type: "checkbox", checked, onclick });
    return h("label", {}, box, word);
  });
  return [h("div", { class: "ticks" }, ...boxes)];
}

/**
 * A picker; after a menu, if the key also takes words such as "transparent".
 * @type {MakeControls}
 */
function colour(slot) {
  const { id, key, fallback, value = fallback, set } = slot;
  const words = wordsOf(key);
  const isWord = words.includes(value);
  const start = words.includes(fallback) ? "ffffff" : fallback;
  const picker = h("input", {
    ...controlOf(slot),
    type: "color",
    id: words.length ? `${id}:colour` : id,
    value: `#${isWord ? start : value}`,
    hidden: isWord,
    "aria-label": nameOf(key),
    oninput: (/** @type {any} */ event) => set(event.target.value.slice(1), id),
  });
  const options = ["colour", ...words].map((word) => ({ value: word }));
  /** @param {number} index */
  const choose = (index) => set(words[index - 1] ?? (start === fallback ? undefined : start));
  const kinds = menu(controlOf(slot), options, isWord ? value : "colour", choose);
  return [words.length > 0 && kinds, picker];
}

/** @type {MakeControls} */
const points = (slot) => [
  textBox(controlOf(slot), textOf(slot.value), (text) => slot.set(readPoints(text), slot.id)),
];

/** @type {MakeControls} */
const text = (slot) => [
  textBox(controlOf(slot), slot.value ?? "", (typed) => slot.set(typed, slot.id)),
];

/** @type {Record<string, MakeControls | undefined>} */
const BY_KIND = {
  number,
  integer: number,
  "number-or-pair": numberOrPair,
  "integer-or-pair": numberOrPair,
  "number-pair": pair,
  "integer-pair": pair,
  boolean,
  choices: ticks,
  colour,
  points,
};

/** @param {Slot} slot */
export function simpleField(slot) {
  const { key } = slot;
  const make = key.enum ? choice : (BY_KIND[key["x-kind"]] ?? text);
  return field(slot, ...make(slot));
}

/**
 * A mask or an overlay, which is picked, or dropped on the field.
 * @param {Slot} slot
 * @param {(file: File) => void} put Runs within an edit.
 */
export function pictureField(slot, put) {
  const { id, key, value, idle, set } = slot;
  const taker = { path: id, old: value, put };
  const pick = () => document.getElementById(`${id}:file`)?.click();
  const remove = { id: `${id}:remove`, ...icon(`Remove the ${key.title}`) };
  const made = field(
    slot,
    value instanceof File && fileName(`${id}:name`, value),
    value && button("✕", remove, () => set(undefined)),
    button("Choose a file", { ...controlOf(slot), "aria-label": `Choose the ${key.title}` }, pick),
    filePicker(`${id}:file`, taker),
  );
  made.properties.ondrop = !idle && ((/** @type {DragEvent} */ event) => takeFrom(event, taker));
  return made;
}
