// Turns the steps and the output keys into the plainest request that does them.

/**
 * @typedef {import("./catalogue.js").Values} Values
 *
 * @typedef {object} Step
 * @property {import("./catalogue.js").Filter} filter
 * @property {Values} values
 * @property {boolean} [expanded] Whether its rarer keys are on show.
 * @property {{width: number, height: number}} [size] Of its input, when regions were last drawn.
 *
 * @typedef {object} Request
 * @property {File} file
 * @property {string} route Without its slash, so that it is relative to the page.
 * @property {Values} spec
 */

/**
 * @param {File} file
 * @param {Step[]} steps
 * @param {Values} output
 * @param {string[]} opsWithRoutes
 * @returns {Request} A copy, which later edits leave alone.
 */
export function makeRequest(file, steps, output, opsWithRoutes) {
  const list = steps.map(({ filter, values }) => ({ ...filter.selector, ...values }));
  if (list.length === 1 && opsWithRoutes.includes(list[0].op)) {
    const { op, ...keys } = list[0];
    return { file, route: op, spec: structuredClone({ ...keys, ...output }) };
  }
  return { file, route: "process", spec: structuredClone({ steps: list, ...output }) };
}

/**
 * A name to save the result under, which is never the source's.
 * @param {Request} request
 */
export function resultName({ file, spec }) {
  return `${file.name.replace(/\.[^.]*$/, "")}-blurd.${spec.format ?? "png"}`;
}
