// Turns JSON that the page did not write, from a link or a kernel file, into values that its
// controls can show. Whatever does not fit is refused, since a key that was passed over might have
// been a redaction. Ranges are left to the server.
//
// The server cannot do this reading, since a link may hold unfinished work and a caller may have no
// key yet. So names, aliases and synonyms come from its schema, and test_playground_links.py gives
// each spelling of each kind of key to both, and fails if they disagree.

import { inRowsOf, plain, readNumber, readPoints, tidy } from "./numbers.js";
import { Upload } from "./upload.js";

/**
 * @typedef {import("./catalogue.js").Schema} Schema
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {(json: any, key: Schema) => any} Reader Gives undefined for a value that does not fit.
 */

export const LONGEST_GRID = 15; // In cells.
const FLAGS = ["false", "true", "no", "yes", "off", "on"];
const DATA_URL = /^\s*data:(?:image\/(\w+))?[^,]*,(.*)/is;

/** @param {unknown} json */
export const word = (json) => String(json).trim().toLowerCase();

/** @type {(json: any) => json is Values} */
export const isObject = (json) => typeof json === "object" && !!json && !Array.isArray(json);

/** @param {unknown} json */
const isAbsent = (json) =>
  json === null || (typeof json === "string" && /^(null)?$/.test(word(json)));

/**
 * An object's keys in lower case, without those that count as absent.
 * @type {(json: unknown) => Values}
 */
export function membersOf(json) {
  if (!isObject(json)) throw new Error("an object of keys is missing.");
  const members = Object.entries(json)
    .filter(([, value]) => !isAbsent(value))
    .map(([name, value]) => [word(name), value]);
  const names = members.map(([name]) => name).filter((name) => !name.startsWith("_"));
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new Error(`“${twice.slice(0, 40)}” is given twice.`);
  return Object.fromEntries(members);
}

