// The work as text for the address: a spec for /process, with a file's name in place of each mask
// or overlay. Keys that start with _ are the page's own notes. The API key is no part of the work.

import { valuesFor } from "./catalogue.js";
import { isSound } from "./geometry.js";
import { isTyped, mapLeaves } from "./numbers.js";
import { isObject, membersOf, readValues, unquoted, word, writtenName } from "./reading.js";
import { stepOf } from "./state.js";
import { suggestionFor } from "./suggestions.js";

/**
 * @typedef {import("./catalogue.js").Catalogue} Catalogue
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./state.js").Step} Step
 * @typedef {import("./state.js").Work} Work
 */

/**
 * Each picture's key and name. One that has yet to be chosen again is only a name already.
 * @type {(filter: Step["filter"], values: Values) => string[][]}
 */
const picturesOf = ({ keys }, values) =>
  keys
    .filter((key) => key["x-kind"] === "picture" && values[key.title])
    .map(({ title }) => [title, writtenName(values[title].name ?? values[title])]);

/** @type {(step: Step) => Values} */
const writeStep = ({ filter, values, suggested, measure, maskMeasure }) => ({
  ...filter.selector,
  ...values,
  ...Object.fromEntries(picturesOf(filter, values)),
  regions: values.regions?.map((/** @type {Values} */ { target, ...keys }) => keys),
  _suggested: suggested || undefined,
  _measure: values.regions && measure,
  _mask: values.mask && maskMeasure,
});

/** @param {import("./state.js").State} state */
export function writeLink({ work, catalogue }) {
  const { steps, output, results } = work;
  const outputs = results.map((result) => ({
    name: result.name,
    steps: result.steps.map(writeStep),
    ...result.output,
  }));
  const spec = {
    steps: steps.map(writeStep),
    ...output,
    ...(outputs.length > 0 && { outputs }),
    _upload: work.awaitsFile || work.file !== catalogue.sample || undefined,
  };
  /** @param {unknown} leaf */
  const asText = (leaf) => (isTyped(leaf) ? leaf.typed : leaf);
  return encodeURIComponent(JSON.stringify(mapLeaves(spec, asText)));
}

/** @type {(json: any, name: string, most: number) => Values[]} */
function objectsIn(json = [], name, most) {
  const list = unquoted(json);
  const fits = Array.isArray(list) && list.length <= most && list.every(isObject);
  if (fits) return list.map(membersOf);
  throw new Error(`“${name}” must be a list of up to ${most} objects.`);
}

/** @type {(axes: any) => import("./geometry.js").Axis[]} */
function readAxes(axes) {
  if (!Array.isArray(axes) || axes.length !== 2 || !axes.every((axis) => axis && isSound(axis))) {
    throw new Error("a step's measure is damaged.");
  }
  return axes.map(({ from, scale, skew, offset, size }) => ({ from, scale, skew, offset, size }));
}

/** @type {(json: any) => Step["measure"]} */
function readMeasure({ name, fingerprint, orient, axes, bySize }) {
  const others = Object.entries(bySize ?? {}).map(([size, each]) => [size, readAxes(each)]);
  return {
    name: String(name),
    fingerprint: String(fingerprint),
    orient: orient !== false,
    axes: readAxes(axes),
    ...(others.length > 0 && { bySize: Object.fromEntries(others) }),
  };
}

/** @type {(catalogue: Catalogue, json: Values) => Step} */
function readStep({ filters }, { op, type, ...keys }) {
  const named = filters.filter(
    (each) => each.op === word(op) && (type === undefined || each.selector.type === word(type)),
  );
  /** @param {import("./catalogue.js").Filter} filter */
  const takesKeys = (filter) =>
    filter.keys.every(({ title, isRequired }) => !isRequired || title in keys);
  // With no type, a blur is the first kind that has what it needs, as on the server.
  const filter = named.find(takesKeys) ?? named[0];
  if (!filter) throw new Error(`this server has no step “${String(type ?? op).slice(0, 40)}”.`);
  const values = readValues(filter.keys, keys);
  // The page has no width or height for a kernel, so a named list that they cut becomes weights.
  const { kernel: rows, ...brought } = filter.kernels.get(values.kernel) ?? {};
  if (Array.isArray(rows) && (keys.width || keys.height)) {
    const cut = readValues(filter.keys, { ...keys, kernel: rows.flat() });
    Object.assign(values, { ...structuredClone(brought), ...cut });
  }
  const [measure, maskMeasure] = [keys._measure, keys._mask].map((each) =>
    each ? readMeasure(each) : undefined,
  );
  // A length that the link holds is never dropped for want of a suggestion.
  const lengths = Object.entries(suggestionFor({ filter, values }, [1, 1]));
  const wouldDrop = lengths.some(([name, length]) => length === undefined && name in values);
  const suggested = keys._suggested === true && !wouldDrop;
  return { ...stepOf(filter), values, suggested, measure, maskMeasure };
}

/** @param {string} text */
function parse(text) {
  try {
    const json = JSON.parse(decodeURIComponent(text).trim()); // And so any byte-order mark.
    if (isObject(json)) return json;
  } catch {
    // It gets the same words as JSON that is no object.
  }
  throw new Error("it is cut short or damaged.");
}

/**
 * @param {Catalogue} catalogue
 * @param {string} text
 * @returns {Omit<Work, "file">} It throws an Error, which says why, unless it can read all of it.
 */
export function readLink(catalogue, text) {
  const { maxSteps, maxResults, outputKeys, fileKeys, requestKeys } = catalogue;
  const { steps, outputs, ...keys } = membersOf(parse(text));
  if (keys.preset) throw new Error("this page cannot see a preset's steps. Write them out.");
  /** @param {unknown} list */
  const readSteps = (list) =>
    objectsIn(list, "steps", maxSteps).map((step) => readStep(catalogue, step));
  const output = readValues(outputKeys, keys);
  // On the page, each result has all its keys, and inherits none.
  const results = objectsIn(outputs, "outputs", maxResults).map(({ name, steps, ...own }) => ({
    name: String(name ?? ""),
    steps: readSteps(steps),
    output: { ...valuesFor(output, fileKeys), ...readValues(fileKeys, own) },
  }));
  const shared = results.length > 0 ? valuesFor(output, requestKeys) : output;
  return { steps: readSteps(steps), output: shared, results, awaitsFile: keys._upload === true };
}
