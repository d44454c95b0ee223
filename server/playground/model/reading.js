// Turns JSON that the page did not write, from a link or a kernel file, into values that its
// controls can show. Whatever does not fit is refused, since a key that was passed over might have
// been a redaction. Ranges are left to the server.

import { inRowsOf, plain, readNumber, readPoints, tidy } from "./numbers.js";

/**
 * @typedef {import("./catalogue.js").Schema} Schema
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {(json: any, key: Schema) => any} Reader Gives undefined for a value that does not fit.
 */

const MOST_WEIGHTS = 511 * 511;

/** @param {unknown} json */
const word = (json) => String(json).trim().toLowerCase();

/** @type {(json: any) => json is Values} */
export const isObject = (json) => typeof json === "object" && !!json && !Array.isArray(json);

/** @type {(json: any) => any} */
const number = (json) =>
  ["number", "string"].includes(typeof json) ? readNumber(String(json)) : undefined;

/** @type {(json: any, read: (item: any) => any) => any[] | undefined} */
function listOf(json, read) {
  const items = Array.isArray(json) ? json.map(read) : [undefined];
  return items.includes(undefined) ? undefined : items;
}

/** @type {Reader} */
const pair = (json) => (json.length === 2 ? listOf(json, number) : undefined);

/** @type {(json: any) => any[][] | undefined} */
function rows(json) {
  const read = listOf(json, (row) => listOf(row, number));
  const width = read?.[0]?.length;
  return width && read?.every(({ length }) => length === width) ? read : undefined;
}

/** @type {Record<string, Reader | undefined>} */
const BY_KIND = {
  number,
  integer: number,
  "number-pair": pair,
  "integer-pair": pair,
  "number-or-pair": (json, key) => number(json) ?? pair(json, key),
  "integer-or-pair": (json, key) => number(json) ?? pair(json, key),
  boolean: (json) => [true, false].find((flag) => String(flag) === word(json)),
  choices: (json, key) =>
    listOf(json, (item) => (key.items.enum.includes(word(item)) ? word(item) : undefined)),
  colour: (json, key) =>
    /^#?([\da-f]{6})$/.exec(word(json))?.[1] ?? wordsOf(key).find((each) => each === word(json)),
  kernel: (json) => (typeof json === "string" ? json : rows(json)),
  element: rows,
  points: (json) => readPoints(String(json)),
  records: (json, key) => listOf(json, (region) => readValues(key.members, withSides(region))),
  // Only the name of a file can travel in a link. The user is asked for the file itself.
  picture: (json) => (typeof json === "string" ? json : undefined),
};

/** @type {(key: Schema) => string[]} What a colour key takes besides colours. */
export const wordsOf = (key) =>
  key.anyOf?.flatMap((/** @type {Schema} */ each) => each.enum ?? []) ?? [];

/** @type {(region: any) => any} The page shows a `box` as its x, y, width and height. */
function withSides(region) {
  if (!isObject(region) || region.points || region.from || region.to) return region;
  const { box, ...others } = region;
  if (!Array.isArray(box)) return { x: "", y: "", width: "", height: "", ...region };
  const [x, y, right, bottom] = box.map(Number);
  return { ...others, x, y, width: tidy(right - x), height: tidy(bottom - y) };
}

/** @type {(values: Values) => Values} The page shows a flat list or two factors as rows. */
function withRows({ kernel, width, height, ...others }) {
  if (isObject(kernel)) {
    const [xs, ys] = [kernel.x, kernel.y].map((factor) => plain(listOf(factor, number)) ?? []);
    if (xs.length * ys.length > MOST_WEIGHTS) throw new Error("“kernel” is too large to show.");
    kernel = ys.map((/** @type {number} */ y) => xs.map((/** @type {number} */ x) => tidy(x * y)));
  } else if (Array.isArray(kernel) && !Array.isArray(kernel[0])) {
    const across = Number(width ?? (height ? kernel.length / height : Math.sqrt(kernel.length)));
    const divides = Number.isInteger(across) && kernel.length % across === 0;
    kernel = divides ? inRowsOf(kernel, across) : [];
  }
  return { ...others, kernel: kernel ?? [] };
}

/**
 * @param {Schema[]} keys
 * @param {unknown} json
 * @returns {Values} It throws an Error, which names the key, for what it cannot read.
 */
export function readValues(keys, json) {
  if (!isObject(json)) throw new Error("an object of keys is missing.");
  const takesKernel = keys.some((key) => key["x-kind"] === "kernel");
  /** @type {Values} */
  const values = {};
  for (const [name, given] of Object.entries(takesKernel ? withRows(json) : json)) {
    if (name.startsWith("_") || given === null) continue;
    const key = keys.find((each) => [each.title, each["x-alias"]].includes(name));
    if (!key) throw new Error(`“${name.slice(0, 40)}” is not a key here.`);
    const value = key.enum
      ? key.enum.find((/** @type {unknown} */ choice) => word(choice) === word(given))
      : BY_KIND[key["x-kind"]]?.(given, key);
    if (value === undefined) throw new Error(`“${name}” has a value of the wrong kind.`);
    values[key.title] = value;
  }
  return values;
}
