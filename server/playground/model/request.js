// Turns the state into the plainest request that does it.

import { defaultsOf, filterNamed, valuesFor } from "./catalogue.js";
import { chosenFrame, frameCount, hasPages, shownFrame } from "./frames.js";
import { mapLeaves, plain } from "./numbers.js";
import { outputSettings, outputValues, stepValues } from "./rules.js";
import { chainOf, drawnPlace, fallbacksOf, shownChain, stepOf } from "./state.js";

/**
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").Place} Place
 * @typedef {import("./state.js").State} State
 * @typedef {import("./state.js").Step} Step
 *
 * @typedef {object} Request A copy, which later edits leave alone.
 * @property {string} route Without its slash, so that it is relative to the page.
 * @property {[string, File][]} parts The image, and then any masks and overlays.
 * @property {Values} spec
 * @property {string[]} stepPaths Where the page has each of the spec's own steps.
 * @property {string[]} outputNames The names of the output keys.
 */

/** @type {(values: Values, defaults: Values) => Values} This keeps the copied code short. */
const withoutDefaults = (values, defaults) =>
  Object.fromEntries(Object.entries(plain(values)).filter(([name, v]) => v !== defaults[name]));

/** @type {(step: Step) => Values} A picture is still a File. */
function specOf(step) {
  const spec = { ...step.filter.selector, ...withoutDefaults(stepValues(step), fallbacksOf(step)) };
  const members = step.filter.keys.find((key) => key.members)?.members;
  const defaults = defaultsOf(members ?? []);
  /** @param {Values} region */
  const regionSpec = (region) => withoutDefaults(valuesFor(region, members), defaults);
  return spec.regions ? { ...spec, regions: spec.regions.map(regionSpec) } : spec;
}

/**
 * @param {State} state
 * @param {Place[]} chain
 * @param {Values} others The spec's keys besides its steps.
 * @returns {Request}
 */
function requestOf({ work, catalogue }, chain, others) {
  /** @type {[string, File][]} */
  const parts = [["image", work.file]];
  /** @param {unknown} leaf */
  const named = (leaf) => {
    if (!(leaf instanceof File)) return leaf;
    const sent = parts.slice(1).find(([, file]) => file.name === leaf.name);
    return sent?.[0] ?? parts[parts.push([`picture${parts.length}`, leaf]) - 1][0];
  };
  const steps = mapLeaves(
    chain.map(({ step }) => specOf(step)),
    named,
  );
  const rest = mapLeaves(others, named);
  const { op, ...keys } = steps[0] ?? {};
  const hasRoute = steps.length === 1 && !rest.outputs && catalogue.opsWithRoutes.includes(op);
  return {
    route: hasRoute ? op : "process",
    parts,
    spec: hasRoute ? { ...keys, ...rest } : { steps, ...rest },
    stepPaths: chain.map(({ path }) => path),
    outputNames: catalogue.outputKeys.map(({ title }) => title),
  };
}

// The server's default for each of these depends on the format, so a given one is always sent.
const ALWAYS_SENT = { lossless: undefined, frames: undefined };

/** @type {(state: State, output: Values) => Values} */
const outputSpec = (state, output) =>
  withoutDefaults(outputValues(state, output), {
    ...defaultsOf(state.catalogue.outputKeys),
    ...ALWAYS_SENT,
  });

/** @type {(state: State) => Values} The same for Before and After, or regions would be turned. */
function orientKey(state) {
  const { orient } = outputSettings(state);
  return !orient || state.work.file.needsOrient ? { orient } : {};
}

/** @type {(state: State) => Request} All of the work: what is saved, and what the code does. */
export function wholeRequest(state) {
  const { work } = state;
  const outputs = work.results.map(({ name, steps, output }) => ({
    name,
    ...(steps.length > 0 && { steps: steps.map(specOf) }),
    ...outputSpec(state, output),
  }));
  const others = {
    ...outputSpec(state, work.output),
    ...orientKey(state),
    ...(outputs.length > 0 && { outputs }),
  };
  return requestOf(state, chainOf(work), others);
}

/** @type {(state: State) => boolean} Only frames that are saved can be looked at. */
export const canStep = (state) => frameCount(state) > 1 && outputSettings(state).frames === "all";

