// Values and slider ranges that suit a picture of a given size. The server's examples are made for
// a thumbnail: their block of 12 leaves a number plate readable in a photograph.

import { keyNamed } from "./catalogue.js";
import { clamp } from "./numbers.js";
import { settingsOf } from "./state.js";

/**
 * @typedef {import("./catalogue.js").Filter} Filter
 * @typedef {import("./catalogue.js").Schema} Schema
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").Step} Step
 */

/**
 * @type {Record<string, ((width: number, height: number, longer: number) => Values) | undefined>}
 */
const BY_FILTER = {
  gaussian: (_, __, longer) => ({ sigma: Math.max(1, longer / 100) }),
  box: (_, __, longer) => ({ radius: Math.max(1, longer / 60) }),
  disk: (_, __, longer) => ({ radius: Math.max(1, longer / 100) }),
  motion: (_, __, longer) => ({ length: Math.max(3, longer / 30) }),
  pixelate: (_, __, longer) => ({ block: Math.max(2, longer / 40) }),
  resize: (width) => ({ width: width / 2 }),
  crop: (width, height) => ({
    x: Math.floor(width / 6),
    y: Math.floor(height / 6),
    width: (width * 2) / 3,
    height: (height * 2) / 3,
  }),
  overlay: (width, _, longer) => ({
    width: Math.max(1, width / 5),
    x: -longer / 50,
    y: -longer / 50,
  }),
};

/** @type {(filter: Filter, size: number[]) => Values} */
export function suggestionFor(filter, [width, height]) {
  const lengths = BY_FILTER[filter.name]?.(width, height, Math.max(width, height)) ?? {};
  const entries = Object.entries(lengths).map(([name, length]) => {
    const { minimum = -Infinity, maximum = Infinity } = keyNamed(filter, name) ?? {};
    return [name, clamp(Math.round(length), minimum, maximum)];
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
  if (step.filter.op === "crop") {
    const axis = ["x", "width"].includes(key.title) ? 0 : 1;
    const other = { x: "width", width: "x", y: "height", height: "y" }[String(key.title)];
    return upTo(Math.max(key.minimum, size[axis] - (settings[other ?? ""] || 0)));
  }
  if (step.filter.op === "overlay" && key.title === "width") {
    return upTo(settings.units === "fraction" ? 1 : size[0]);
  }
  const suggested = suggestionFor(step.filter, size)[key.title];
  if (!suggested) return key;
  const usual = key["x-usual-maximum"] ?? key.maximum;
  return upTo(clamp(3 * Math.abs(suggested), usual, key.maximum));
}
