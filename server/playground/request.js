// Turns the steps and the output keys into the plainest request that does them.

import { isTyped } from "./numbers.js";

/**
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").Step} Step
 *
 * @typedef {object} Request
 * @property {File} file
 * @property {string} route Without its slash, so that it is relative to the page.
 * @property {Values} spec
 */

/**
 * A step as the server takes it: fractions become numbers, and regions lose their `target`.
 * @param {Step} step
 * @returns {Values} A copy.
 */
export function specOf({ filter, values }) {
  const regions = values.regions?.map((/** @type {Values} */ { target, ...keys }) => keys);
  const all = { ...filter.selector, ...values, regions };
  return JSON.parse(JSON.stringify(all, (_, value) => (isTyped(value) ? value.value : value)));
}

/**
 * @param {File} file
 * @param {Step[]} steps
 * @param {Values} output
 * @param {string[]} opsWithRoutes
 * @returns {Request} A copy, which later edits leave alone.
 */
export function makeRequest(file, steps, output, opsWithRoutes) {
  const list = steps.map(specOf);
  if (list.length === 1 && opsWithRoutes.includes(list[0].op)) {
    const { op, ...keys } = list[0];
    return { file, route: op, spec: { ...keys, ...structuredClone(output) } };
  }
  return { file, route: "process", spec: { steps: list, ...structuredClone(output) } };
}

/**
 * False if either is absent.
 * @param {Request | undefined} one
 * @param {Request | undefined} other
 */
export function sameRequest(one, other) {
  if (!one || !other || one.file !== other.file || one.route !== other.route) return false;
  return JSON.stringify(one.spec) === JSON.stringify(other.spec);
}

/**
 * A name to save the result under, which is never the source's.
 * @param {Request} request
 * @param {string} [mediaType] The reply's. Only that tells what the formats same and auto became.
 */
export function resultName({ file, spec }, mediaType) {
  const format = String(spec.format ?? "png");
  const extension = ["same", "auto"].includes(format) ? mediaType?.split(/[/-]/).pop() : format;
  return `${file.name.replace(/\.[^.]*$/, "")}-blurd${extension ? `.${extension}` : ""}`;
}
