// Steps through the frames of an animation or the pages of a scan. That changes what is on show,
// and never the work.

import { byId, capitalised, h, icon, patch } from "../dom.js";
import { drawsOnOneFrame, frameCount, frameWord, shownFrame } from "../model/frames.js";
import { canPlay, canStep, isPlaying } from "../model/request.js";
import { show, state } from "../store.js";
import { closePolygon } from "./region_editor.js";

/** @typedef {import("../dom.js").Child} Child */

const MOST_LISTED = 200; // A longer menu has those near the present one, and a sample of the rest.

/** @type {Record<string, number | undefined>} */
const STEP_KEYS = { PageUp: -1, PageDown: 1 };

/** @param {number | undefined} frame Undefined plays an animation. */
function showFrame(frame) {
  closePolygon();
  show({ frame });
}

/** @param {number} way 1 or -1. It goes round at the ends. */
function step(way) {
  const count = frameCount(state);
  const from = isPlaying(state) && way > 0 ? -1 : shownFrame(state);
  showFrame((from + way + count) % count);
}

function frameMenu() {
  const [count, shown, word] = [frameCount(state), shownFrame(state), frameWord(state)];
  const stride = Math.ceil(count / MOST_LISTED);
  const options = Array.from({ length: count }, (_, frame) => frame)
    .filter((frame) => frame % stride === 0 || Math.abs(frame - shown) < MOST_LISTED / 4)
    .map((frame) => h("option", { value: String(frame) }, `${frame + 1} of ${count}`));
  const plays = isPlaying(state);
  const value = plays ? "" : String(shown);
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) => showFrame(target.value ? Number(target.value) : undefined);
  return h(
    "select",
    { id: "frame-shown", "aria-label": capitalised(word), value, onchange },
    canPlay(state) && h("option", { value: "" }, plays ? "Playing" : "Play"),
    ...options,
  );
}

export function drawStepper() {
  const hasSeveral = canStep(state);
  /** @type {(text: string, name: string, keys: string, way: number) => Child} */
  const stepButton = (text, name, keys, way) => {
    const label = icon(`${capitalised(name)} ${frameWord(state)} (${keys})`);
    const onclick = () => step(way);
    return h("button", { id: `frame-${name}`, type: "button", ...label, onclick }, text);
  };
  byId("stepper").hidden = !hasSeveral;
  patch(byId("stepper"), [
    hasSeveral && stepButton("‹", "previous", "Page Up", -1),
    hasSeveral && frameMenu(),
    hasSeveral && stepButton("›", "next", "Page Down", 1),
  ]);
}

/** For the drawing tools: whether the next region is for every frame, or for the one on show. */
export function scopeMenu() {
  if (frameCount(state) === 1) return undefined;
  const word = frameWord(state);
  const properties = {
    id: "region-scope",
    "aria-label": "New regions apply to",
    title: "What new regions apply to",
    value: drawsOnOneFrame(state) ? "one" : "all",
    onchange: (/** @type {any} */ event) => show({ oneFrame: event.target.value === "one" }),
  };
  return h(
    "select",
    properties,
    h("option", { value: "all" }, `All ${word}s`),
    h("option", { value: "one" }, `This ${word}`),
  );
}

export function watchStepperKeys() {
  document.addEventListener("keydown", (event) => {
    const way = STEP_KEYS[event.key];
    const { target, ctrlKey, metaKey, altKey } = event;
    const isTyping = target instanceof Element && target.matches("select, input");
    if (!way || isTyping || ctrlKey || metaKey || altKey || !canStep(state)) return;
    event.preventDefault();
    step(way);
  });
}