/** @type {(state: State) => boolean} It stands still while regions are drawn on it. */
export const canPlay = (state) => canStep(state) && !hasPages(state) && !state.drawing;

/** @type {(state: State) => boolean} */
export const isPlaying = (state) => canPlay(state) && state.frame === undefined;

/**
 * The output keys that decide which pixels are on show.
 * @type {(state: State) => Values}
 */
function readingKeys(state) {
  const frame = shownFrame(state);
  const frames = isPlaying(state) ? { frames: "all" } : frame !== 0 && { frame };
  return { ...orientKey(state), ...frames };
}

/** @type {(state: State) => boolean} Whether some of the work waits while regions are drawn. */
export const isPartial = (state) =>
  Boolean(drawnPlace(state)) &&
  (state.work.results.length > 0 || shownChain(state).length < state.work.steps.length);

/** @type {(state: State) => boolean} Whether After is all of the file that is saved. */
export const showsWhole = (state) => !isPartial(state) && (!canStep(state) || isPlaying(state));

/** @type {(state: State) => Request} For After. */
export const previewRequest = (state) =>
  showsWhole(state) ? wholeRequest(state) : requestOf(state, shownChain(state), readingKeys(state));

/** @type {(state: State) => Request} For Before. */
export const beforeRequest = (state) => requestOf(state, [], readingKeys(state));

/** @type {(state: State) => Request} For a first look at a file. */
export const sourceRequest = (state) => requestOf(state, [], orientKey(state));

/** @type {(request: Request) => Request} For a record in which each frame is one box. */
export function countRequest(source) {
  const everything = { op: "fill", units: "fraction", regions: [{ box: [0, 0, 1, 1] }] };
  const spec = { ...source.spec, steps: [everything], frames: "all", format: "json" };
  return { ...source, spec };
}

/**
 * For a record of the faces in a step's input, or else in the source.
 * @type {(state: State, place?: Place) => Request}
 */
export function searchRequest(state, place) {
  const { confidence, min_face } = place?.step.values ?? {};
  const values = { find: "faces", confidence, min_face };
  const step = { ...stepOf(filterNamed(state.catalogue, "redact")), values };
  const chain = [...(place?.before ?? []), { path: "", before: [], ...place, step }];
  const frames = frameCount(state) > 1 ? { frames: "all" } : { frame: chosenFrame(state) };
  return requestOf(state, chain, { ...orientKey(state), ...frames, format: "json" });
}

/** @type {(file: File) => Request} For a PNG of a result. */
export const conversion = (file) => ({
  route: "process",
  parts: [["image", new File([file], "result")]],
  spec: { steps: [] },
  stepPaths: [],
  outputNames: [],
});

/** @type {(one?: Request, other?: Request) => boolean} False if either is absent. */
export function sameRequest(one, other) {
  if (!one || !other || one.route !== other.route) return false;
  if (JSON.stringify(one.spec) !== JSON.stringify(other.spec)) return false;
  return one.parts.every(([, file], index) => file === other.parts[index]?.[1]);
}

/**
 * The page's path for the `field` of an error.
 * @param {Request} request
 * @param {string} field
 */
export function pathOfField({ route, parts, stepPaths, outputNames }, field) {
  if (outputNames.includes(field)) return `output.${field}`;
  if (parts.some(([name]) => name === field)) return field;
  if (route !== "process") return `${stepPaths[0]}.${field}`;
  return field.replace(/^steps\[(\d+)\]/, (path, index) => stepPaths[index] ?? path);
}

/**
 * A name to save the result under, which is never the source's. Several results get a folder's.
 * @param {Request} request
 * @param {string} [mediaType] The reply's. Only that tells what the formats same and auto became.
 */
export function resultName({ parts, spec }, mediaType) {
  const stem = `${parts[0][1].name.replace(/\.[^.]*$/, "")}-blurd`;
  const format = String(spec.format ?? "png").replace(/.*hash$/, "txt");
  const extension = ["same", "auto"].includes(format) ? mediaType?.split(/[/-]/).pop() : format;
  return extension && !spec.outputs ? `${stem}.${extension}` : stem;
}
