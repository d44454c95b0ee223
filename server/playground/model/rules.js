// Applies the server's rules between keys. A control that they rule out is disabled, with the reason.
// Its value is kept, but is not sent.

import { defaultsOf, valuesFor } from "./catalogue.js";
import { hasPages } from "./frames.js";
import { isRamp } from "./regions.js";
import { fallbacksOf, settingsOf, sourceOf } from "./state.js";
import { suggestionFor } from "./suggestions.js";

/**
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").State} State
 * @typedef {import("./state.js").Step} Step
 * @typedef {string | false | undefined} Reason
 */

const DEEP_FORMATS = ["png", "tiff", "json", "same", "auto"];
const ANIMATED_FORMATS = ["png", "webp", "gif", "tiff", "json", "same", "auto"];
const PAGED_FORMATS = ["tiff", "json", "same"];
const TAGGED_FORMATS = ["png", "jpeg", "webp", "same", "auto"];
const JPEG_FORMATS = ["jpeg", "same", "auto"];
const MOVING_OPS = ["resize", "crop", "rotate", "flip"];

// These are always sent if they are there, or the step would spread beyond them.
const CONFINING_KEYS = ["regions", "mask", "find"];

/** @type {(rule: Values, settings: Values) => boolean} Whether its other key is as it demands. */
function isMet({ needs, excludes, among }, settings) {
  if (among) return among.includes(settings[needs]);
  return needs ? settings[needs] !== undefined : !settings[excludes];
}

/** @type {(step: Step, name: string) => boolean} Whether the key has other than its default. */
const isSet = (step, name) =>
  Boolean(step.values[name]) && step.values[name] !== fallbacksOf(step)[name];

/** @type {(step: Step) => Record<string, Reason>} Why each key has no use at present. */
export function idleKeys(step) {
  const settings = settingsOf(step);
  const hasMask = settings.mask || settings.find === "person";
  const { style, find, regions, mask, invert } = settings;
  const blursAll = step.filter.op === "redact" && find && !(style || regions || mask || invert);
  /** @type {Record<string, Reason>} */
  const idle = {
    color: blursAll && "Needs style to be fill, since found faces are blurred.",
    mask: find === "person" && !mask && "The person that is found is the mask.",
    soft: !hasMask && !settings.regions?.some(isRamp) && "Needs a mask or a ramp.",
    focus: !settings.mask && "Needs a depth map as the mask.",
  };
  for (const rule of step.filter.rules) {
    const confines = CONFINING_KEYS.includes(rule.key) && settings[rule.key];
    if (!rule.when && !confines && !isMet(rule, settings))
      idle[rule.key] = `${rule.key} ${rule.complaint}.`;
    if (rule.excludes && rule.when?.includes(settings[rule.key]) && !isSet(step, rule.excludes))
      idle[rule.excludes] = `${rule.excludes} ${rule.complaint}.`;
  }
  return idle;
}

/** @type {(step: Step, name: string, choice: unknown) => Reason} */
export function whyNotInStep(step, name, choice) {
  if (name === "find" && choice === "person") {
    if (step.filter.op === "redact") return "not for hiding";
    if (step.values.mask) return "not with mask";
  }
  // The choice may bring a length with it, as a resize's cover brings back the width.
  const chosen = { ...step, values: { ...step.values, [name]: choice } };
  const settings = { ...settingsOf(chosen), ...(step.suggested && suggestionFor(chosen, [1, 1])) };
  for (const rule of step.filter.rules) {
    if (isMet(rule, settings)) continue;
    if (rule.key === name && rule.when?.includes(choice)) {
      if (rule.needs) return `needs ${rule.needs}`;
      if (isSet(step, rule.excludes)) return `not with ${rule.excludes}`;
    }
    if (rule.needs === name && CONFINING_KEYS.includes(rule.key) && settings[rule.key])
      return `not with ${rule.key}`;
  }
  return false;
}

/** @type {(catalogue: State["catalogue"], name: string, choice: unknown) => Reason} */
export function whyNotFound({ finds }, name, choice) {
  const seeks = name === "find" ? choice : name === "gravity" && choice === "faces" && choice;
  return Boolean(seeks) && !finds.includes(String(seeks)) && "this server has no model";
}

/** @type {(step: Step) => Values} Those of its values that are in use. */
export function stepValues(step) {
  const idle = idleKeys(step);
  const keys = step.filter.keys.filter(({ title }) => !idle[title]);
  return valuesFor(step.values, keys);
}

/** @type {(place: {step: Step}) => boolean} The page cannot tell which part such a step keeps. */
export function cropsToFaces({ step }) {
  const { fit, gravity } = stepValues(step);
  return fit === "cover" && gravity === "faces";
}

/** @type {(work: State["work"]) => Values[]} */
const outputsOf = ({ output, results }) => [output, ...results.map((result) => result.output)];

/** @type {(state: State, output: Values, name: string, choice: unknown) => Reason} */
export function whyNotInOutput(state, output, name, choice) {
  const { work, catalogue } = state;
  /** @type {(formats: string[], keys: Values) => boolean} */
  const isAmong = (formats, { format }) => !format || formats.includes(format);
  if (name === "backend") return choice === "gpu" && !catalogue.hasGpu && "this server has none";
  if (name === "depth")
    return choice === 16 && !isAmong(DEEP_FORMATS, output) && "PNG or TIFF only";
  if (name === "metadata") return !isAmong(TAGGED_FORMATS, output) && "JPEG, PNG or WebP only.";
  if (name === "recompress" && choice === "changed") {
    if (!JPEG_FORMATS.includes(output.format)) return "JPEG only";
    const own = work.results.find((result) => result.output === output)?.steps ?? [];
    const moving = [...work.steps, ...own].find(({ filter }) => MOVING_OPS.includes(filter.op));
    return moving && `not with ${moving.filter.op}`;
  }
  if (name !== "frames" || choice !== "all") return false;
  if (work.output.frame !== undefined) return "one frame is chosen";
  const [formats, reason] = hasPages(state)
    ? [PAGED_FORMATS, "TIFF only"]
    : [ANIMATED_FORMATS, "PNG, WebP, GIF or TIFF only"];
  return !outputsOf(work).every((each) => isAmong(formats, each)) && reason;
}

/** @type {(state: State, output: Values) => Values} The keys that keep every frame or page. */
function keysForAll(state, output) {
  const { work } = state;
  const [isShared, paged] = [output === work.output, hasPages(state)];
  const wantsAll = work.output.frames !== "first" && work.output.frame === undefined;
  return {
    ...(isShared && (paged || sourceOf(state)?.animated) && { frames: "all" }),
    ...(paged && wantsAll && (!isShared || work.results.length === 0) && { format: "tiff" }),
  };
}

/**
 * Those of an output's values that are in use. A file stays whole unless the user says not.
 * @param {State} state
 * @param {Values} output The work's, or a result's.
 * @returns {Values}
 */
export function outputValues(state, output) {
  const { work } = state;
  const entries = Object.entries({ ...keysForAll(state, output), ...output });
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
