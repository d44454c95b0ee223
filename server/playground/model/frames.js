// Questions about the frames of an animation, or the pages of a scan. Both are counted from 0, as
// on the server, and from 1 wherever a person reads them.

import { listed, plain } from "./numbers.js";
import { regionsOf } from "./regions.js";
import { placesOf, sourceOf } from "./state.js";

/**
 * @typedef {import("./regions.js").Region} Region
 * @typedef {import("./state.js").State} State
 *
 * @typedef {object} Run Frames in a row that have one size. Only a scan can have several runs.
 * @property {number} first
 * @property {number} last
 * @property {number[]} size
 */

/** @type {(state: State) => number} 1 until the server has counted them, or if it cannot. */
export const frameCount = (state) => sourceOf(state)?.count ?? 1;

/** @type {(state: State) => boolean} */
export const hasPages = (state) => frameCount(state) > 1 && !sourceOf(state)?.animated;

/** @type {(state: State) => string} */
export const frameWord = (state) => (hasPages(state) ? "page" : "frame");

/** @type {(state: State) => number} The first that is saved. */
export const chosenFrame = ({ work }) => plain(work.output.frame) || 0;

/** @type {(state: State) => number} While an animation plays, its first. */
export const shownFrame = (state) => state.frame ?? chosenFrame(state);

/** @type {(state: State, frame: number) => number[] | undefined} Before any step. */
export function frameSize(state, frame) {
  const runs = sourceOf(state)?.runs;
  return (runs?.find(({ first, last }) => first <= frame && frame <= last) ?? runs?.[0])?.size;
}

/** @type {(state: State) => boolean} */
export const hasSeveralSizes = (state) => (sourceOf(state)?.runs.length ?? 1) > 1;

/** @type {(region: Region) => number[]} Its first and last. One that is mistyped has them all. */
export function framesOf(region) {
  const frames = plain(region.frames);
  return frames?.every(Number.isInteger) && frames[0] <= frames[1] ? frames : [0, Infinity];
}

/** @type {(region: Region, frame: number) => boolean} */
export function appliesTo(region, frame) {
  const [first, last] = framesOf(region);
  return first <= frame && frame <= last;
}

/**
 * A frame on which the regions differ from those of the present work, unless the one on show does.
 * @type {(state: State, work: State["work"]) => number | undefined}
 */
export function unseenChange(state, work) {
  const [old, now] = [state.work, work].map((each) => {
    const regions = placesOf(each).flatMap(({ step }) => regionsOf(step));
    return new Map(regions.map(({ target, ...keys }) => [JSON.stringify(keys), keys]));
  });
  const changed = [...old, ...now].filter(([text]) => old.has(text) !== now.has(text));
  if (changed.some(([, region]) => appliesTo(region, shownFrame(state)))) return undefined;
  return changed.map(([, region]) => framesOf(region)[0])[0];
}

/** @type {(sizes: number[][]) => Run[]} */
export function runsIn(sizes) {
  /** @type {Run[]} */
  const runs = [];
  sizes.forEach((size, frame) => {
    const run = runs.at(-1);
    if (run && String(run.size) === String(size)) run.last = frame;
    else runs.push({ first: frame, last: frame, size });
  });
  return runs;
}

/** @type {(state: State, region: Region) => Run[]} The parts of them that it applies to. */
export function runsOf(state, region) {
  const runs = sourceOf(state)?.runs ?? [];
  const [first, last] = framesOf(region);
  if (runs.length === 1) return [{ first, last, size: runs[0].size }];
  return runs
    .map((run) => ({ ...run, first: Math.max(first, run.first), last: Math.min(last, run.last) }))
    .filter((run) => run.first <= run.last);
}

/** @type {(state: State) => boolean} Frames have much in common, and pages have little. */
export const drawsOnOneFrame = (state) =>
  frameCount(state) > 1 && (state.oneFrame ?? hasPages(state));

/** @type {(state: State) => Region} What a region that is drawn now starts with. */
export const scopeOf = (state) =>
  drawsOnOneFrame(state) ? { frames: [shownFrame(state), shownFrame(state)] } : {};

/** @type {(state: State, region: Region) => string} Such as "page 3" or "all frames". */
export function framesText(state, region) {
  const [word, [first, last]] = [frameWord(state), framesOf(region)];
  if (last === Infinity) return `all ${word}s`;
  return first === last ? `${word} ${first + 1}` : `${word}s ${first + 1} to ${last + 1}`;
}

/** @type {(state: State, frames: number[]) => string} Such as "pages 2 and 5". */
export const namedFrames = (state, frames) =>
  `${frameWord(state)}${frames.length > 1 ? "s" : ""} ${listed(frames.map((frame) => frame + 1))}`;
