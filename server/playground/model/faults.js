// Finds what stops a request from being made, and which field a refusal is really about.

import { keyNamed } from "./catalogue.js";
import { isOutside, removeOutside, runsMissed } from "./following.js";
import { chosenFrame, frameCount, framesText, namedFrames } from "./frames.js";
import { axesAfter, inputSize } from "./geometry.js";
import { isOfFile, maskFits } from "./measure.js";
import { isTyped, listed } from "./numbers.js";
import { kernelSides } from "./reading.js";
import { regionsAreLost, regionsOf } from "./regions.js";
import { isPartial, previewRequest, wholeRequest } from "./request.js";
import { cropsToFaces, stepValues } from "./rules.js";
import { placesOf, settingsOf, shownChain } from "./state.js";

/**
 * @typedef {import("./state.js").Place} Place
 * @typedef {import("./state.js").State} State
 *
 * @typedef {object} Fault
 * @property {string} message
 * @property {string} path Of the field at fault, such as "steps[1].sigma"; or empty.
 * @property {boolean} [canRetry]
 * @property {{label: string, change: () => void}} [remedy] An edit that would mend it.
 */

/** @type {(state: State) => Fault | undefined} */
export function keyFault({ needsKey, key }) {
  if (needsKey && !key) return { message: "This server needs an API key.", path: "key" };
  if (/[^!-~]/.test(key)) return { message: "A key is ASCII, with no spaces.", path: "key" };
  return undefined;
}

/** @type {(value: any, path: string) => Fault | undefined} The first, at any depth. */
export function mistakeIn(value, path) {
  if (isTyped(value)) return value.mistake ? { message: value.mistake, path } : undefined;
  if (typeof value !== "object") return undefined;
  /** @param {string} name */
  const pathOf = (name) => (Array.isArray(value) ? `${path}[${name}]` : `${path}.${name}`);
  return Object.entries(value)
    .map(([name, item]) => mistakeIn(item, pathOf(name)))
    .find(Boolean);
}

/** @type {(state: State) => Fault | undefined} */
function imageFault({ work }) {
  if (!work.awaitsFile) return undefined;
  const [name] = placesOf(work).flatMap(({ step }) => (step.measure ?? step.maskMeasure)?.name ?? []);
  const image = name ? `“${name}”` : "your image";
  return { message: `A link holds no files. Choose ${image} again, or Sample.`, path: "image" };
}

/** @type {(state: State, place: Place) => Fault | undefined} */
function maskFault(state, { step, path, before }) {
  const [measure, axes] = [step.maskMeasure, axesAfter(state, before, chosenFrame(state))];
  if (!step.values.mask || !measure || !axes || maskFits(measure, state.work, axes)) return;
  const cause = isOfFile(measure, state.work.file)
    ? "The picture under this mask has since been cropped, turned or moved. Undo that or do it after this step"
    : `This mask was chosen for another image, called “${measure.name}”. Choose that image`;
  return { message: `${cause}, or choose a mask that fits.`, path: `${path}.mask` };
}

/** @type {(place: Place) => Fault | undefined} */
function cropFault({ step, path, before }) {
  const key = ["regions", "mask"].find((name) => step.values[name]);
  if (!key || !before.some(cropsToFaces)) return;
  const message = "This page cannot follow a crop around faces. Move this step before that resize.";
  return { message, path: `${path}.${key}` };
}

/** @type {(state: State, place: Place) => Fault | undefined} */
export function stepFault(state, place) {
  const [{ work }, { step, path }] = [state, place];
  if (step.measure && regionsAreLost(work, step)) {
    const cause = isOfFile(step.measure, work.file)
      ? "The picture under these regions may have turned. Press"
      : `These regions were drawn on another image, called “${step.measure.name}”. Choose it, or press`;
    return { message: `${cause} Draw regions to check them.`, path: `${path}.regions` };
  }
  for (const { title, isRequired } of step.filter.keys.filter((k) => k["x-kind"] === "picture")) {
    const value = step.values[title];
    if (value instanceof File || (value === undefined && !isRequired)) continue;
    const message = value ? `A link holds no files. Choose “${value}” again.` : "Choose a picture.";
    return { message, path: `${path}.${title}` };
  }
  return cropFault(place) ?? maskFault(state, place) ?? mistakeIn(stepValues(step), path);
}

/**
 * A server that is sent too much hangs up, which the browser reports as if it could not be reached.
 * @type {(state: State) => Fault | undefined}
 */
function sizeFault(state) {
  const { maxBody } = state.catalogue;
  const bytes = wholeRequest(state).parts.reduce((sum, [, file]) => sum + file.size, 0);
  const message = `The pictures together are over this server's limit of ${maxBody} bytes.`;
  return bytes > maxBody ? { message, path: "image" } : undefined;
}

