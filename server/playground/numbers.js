// Reads the numbers that are typed into fields. Text that is no number is never guessed at.

/**
 * @typedef {object} Typed Stands in a step's values where a plain number would lose the text.
 * @property {string} typed
 * @property {number} [value] That of a fraction. Absent if the text is a mistake.
 *
 * @typedef {number | Typed} Entry
 */

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** @param {string} text */
const decimal = (text) => (DECIMAL.test(text.trim()) ? Number(text) : NaN);

/** @type {(value: any) => value is Typed} */
export const isTyped = (value) => typeof value?.typed === "string";

/**
 * @param {string} text
 * @returns {Entry}
 */
export function readNumber(text) {
  const value = decimal(text);
  return Number.isFinite(value) ? value : { typed: text };
}

/**
 * A number, or a fraction such as 1/9.
 * @param {string} text
 * @returns {Entry}
 */
export function readWeight(text) {
  const parts = text.split("/").map(decimal);
  const value = parts[0] / parts[1];
  const isFraction = parts.length === 2 && [...parts, value].every(Number.isFinite);
  return isFraction ? { typed: text, value } : readNumber(text);
}

/**
 * NaN for a mistake or an absent entry.
 * @param {Entry | undefined} entry
 */
export const numberOf = (entry) => (isTyped(entry) ? entry.value : entry) ?? NaN;

/** @param {Entry | undefined} entry */
export const textOf = (entry) => (isTyped(entry) ? entry.typed : String(entry ?? ""));

/**
 * Finds the first text that is no number, at any depth.
 * @param {unknown} value
 * @param {string} path Of `value`, such as "steps[0]".
 * @returns {{message: string, path: string} | undefined}
 */
export function mistakeIn(value, path) {
  if (isTyped(value)) {
    if (value.value !== undefined) return undefined;
    const text = value.typed.trim();
    const hint = text.includes(",") ? " Write decimals with a point, as in 2.5." : "";
    const message = text ? `“${text}” is not a number.${hint}` : "A number is missing.";
    return { message, path };
  }
  if (typeof value !== "object" || value === null) return undefined;
  /** @param {string} name */
  const pathOf = (name) => (Array.isArray(value) ? `${path}[${name}]` : `${path}.${name}`);
  return Object.entries(value)
    .map(([name, item]) => mistakeIn(item, pathOf(name)))
    .find(Boolean);
}
