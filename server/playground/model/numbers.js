// Reads the numbers that are typed into fields. Text that is no number is never guessed at.

/**
 * @typedef {object} Typed Stands among the values wherever a plain one would lose the text.
 * @property {string} typed
 * @property {any} value What the text means, or NaN.
 * @property {string} [mistake] Why it means nothing.
 *
 * @typedef {number | Typed} Entry
 */

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** @param {string} text */
const decimal = (text) => (DECIMAL.test(text.trim()) ? Number(text) : NaN);

/** @type {(value: any) => value is Typed} */
export const isTyped = (value) => typeof value?.typed === "string";

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @param {number} value Loses the noise of binary arithmetic, as in 0.30000000000000004. */
export const tidy = (value) => Number(value.toPrecision(12));

/**
 * A decimal, or a fraction such as 1/9.
 * @param {string} typed
 * @returns {Entry}
 */
export function readNumber(typed) {
  const parts = typed.split("/").map(decimal);
  const value = parts[0] / (parts[1] ?? 1);
  if (parts.length <= 2 && [...parts, value].every(Number.isFinite)) {
    return String(value) === typed ? value : { typed, value };
  }
  const text = typed.trim();
  const hint = text.includes(",") ? " Write decimals with a point, as in 2.5." : "";
  const mistake = text ? `“${text}” is not a number.${hint}` : "A number is missing.";
  return { typed, value: NaN, mistake };
}

/** @type {(list: any[], length: number) => any[][]} */
export const inRowsOf = (list, length) =>
  Array.from({ length: list.length / length }, (_, y) => list.slice(y * length, (y + 1) * length));

/**
 * A polygon's corners, as in "10,20 90,20 50,80".
 * @param {string} typed
 * @returns {Typed}
 */
export function readPoints(typed) {
  const numbers = (typed.match(/[^\s,[\]]+/g) ?? []).map(decimal);
  if (numbers.length >= 6 && numbers.length % 2 === 0 && numbers.every(Number.isFinite)) {
    return { typed, value: inRowsOf(numbers, 2) };
  }
  return { typed, value: NaN, mistake: "Give three or more corners, as in 10,20 90,20 50,80." };
}

/** @param {Entry | number[][] | undefined} entry */
export function textOf(entry) {
  if (isTyped(entry)) return entry.typed;
  return Array.isArray(entry) ? entry.join(" ") : String(entry ?? "");
}

/**
 * A copy in which `change` has replaced each Typed, File and plain value, at any depth.
 * @type {(value: any, change: (leaf: any) => any) => any}
 */
export function mapLeaves(value, change) {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (value?.constructor !== Object || isTyped(value)) return change(value);
  const entries = Object.entries(value).map(([name, item]) => [name, mapLeaves(item, change)]);
  return Object.fromEntries(entries);
}

/** @type {(value: any) => any} A copy with what each typed text means in its place. */
export const plain = (value) => mapLeaves(value, (leaf) => (isTyped(leaf) ? leaf.value : leaf));

const MOST_LISTED = 6;

/** @type {(numbers: number[]) => string} Rising ones, as in "1, 3 to 6 and 9". */
export function listed(numbers) {
  const starts = numbers.filter((number, i) => numbers[i - 1] !== number - 1);
  const ends = numbers.filter((number, i) => numbers[i + 1] !== number + 1);
  const items = starts.flatMap((start, i) =>
    ends[i] - start > 1 ? [`${start} to ${ends[i]}`] : [...new Set([`${start}`, `${ends[i]}`])],
  );
  const named = items.length > MOST_LISTED ? [...items.slice(0, MOST_LISTED), "others"] : items;
  return new Intl.ListFormat("en-GB").format(named);
}
