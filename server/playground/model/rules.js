// The server's rules that involve several keys, which its schemas state only in words. A control
// that they rule out is disabled, with the reason. Its value is kept, but is not sent.

import { defaultsOf, valuesFor } from "./catalogue.js";
import { settingsOf, sourceOf } from "./state.js";

/**
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").State} State
 * @typedef {import("./state.js").Step} Step
 * @typedef {string | false | undefined} Reason
 */

const DEEP_FORMATS = ["png", "tiff", "same", "auto"];
const ANIMATED_FORMATS = ["png", "webp", "same", "auto"];

/** @type {(step: Step) => Record<string, Reason>} Why each key has no use at present. */
export function idleKeys(step) {
  const { fit, kernel, width, size, regions, mask } = settingsOf(step);
  if (step.filter.op === "resize") {
    return {
      gravity: !["cover", "contain"].includes(fit) && "Needs the fit cover or contain.",
      background: fit !== "contain" && "Needs the fit contain.",
    };
  }
  if (step.filter.op === "overlay") return { units: width === undefined && "Needs a width." };
  const drawn = kernel && "Not used with a drawn shape.";
  // Regions or a mask that are there are always sent, or the step would spread beyond them.
  const resizes = size && size !== "same" && "Needs the size same.";
  return {
    radius: drawn,
    shape: drawn,
    regions: !regions && resizes,
    mask: !mask && resizes,
    soft: !mask && "Needs a mask.",
  };
}

/** @type {(step: Step, name: string, choice: unknown) => Reason} */
export function whyNotInStep(step, name, choice) {
  if (name !== "fit" && name !== "size") return false;
  const { width, height, regions, mask } = settingsOf(step);
  if (name === "size")
    return choice !== "same" && (regions || mask) && "not with regions or a mask";
  const lacksSide = width === undefined || height === undefined;
  return (choice === "cover" || choice === "contain") && lacksSide && "needs both sides";
}

/** @type {(step: Step) => Values} Those of its values that are in use. */
export function stepValues(step) {
  const idle = idleKeys(step);
  const keys = step.filter.keys.filter(({ title }) => !idle[title]);
  return valuesFor(step.values, keys);
}

/** @type {(work: State["work"]) => Values[]} */
const outputsOf = ({ output, results }) => [output, ...results.map((result) => result.output)];

/** @type {(state: State, output: Values, name: string, choice: unknown) => Reason} */
export function whyNotInOutput({ work, catalogue }, output, name, choice) {
  /** @type {(formats: string[], keys: Values) => boolean} */
  const isAmong = (formats, { format }) => !format || formats.includes(format);
  if (name === "backend") return choice === "gpu" && !catalogue.hasGpu && "this server has none";
  if (name === "depth")
    return choice === 16 && !isAmong(DEEP_FORMATS, output) && "PNG or TIFF only";
  if (name !== "frames" || choice !== "all") return false;
  return !outputsOf(work).every((each) => isAmong(ANIMATED_FORMATS, each)) && "PNG or WebP only";
}

/**
 * Those of an output's values that are in use. An animation stays one unless the user says not.
 * @param {State} state
 * @param {Values} output The work's, or a result's.
 * @returns {Values}
 */
export function outputValues(state, output) {
  const { work } = state;
  const animates = output === work.output && sourceOf(state)?.animated;
  const entries = Object.entries(animates ? { frames: "all", ...output } : output);
  const allowed = entries.filter(([name, value]) => !whyNotInOutput(state, output, name, value));
  // With the format same, the server would otherwise keep frames or pages that are not on show.
  const isSame = output === work.output && outputsOf(work).some(({ format }) => format === "same");
  return { ...(isSame && { frames: "first" }), ...Object.fromEntries(allowed) };
}

/** @type {(state: State) => Values} Every value that applies to the request's output. */
export const outputSettings = (state) => ({
  ...defaultsOf(state.catalogue.outputKeys),
  ...outputValues(state, state.work.output),
});
