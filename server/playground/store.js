// Holds the one state. Every change goes through here, and is followed by a redraw of the page.

import { closeDraft, settle } from "./model/edits.js";

/**
 * @typedef {import("./model/state.js").State} State
 * @typedef {import("./model/state.js").Work} Work
 */

const MOST_UNDOS = 200;

/** @type {State} */
export let state;
let draw = () => {};

/** @type {{undo: Work[], redo: Work[]}} */
const kept = { undo: [], redo: [] };
/** @type {string | undefined} */
let lastGroup;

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

/**
 * Changes the work. An open polygon is closed first, since the change might move or lose it.
 * @param {() => void} change
 * @param {string} [group] Edits of one group in a row, as by typing or dragging, are undone as one.
 */
export function edit(change, group) {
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
export const canTravel = (way) => kept[way].length > 0;

/** @param {"undo" | "redo"} way */
export function travel(way) {
  const work = kept[way].pop();
  if (!work) return;
  kept[way === "undo" ? "redo" : "undo"].push(state.work);
  endGroup();
  show({ work, draft: [], notice: undefined, refusal: undefined });
}
