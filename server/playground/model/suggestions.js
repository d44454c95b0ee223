// Values and slider ranges that suit a picture of a given size. The server's examples are made for
// a thumbnail: their block of 12 leaves a number plate readable in a photograph.

import { keyNamed } from "./catalogue.js";
import { clamp, plain } from "./numbers.js";
import { settingsOf } from "./state.js";

/**
 * @typedef {import("./catalogue.js").Filter} Filter
 * @typedef {import("./catalogue.js").Schema} Schema
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").Step} Step
 */

/** @typedef {{width: number, height: number, longer: number, values: Values}} Situation */

/** @type {(gravity?: string) => number[]} Which way is inward on x and y; 0 in the middle. */
const inwardOf = (gravity = "") => [
  Number(gravity.includes("west")) - Number(gravity.includes("east")),
  Number(gravity.includes("north")) - Number(gravity.includes("south")),
];

/** @type {(size: number[]) => number} Between an overlay and the picture's edge. */
const marginIn = (size) => Math.round(Math.min(Math.max(...size) / 50, Math.min(...size) / 10));

/** @param {Situation} situation */
function overlay({ width, height, values }) {
  const [x, y] = inwardOf(values.gravity).map((way) => way * marginIn([width, height]));
  return { width: Math.max(1, Math.min(width / 5, height * 0.8)), x, y };
}

/** @type {Record<string, ((situation: Situation) => Values) | undefined>} */
const BY_FILTER = {
  gaussian: ({ longer }) => ({ sigma: Math.max(1, longer / 100) }),
  box: ({ longer }) => ({ radius: Math.max(1, longer / 60) }),
  disk: ({ longer }) => ({ radius: Math.max(1, longer / 100) }),
  motion: ({ longer }) => ({ length: Math.max(3, longer / 30) }),
  pixelate: ({ longer }) => ({ block: Math.max(2, longer / 40) }),
  // With fit inside, only the tighter side counts, so a width would overrule the user's height.
  resize: ({ width, values: { height, fit = "inside" } }) => ({
    width: height !== undefined && fit === "inside" ? undefined : width / 2,
  }),
  crop: ({ width, height }) => ({
    x: Math.floor(width / 6),
    y: Math.floor(height / 6),
    width: (width * 2) / 3,
    height: (height * 2) / 3,
  }),
  overlay,
};

/**
 * A length is undefined if the step should go without it.
 * @type {(step: Pick<Step, "filter" | "values">, size: number[]) => Values}
 */
export function suggestionFor({ filter, values }, [width, height]) {
  const situation = { width, height, longer: Math.max(width, height), values };
  const lengths = BY_FILTER[filter.name]?.(situation) ?? {};
  const entries = Object.entries(lengths).map(([name, length]) => {
    const { minimum = -Infinity, maximum = Infinity } = keyNamed(filter, name) ?? {};
    return [name, length === undefined ? length : clamp(Math.round(length), minimum, maximum)];
  });
  return Object.fromEntries(entries);
}

/**
 * An overlay's x and y for another gravity. It keeps its margins, on whichever sides it goes to.
 * @type {(values: Values, gravity: string, size: number[]) => Values}
 */
export function offsetsAt(values, gravity, size) {
  const [then, now] = [values.gravity, gravity].map(inwardOf);
  const entries = ["x", "y"].flatMap((name, axis) => {
    const margin = then[axis] ? then[axis] * plain(values[name] ?? 0) : marginIn(size);
    return then[axis] === now[axis] || Number.isNaN(margin) ? [] : [[name, margin * now[axis]]];
  });
  return Object.fromEntries(entries);
}

/**
 * The key, with a slider that reaches the values that suit this input, and none that it rules out.
 * @param {Step} step
 * @param {Schema} key
 * @param {number[]} size
 * @returns {Schema}
 */
export function rangedFor(step, key, size) {
  const settings = settingsOf(step);
  /** @param {number} most */
  const upTo = (most) => ({ ...key, "x-usual-maximum": most });
  const axis = { x: 0, width: 0, y: 1, height: 1 }[String(key.title)];
  if (step.filter.op === "crop" && axis !== undefined) {
    const other = { x: "width", width: "x", y: "height", height: "y" }[String(key.title)];
    return upTo(Math.max(key.minimum, size[axis] - (settings[other ?? ""] || 0)));
  }
  if (step.filter.op === "overlay" && key.title === "width" && settings.units === "fraction") {
    return upTo(1);
  }
  if (step.filter.op === "overlay" && axis !== undefined) return upTo(size[axis]);
  if (step.filter.op === "resize" && axis !== undefined) return upTo(2 * size[axis]);
  const suggested = suggestionFor(step, size)[key.title];
  if (!suggested) return key;
  const usual = key["x-usual-maximum"] ?? key.maximum;
  return upTo(clamp(3 * Math.abs(suggested), usual, key.maximum));
}
