// Regions and masks mark things in one picture. So they are put aside when another is chosen, and
// come back with their own.

import { keyNamed } from "./catalogue.js";
import { isOfFile } from "./measure.js";

/**
 * @typedef {import("./state.js").Step} Step
 * @typedef {import("./upload.js").Upload} Upload
 */

/** Each kind of mark, with the step's note of the picture that it was made for. */
const KINDS = /** @type {const} */ ([
  ["regions", "measure"],
  ["mask", "maskMeasure"],
]);

// These are dropped where they have nothing to act on, so they have to travel with the marks.
const DEPENDENT_KEYS = ["units", "invert", "isolate", "vary"];

/** @type {(step: Step, name: string) => Step["values"]} Where the key is kept at present. */
const holderOf = (step, name) => (keyNamed(step.filter, name) ? step.values : step.sharedAside);

/** @type {(step: Step, file: Upload) => boolean} Whether any was in use. */
export function putMarksAside(step, file) {
  /** @type {import("./state.js").Marks} */
  const marks = { values: {} };
  let wasInUse = false;
  for (const [name, note] of KINDS) {
    const [mark, measure] = [holderOf(step, name)[name], step[note]];
    if (!measure || !isOfFile(measure, file)) continue;
    wasInUse ||= name in step.values;
    delete step.values[name];
    delete step.sharedAside[name];
    if (!mark) continue;
    marks[note] = measure;
    for (const key of DEPENDENT_KEYS) marks.values[key] = holderOf(step, key)[key];
    marks.values[name] = mark;
    step.marksAside[file.fingerprint] = marks;
  }
  return wasInUse;
}

/** @type {(step: Step, file: Upload) => void} */
export function bringMarksBack(step, file) {
  const marks = step.marksAside[file.fingerprint];
  if (!marks) return;
  delete step.marksAside[file.fingerprint];
  for (const [name, value] of Object.entries(marks.values)) {
    if (value === undefined) delete holderOf(step, name)[name];
    else holderOf(step, name)[name] = value;
  }
  for (const [, note] of KINDS) step[note] = marks[note] ?? step[note];
}
