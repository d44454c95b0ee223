// Holds the one state. Every change goes through here, and is followed by a redraw of the page.

import { closeDraft, settle } from "./model/edits.js";
import { unseenChange } from "./model/frames.js";

/**
 * @typedef {import("./model/state.js").State} State
 * @typedef {import("./model/state.js").Step} Step
 * @typedef {import("./model/state.js").Work} Work
 * @typedef {State["draft"]} Draft
 */

const MOST_UNDOS = 200;

/** @type {State} */
export let state;
let draw = () => {};

/** @type {{undo: Work[], redo: Work[]}} */
const kept = { undo: [], redo: [] };
/** @type {string | undefined} */
let lastGroup;
/** @type {{step: Step, original: Step} | undefined} A step that tryOut() has changed. */
let trial;
/** @type {{from: Draft, to: Draft}[]} The open polygon's corners that Undo has taken back. */
let cornerUndos = [];

/**
 * @param {State} first
 * @param {() => void} drawPage
 */
export function openStore(first, drawPage) {
  [state, draw] = [first, drawPage];
  show({});
}

/** @type {(value: any) => boolean} Files and the frozen catalogue are shared between copies. */
const isCopied = (value) => !Object.isFrozen(value) && !(value instanceof File);

/** @type {(value: any) => any} */
function copyOf(value) {
  if (!isCopied(value)) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, copyOf(item)]));
}

/** @type {(one: any, other: any) => boolean} */
function equal(one, other) {
  if (!isCopied(one) || !isCopied(other)) return Object.is(one, other);
  return Object.keys({ ...one, ...other }).every((name) => equal(one[name], other[name]));
}

/**
 * Changes what is no part of the work, such as the zoom, and so is not undone.
 * @param {Partial<State>} changes
 */
export function show(changes) {
  Object.assign(state, changes);
  settle(state);
  draw();
}

/** The step stays the same object, since a drag or a search knows it by that. */
function endTrial() {
  if (!trial) return;
  for (const name of Object.keys(trial.step)) Reflect.deleteProperty(trial.step, name);
  Object.assign(trial.step, trial.original);
  trial = undefined;
  settle(state);
}

/**
 * Shows a change to one step, as in the middle of a drag, and leaves the history alone. The next
 * trial, edit or undo takes it back first.
 * @param {Step} step
 * @param {() => void} change
 */
export function tryOut(step, change) {
  endTrial();
  trial = { step, original: copyOf(step) };
  change();
  show({});
}

/** Takes back what tryOut() showed. */
export function withdraw() {
  endTrial();
  show({});
}

/**
 * Changes the work. An open polygon is closed first, since the change might move or lose it.
 * @param {() => void} change
 * @param {string} [group] Edits of one group in a row, as by typing or sliding, are undone as one.
 */
export function edit(change, group) {
  endTrial();
  const before = copyOf(state.work);
  state.notice = state.refusal = undefined;
  closeDraft(state);
  change();
  if (!equal(before, state.work)) {
    if (!group || group !== lastGroup) kept.undo = [...kept.undo, before].slice(-MOST_UNDOS);
    kept.redo = [];
    lastGroup = group;
  }
  show({});
}

/** Makes the next edit one of its own, whatever its group. */
export function endGroup() {
  lastGroup = undefined;
}

/** @param {"undo" | "redo"} way */
const travelsInDraft = (way) =>
  way === "undo" ? state.draft.length > 0 : cornerUndos.at(-1)?.to === state.draft;

/** @param {"undo" | "redo"} way */
export const canTravel = (way) =>
  travelsInDraft(way) || (state.draft.length === 0 && kept[way].length > 0);

/** @param {"undo" | "redo"} way */
function travelInDraft(way) {
  if (way === "redo") return show({ draft: cornerUndos.pop()?.from });
  if (!travelsInDraft("redo")) cornerUndos = [];
  const draft = state.draft.slice(0, -1);
  cornerUndos.push({ from: state.draft, to: draft });
  show({ draft });
}

/** @param {"undo" | "redo"} way While a polygon is open, it goes by that polygon's corners. */
export function travel(way) {
  if (!canTravel(way)) return;
  endTrial();
  if (travelsInDraft(way)) return travelInDraft(way);
  const work = kept[way].pop();
  kept[way === "undo" ? "redo" : "undo"].push(state.work);
  endGroup();
  // Otherwise one Undo too many would uncover something on another page, and seem to do nothing.
  const frame = (work && unseenChange(state, work)) ?? state.frame;
  show({ work, frame, draft: [], notice: undefined, refusal: undefined });
}