/**
 * Why no request can be made of the work.
 * @param {State} state
 * @param {"whole" | "preview"} part
 * @returns {Fault | undefined}
 */
export function workFault(state, part) {
  const { work } = state;
  const isWhole = part === "whole" || !isPartial(state);
  const places = isWhole ? placesOf(work) : shownChain(state);
  const fault =
    imageFault(state) ??
    places.map((place) => stepFault(state, place)).find(Boolean) ??
    sizeFault(state);
  if (fault || !isWhole) return fault;
  const outputs = work.results.map(({ output }) => output);
  return mistakeIn(work.output, "output") ?? mistakeIn(outputs, "outputs");
}

/**
 * The part of a step that a refusal of its key `name` is about.
 * @type {(state: State, place: Place, name: string, message: string) => string}
 */
function culprit(state, place, name, message) {
  const { step } = place;
  const settings = settingsOf(step);
  const axis = ["width", "height"].indexOf(name);
  if (step.filter.op === "crop" && axis >= 0) {
    // The server blames the length of a crop that overhangs. If that length would fit by itself,
    // the fault is with whichever of the two was changed last.
    const start = ["x", "y"][axis];
    const room = inputSize(state, place)?.[axis] ?? 0;
    const overhangs = settings[name] <= room && settings[start] + settings[name] > room;
    return overhangs && step.edited.indexOf(start) >= step.edited.indexOf(name) ? start : name;
  }
  const cell = /row (\d+), column (\d+)/.exec(message);
  if (name === "kernel" && cell) return `kernel[${Number(cell[1]) - 1}][${Number(cell[2]) - 1}]`;

  const key = keyNamed(step.filter, name);
  if (!key?.["x-kind"].endsWith("pair") || !Array.isArray(settings[name])) return name;
  const sides = name === "anchor" && settings.kernel && kernelSides(settings.kernel);
  const half = settings[name].findIndex(
    (/** @type {number} */ value, /** @type {number} */ index) =>
      value < (key.minimum ?? 0) ||
      value > (sides ? sides[index] - 1 : key.maximum) ||
      (key["x-kind"].startsWith("integer") && !Number.isInteger(value)),
  );
  return half < 0 ? name : `${name}[${half}]`;
}

/**
 * The server refuses only the first region that misses the picture, and does not number it.
 * @type {(state: State, place: Place, index: number, refusal: Fault) => Fault}
 */
function regionFault(state, { step, before }, index, refusal) {
  const all = regionsOf(step);
  const missed = runsMissed(state, step, all[index]);
  if (missed.length === 0) {
    const where = frameCount(state) > 1 ? `, on ${framesText(state, all[index])}` : "";
    return { ...refusal, message: `Region ${index + 1}${where}: ${refusal.message}` };
  }
  const change = () => removeOutside(state, step);
  if (!isOutside(state, step, all[index])) {
    const pages = missed.flatMap(({ first, last }) =>
      Array.from({ length: last - first + 1 }, (_, i) => first + i),
    );
    const message = `Region ${index + 1} is outside ${namedFrames(state, pages)}.`;
    return { ...refusal, message, remedy: { label: "Remove there", change } };
  }
  const numbers = all.flatMap((region, i) => (isOutside(state, step, region) ? [i + 1] : []));
  const [regions, are] = numbers.length > 1 ? ["Regions", "are"] : ["Region", "is"];
  const where = before.length > 0 ? "cropped out of" : "outside";
  return {
    ...refusal,
    message: `${regions} ${listed(numbers)} ${are} ${where} the picture.`,
    remedy: { label: "Remove", change },
  };
}

/** @type {(state: State, refusal: Fault) => Fault} The server's refusal, more exactly placed. */
export function blame(state, { message, path, canRetry }) {
  // The server takes a file of text for a key, and so refuses the name of its part.
  const text = new Map(previewRequest(state).parts.slice(1)).get(path);
  for (const place of text ? placesOf(state.work) : []) {
    const key = place.step.filter.keys.find(({ title }) => place.step.values[title] === text);
    if (key)
      return { message: `“${text?.name}” is not a picture.`, path: `${place.path}.${key.title}` };
  }
  const place = placesOf(state.work).find((each) => path.startsWith(`${each.path}.`));
  if (!place) return { message, path, canRetry };
  const name = path.slice(place.path.length + 1);
  // The server's own words for this are about JSON.
  if (name === "regions" && !place.step.values.regions)
    return { message: "Mark what to hide: press Draw regions or Find faces.", path };
  const index = Number(/^regions\[(\d+)\]/.exec(name)?.[1]);
  if (regionsOf(place.step)[index])
    return regionFault(state, place, index, { message, path, canRetry });
  return { message, path: `${place.path}.${culprit(state, place, name, message)}`, canRetry };
}