/** @type {(json: any) => any} A list or an object may come as its JSON text. */
export function unquoted(json) {
  try {
    return typeof json === "string" && /^\s*[[{]/.test(json) ? JSON.parse(json) : json;
  } catch {
    return json;
  }
}

/** @type {(json: any) => any} As unquoted(), and any other text is cut at its commas. */
function asList(json) {
  const value = unquoted(json);
  return typeof value === "string" ? value.split(",") : value;
}

/** @type {(json: any) => any} Text is kept only if it is a fraction or a mistake. */
function number(json) {
  if (!["number", "string"].includes(typeof json)) return undefined;
  const entry = readNumber(String(json));
  return String(json).includes("/") || Number.isNaN(plain(entry)) ? entry : plain(entry);
}

/** @type {(json: any, read: (item: any) => any) => any[] | undefined} */
function listOf(json, read) {
  const items = Array.isArray(json) ? json.map(read) : [undefined];
  return items.includes(undefined) ? undefined : items;
}

/** @type {(json: any) => any[] | undefined} */
const pair = (json) => (json.length === 2 ? listOf(json, number) : undefined);

/** @type {Reader} */
function boolean(json) {
  const index = FLAGS.indexOf(word(json));
  return index >= 0 ? index % 2 === 1 : [false, true][plain(number(json))];
}

/** @type {(json: any, key: Schema, choices?: unknown[]) => unknown} */
function choice(json, key, choices = key.enum) {
  const meant = new Map(Object.entries(key["x-synonyms"] ?? {})).get(word(json)) ?? word(json);
  return choices.find((each) => each === meant || each === number(json));
}

/** @type {(json: any, read?: (item: any) => any) => any[][] | undefined} */
function rows(json, read = number) {
  const all = listOf(json, (row) => listOf(row, read));
  const width = all?.[0]?.length;
  return width && all?.every(({ length }) => length === width) ? all : undefined;
}

/** @type {Reader} An outer product becomes rows, if a grid can show them. */
function kernel(json) {
  if (!isObject(json)) return typeof json === "string" ? word(json) : rows(json);
  const { x, y, ...others } = membersOf(json);
  /** @type {(number[] | undefined)[]} */
  const [xs, ys] = [x, y].map((factor) => plain(listOf(asList(factor), number)));
  if (!xs || !ys || Object.keys(others).some((name) => !name.startsWith("_"))) return undefined;
  if (Math.max(xs.length, ys.length) > LONGEST_GRID) return { x: xs, y: ys };
  return rows(ys.map((down) => xs.map((across) => tidy(across * down))));
}

/** @type {(name: string) => string} With ./ before it, if it would pass for no file or for data. */
export const writtenName = (name) => (isAbsent(name) || DATA_URL.test(name) ? `./${name}` : name);

/** @type {Reader} A file's name stands for a file that the user is asked for. */
function picture(json, { title }) {
  if (typeof json !== "string") return undefined;
  const [, type, text] = DATA_URL.exec(json) ?? [];
  if (text === undefined) return json.replace(/^\.\/(?=.)/s, "");
  try {
    const bytes = atob(text.replaceAll("-", "+").replaceAll("_", "/").replace(/[\s=]/g, ""));
    const { buffer } = Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
    // Requests tell files apart by name.
    return new Upload(buffer, `${title}-${new Upload(buffer, "").fingerprint}.${type ?? "png"}`);
  } catch {
    return undefined;
  }
}

/** @type {Record<string, Reader | undefined>} */
const BY_KIND = {
  number,
  integer: number,
  "number-pair": (json) => pair(unquoted(json)),
  "integer-pair": (json) => pair(asList(json)),
  // "2,5" is no pair here, since it could be a decimal comma.
  "number-or-pair": (json) => pair(unquoted(json)) ?? number(json),
  "integer-or-pair": (json) => pair(asList(json)) ?? number(json),
  boolean,
  choices: (json, key) => listOf(asList(json), (item) => choice(item, key, key.items.enum)),
  colour: (json, key) =>
    /^#?([\da-f]{6})$/.exec(word(json))?.[1] ?? wordsOf(key).find((each) => each === word(json)),
  kernel,
  element: (json) => rows(unquoted(json), (cell) => (cell === !!cell ? +cell : number(cell))),
  box(json) {
    const edges = plain(listOf([asList(json)].flat(2), number));
    return edges?.length === 4 && edges.every(Number.isFinite) ? edges : undefined;
  },
  points: (json) => readPoints(String(unquoted(json))),
  records: (json, key) =>
    listOf(unquoted(json), (region) => withSides(readValues(key.members, region))),
  picture,
};

/** @type {(kernel: any) => number[]} The width and height of rows, or of an outer product. */
export const kernelSides = (kernel) =>
  Array.isArray(kernel) ? [kernel[0].length, kernel.length] : [kernel.x.length, kernel.y.length];

/** @type {(key: Schema) => string[]} What a colour key takes besides colours. */
export const wordsOf = (key) =>
  key.anyOf?.flatMap((/** @type {Schema} */ each) => each.enum ?? []) ?? [];

/** @type {(region: Values) => Values} The page shows a `box` as its x, y, width and height. */
function withSides({ box, ...region }) {
  const hasSides = ["x", "y", "width", "height"].some((side) => side in region);
  const ways = [box, hasSides, region.points, region.from ?? region.to].filter(Boolean);
  if (ways.length > 1) throw new Error("a region is placed in two ways.");
  if (region.points || region.from || region.to) return region;
  const missing = readNumber("");
  if (!box) return { x: missing, y: missing, width: missing, height: missing, ...region };
  const [x, y, right, bottom] = box;
  return { ...region, x, y, width: tidy(right - x), height: tidy(bottom - y) };
}

/** @type {(members: Values) => Values} The page shows a flat list as rows. */
function withRows({ kernel: given, width, height, ...others }) {
  const isName =
    typeof given === "string" && !/[[{,]/.test(given) && Number.isNaN(plain(number(given)));
  const list = isName ? given : asList(given);
  if (!Array.isArray(list) || Array.isArray(list[0])) return { ...others, kernel: list ?? [] };
  const across = Number(width ?? (height ? list.length / height : Math.sqrt(list.length)));
  const divides = Number.isInteger(across) && across > 0 && list.length % across === 0;
  return { ...others, kernel: divides ? inRowsOf(list, across) : [] };
}

/**
 * @param {Schema[]} keys
 * @param {unknown} json
 * @returns {Values} It throws an Error, which names the key, for what it cannot read.
 */
export function readValues(keys, json) {
  const takesKernel = keys.some((key) => key["x-kind"] === "kernel");
  const members = takesKernel ? withRows(membersOf(json)) : membersOf(json);
  /** @type {Values} */
  const values = {};
  for (const [name, given] of Object.entries(members)) {
    if (name.startsWith("_")) continue;
    const key = keys.find((each) => [each.title, each["x-alias"]].includes(name));
    if (!key) throw new Error(`“${name.slice(0, 40)}” is not a key here.`);
    if (key.title in values) throw new Error(`“${key.title}” is given twice.`);
    const value = key.enum ? choice(given, key) : BY_KIND[key["x-kind"]]?.(given, key);
    if (value === undefined) throw new Error(`“${name}” has a value of the wrong kind.`);
    values[key.title] = value;
  }
  return values;
}
