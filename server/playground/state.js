// Everything that the user has chosen. The controls edit it, and the page is drawn from it.

import { mistakeIn } from "./numbers.js";
import { dropRegions, regionsAreLost } from "./regions.js";

/**
 * @typedef {import("./catalogue.js").Filter} Filter
 * @typedef {import("./catalogue.js").Values} Values
 *
 * @typedef {object} Step
 * @property {Filter} filter
 * @property {Values} values
 * @property {boolean} [expanded] Whether "More options" is open.
 * @property {import("./geometry.js").View} [view] The input that its regions are measured in.
 * @property {boolean} [checking] Whether the editor was opened to check lost regions.
 *
 * @typedef {object} State
 * @property {File} file
 * @property {Step[]} steps
 * @property {Values} output
 * @property {string} key The API key, or empty.
 * @property {Step} [drawing] The step whose regions are being drawn.
 */

const LOST =
  "The picture under these regions may have turned or moved. Press Draw regions to check them.";

/** @type {(filter: Filter) => Step} */
export const stepOf = (filter) => ({ filter, values: structuredClone(filter.example) });

/**
 * Regions mark things in one picture, so another picture starts with none.
 * @param {State} state
 * @param {File} file
 */
export function chooseFile(state, file) {
  if (file === state.file) return;
  state.file = file;
  state.drawing = undefined;
  state.steps.forEach(dropRegions);
}

/**
 * The steps to preview. A region is measured in its own step's input, so while one is being drawn,
 * the later steps, which might crop or resize, are left out.
 * @param {State} state
 */
export function activeSteps({ steps, drawing }) {
  return drawing ? steps.slice(0, steps.indexOf(drawing) + 1) : steps;
}

/**
 * Why no request can be made of these steps, and the path of the field at fault.
 * @param {State} state
 * @param {Step[]} steps The state's, or the first few of them.
 * @param {Values} output
 * @returns {{message: string, path: string} | undefined}
 */
export function faultIn(state, steps, output) {
  for (const [index, step] of steps.entries()) {
    const mistake = mistakeIn(step.values, `steps[${index}]`);
    if (mistake) return mistake;
    if (regionsAreLost(state, step)) return { message: LOST, path: `steps[${index}].regions` };
  }
  return mistakeIn(output, "output");
}
