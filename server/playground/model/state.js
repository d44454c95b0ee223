// The shape of the state, and the plainest questions about it.

import { defaultsOf, keyNamed } from "./catalogue.js";
import { plain } from "./numbers.js";

/**
 * @typedef {import("./catalogue.js").Catalogue} Catalogue
 * @typedef {import("./catalogue.js").Filter} Filter
 * @typedef {import("./catalogue.js").Values} Values
 *
 * @typedef {object} Step
 * @property {Filter} filter
 * @property {Values} values A picture is a File, or only a name if it came in a link.
 * @property {boolean} suggested Whether its lengths still follow the picture's size.
 * @property {string[]} edited The keys that the user has set, the latest last.
 * @property {import("./measure.js").Measure} [measure] What its regions are measured in.
 * @property {import("./measure.js").Measure} [maskMeasure] What its mask was chosen for.
 * @property {Record<string, Marks>} marksAside What it had on other images, by their fingerprints.
 * @property {import("./centres.js").Subject} [subject] What its centre stays on.
 * @property {Values} sharedAside Shared keys that its present filter does not take.
 * @property {Record<string, Pick<Step, "values" | "suggested" | "cellsAside">>} filtersAside What
 *   it had under each of its earlier filters.
 * @property {Values} cellsAside Weights that a smaller grid left out, by offset from the centre;
 *   and as `custom`, a whole grid that was given up for a name or a radius.
 *
 * @typedef {Pick<Step, "values" | "measure" | "maskMeasure">} Marks Regions, a mask, and their keys.
 *
 * @typedef {{name: string, steps: Step[], output: Values}} Result One of several.
 *
 * @typedef {object} Work What the user has made, and can undo.
 * @property {import("./upload.js").Upload} file
 * @property {boolean} [awaitsFile] A link was made with an image of the user's, which is not back
 *   yet. `file` is then the sample, but is not used.
 * @property {Step[]} steps
 * @property {Values} output
 * @property {Result[]} results Empty if there is only the one result.
 *
 * @typedef {object} Source What the server found in a file.
 * @property {File} file
 * @property {boolean} orient Whether it was asked to turn the picture upright.
 * @property {number} count Of its frames or pages. 1 if it cannot read them all.
 * @property {import("./frames.js").Run[]} runs Their sizes.
 * @property {boolean} animated
 *
 * @typedef {object} State
 * @property {Catalogue} catalogue
 * @property {Work} work
 * @property {Source} [source] The latest. It may be that of an earlier file: see sourceOf().
 * @property {boolean} needsKey
 * @property {string} key The API key, or empty.
 * @property {number} shown The index of the result on show.
 * @property {number} [frame] The frame or page that was stepped to. Without one, an animation plays.
 * @property {boolean} [oneFrame] Whether new regions are for that alone, once the user has said.
 * @property {string} [drawing] The path of the step whose regions are being drawn.
 * @property {string} [opener] The id of the Find faces that began that. Done goes back to it.
 * @property {string} tool The shape that a drag draws.
 * @property {{path: string, index: number, count: number}} [selected] The region that a drag can
 *   take hold of: its step, its index, and how many regions that step had then.
 * @property {number[][]} draft The corners of an unfinished polygon, as fractions of the picture.
 * @property {import("../viewer/camera.js").Camera} [camera] Absent while the picture is fitted.
 * @property {number} [divider] In percent of the stage's width, once the user has moved it.
 * @property {string} language
 * @property {string} [copied] The code that was last copied.
 * @property {number} reading How many chosen files are still being read.
 * @property {import("./faults.js").Fault} [refusal] Of a file or a link. It lasts to the next edit.
 * @property {string} [notice] A side effect of the last edit.
 *
 * @typedef {object} Place Where a step stands.
 * @property {Step} step
 * @property {string} path As in a spec, such as "outputs[1].steps[0]".
 * @property {Place[]} before The steps that make its input.
 */

/** @type {(filter: Filter) => Step} */
export const stepOf = (filter) => ({
  filter,
  values: structuredClone(filter.example),
  suggested: true,
  edited: [],
  marksAside: {},
  sharedAside: {},
  filtersAside: {},
  cellsAside: {},
});

/** @type {(catalogue: Catalogue, needsKey: boolean) => State} */
export const firstState = (catalogue, needsKey) => ({
  catalogue,
  work: { file: catalogue.sample, steps: [stepOf(catalogue.filters[0])], output: {}, results: [] },
  needsKey,
  key: "",
  shown: 0,
  tool: "rect",
  draft: [],
  language: "curl",
  reading: 0,
});

/**
 * The shared steps, and then those of one result.
 * @param {Work} work
 * @param {number} [result]
 */
export function chainOf({ steps, results }, result = -1) {
  /** @type {Place[]} */
  const chain = [];
  /** @type {(list: Step[], prefix: string) => void} */
  const add = (list, prefix) =>
    list.forEach((step, i) => chain.push({ step, path: `${prefix}[${i}]`, before: [...chain] }));
  add(steps, "steps");
  add(results[result]?.steps ?? [], `outputs[${result}].steps`);
  return chain;
}

/** @type {(work: Work) => Place[]} Every step, each after those that make its input. */
export const placesOf = (work) => [
  ...chainOf(work),
  ...work.results.flatMap((_, index) => chainOf(work, index).slice(work.steps.length)),
];

/** @type {(state: State) => Place | undefined} */
export const drawnPlace = ({ work, drawing }) =>
  placesOf(work).find(({ step, path }) => path === drawing && keyNamed(step.filter, "regions"));

/**
 * The steps whose result is on show. A region is measured in its own step's input, so later steps,
 * which might crop or resize, wait while it is drawn. So does the step itself until it has a
 * region, or it would hide the whole picture.
 * @param {State} state
 */
export function shownChain(state) {
  const place = drawnPlace(state);
  if (!place) return chainOf(state.work, state.shown);
  return place.step.values.regions ? [...place.before, place] : place.before;
}

/** @type {(step: Step) => boolean} Whether it acts on only some of the picture. */
export const marksParts = ({ values }) => Boolean(values.regions || values.mask || values.find);

/** @type {(state: State) => Source | undefined} Undefined until the server has read the file. */
export const sourceOf = ({ source, work }) =>
  !work.awaitsFile && source?.file === work.file && source.orient === (work.output.orient ?? true)
    ? source
    : undefined;

/** @type {(work: Work) => File[]} With the masks that may yet come back. */
export function filesIn(work) {
  const holders = placesOf(work).flatMap(({ step }) => [step, ...Object.values(step.marksAside)]);
  const values = holders.flatMap((holder) => Object.values(holder.values));
  return [work.file, ...values].filter((value) => value instanceof File);
}

/**
 * What applies where a step gives no value. A named kernel's keys are only ever looked up here, and
 * never copied into the step, so they go when the name does.
 * @type {(step: Step) => Values}
 */
export const fallbacksOf = ({ filter, values }) => ({
  ...defaultsOf(filter.keys),
  ...filter.kernels.get(values.kernel),
});

/** @type {(step: Step) => Values} Every value that applies, with a kernel as its rows. */
export function settingsOf(step) {
  const fallbacks = fallbacksOf(step);
  const settings = { ...fallbacks, ...plain(step.values) };
  return typeof settings.kernel === "string" ? { ...settings, kernel: fallbacks.kernel } : settings;
}
