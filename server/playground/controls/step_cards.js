// A list of steps: a card for each, and the buttons that add, move and remove them.

import { button, capitalised, focusOn, h, icon } from "../dom.js";
import { filterNamed } from "../model/catalogue.js";
import { chooseFilter, setStepValue } from "../model/edits.js";
import { inputSize } from "../model/geometry.js";
import { plain } from "../model/numbers.js";
import { isRamp } from "../model/regions.js";
import { idleKeys, whyNotFound, whyNotInStep } from "../model/rules.js";
import { chainOf, drawnPlace, fallbacksOf, settingsOf, stepOf } from "../model/state.js";
import { offsetsAt, rangedFor } from "../model/suggestions.js";
import { edit, state } from "../store.js";
import { fieldGroup, menu } from "./field.js";
import { pictureField, simpleField } from "./fields.js";
import { elementField, kernelField } from "./kernel_field.js";
import { COVER_KEYS, coverFields } from "./regions_field.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("../model/catalogue.js").Filter} Filter
 * @typedef {import("../model/state.js").Place} Place
 * @typedef {import("../model/state.js").Step} Step
 * @typedef {import("./field.js").Owner} Owner
 * @typedef {import("./field.js").Slot} Slot
 * @typedef {{steps: Step[], path: string}} List
 */

const OVERLAY_HELP = "The picture to lay on.";
const TAKEN_FOR_HIDING = ["gaussian", "box", "disk", "median", "pixelate"];
const RARE_KEYS = ["absolute", "flip", "anchor", "size", "alpha", "soft"];

/** @type {(key: import("../model/catalogue.js").Schema) => boolean} */
const isLikely = (key) => !key["x-shared"] && !RARE_KEYS.includes(key.title);

/** @type {(step: Step, units: unknown, size: number[]) => void} The overlay keeps its size. */
function changeOverlayUnits(step, units, [across]) {
  const width = plain(step.values.width);
  const changed =
    units === "fraction" ? Number((width / across).toFixed(6)) : Math.round(width * across);
  if (Number.isFinite(changed)) setStepValue(step, "width", changed);
}

/** @type {(step: Step, name: string, size: number[]) => string | false} */
function slackSideHelp(step, name, [across, down]) {
  const { width, height, fit } = settingsOf(step);
  const [slack, tight] = width * down < height * across ? ["height", "width"] : ["width", "height"];
  const isSlack = name === slack && Math.abs(width * down - height * across) >= across;
  const help = `The ${tight} decides, as the picture keeps its shape. To use both, change Fit.`;
  return fit === "inside" && isSlack && help;
}

/** @type {(place: Place, size: number[] | undefined) => Owner} */
const ownerOf = ({ step, path }, size) => ({
  path,
  values: step.values,
  fallbacks: fallbacksOf(step),
  idle: { ...(!size && { units: "Needs the picture." }), ...idleKeys(step) },
  whyNot: (name, choice) =>
    whyNotInStep(step, name, choice) || whyNotFound(state.catalogue, name, choice),
  store(name, value) {
    if (name === "units" && size) changeOverlayUnits(step, value, size);
    if (name === "gravity" && step.filter.op === "overlay" && size) {
      Object.assign(step.values, offsetsAt(step.values, String(value), size));
    }
    setStepValue(step, name, value);
  },
});

/** @param {Filter} filter */
function ownKeys({ op, keys }) {
  // A kernel's width and height describe a flat list, which the page never sends.
  const leftOut = op === "convolve" ? ["width", "height"] : [];
  return keys.filter((key) => !(key["x-shared"] ? COVER_KEYS : leftOut).includes(key.title));
}

/** @type {(place: Place) => Child} */
function redactOffer({ step, path }) {
  const { values, filter } = step;
  // Redact takes none of these, which are the marks of an effect.
  const isEffect = values.vary || values.find === "person" || values.regions?.some(isRamp);
  if (!TAKEN_FOR_HIDING.includes(filter.name) || isEffect) return undefined;
  const change = () => {
    edit(() => chooseFilter(step, filterNamed(state.catalogue, "redact")));
    focusOn(`${path}.regions:draw`);
  };
  return h(
    "div",
    { class: "offer" },
    h("p", { class: "help" }, "Hiding something? This filter can often be undone."),
    button("Use Redact", { id: `${path}:redact` }, change),
  );
}

/** @type {(place: Place, number: number) => Child} */
function chooser({ step, path }, number) {
  const { catalogue } = state;
  const filters = [...new Set([filterNamed(catalogue, "redact"), ...catalogue.filters])];
  const options = filters.map(({ name, op }) => ({
    value: name,
    group: op === "redact" ? "To hide something" : "To change the picture",
    text: capitalised(name === op ? op : `${name} ${op}`),
  }));
  const properties = { id: `${path}:filter`, "aria-label": `Filter of step ${number}` };
  return menu(properties, options, step.filter.name, (i) =>
    edit(() => chooseFilter(step, filters[i])),
  );
}

/** @type {(change: () => void) => void} It ends any drawing, which names its step by position. */
const rearrange = (change) =>
  edit(() => {
    change();
    state.drawing = undefined;
  });

/** @type {(list: List, index: number, number: number) => Child[]} */
function cardButtons({ steps, path }, index, number) {
  /** @type {(symbol: string, way: string, to: number) => Child} */
  const mover = (symbol, way, to) => {
    const properties = { id: `${path}[${index}]:${way}`, ...icon(`Move step ${number} ${way}`) };
    return button(symbol, { ...properties, disabled: !steps[to] }, () => {
      rearrange(() => steps.splice(to, 0, ...steps.splice(index, 1)));
      focusOn(`${path}[${to}]:${way}`, `${path}[${to}]:filter`);
    });
  };
  const properties = { id: `${path}[${index}]:remove`, ...icon(`Remove step ${number}`) };
  const remove = button("✕", properties, () => {
    rearrange(() => steps.splice(index, 1));
    focusOn(`${path}[${index}]:filter`, `${path}:add`);
  });
  return [mover("↑", "up", index - 1), mover("↓", "down", index + 1), remove];
}

/** @type {(list: List, place: Place, index: number) => Child} */
function card(list, place, index) {
  const { step, path, before } = place;
  const number = before.length + 1;
  const size = inputSize(state, place);
  const owner = ownerOf(place, size);
  /** @param {Slot} slot */
  const makeField = (slot) => {
    const { key } = slot;
    if (key["x-kind"] === "kernel") return kernelField(slot, step);
    if (key["x-kind"] === "element") return elementField(slot, step);
    if (key["x-kind"] !== "picture") {
      if (!size) return simpleField(slot);
      const description = slackSideHelp(step, key.title, size) || key.description;
      return simpleField({ ...slot, key: { ...rangedFor(step, key, size), description } });
    }
    const described = { ...slot, key: { ...key, description: OVERLAY_HELP } };
    return pictureField(described, (file) => owner.store(key.title, file));
  };
  const drawn = drawnPlace(state);
  const paused = drawn && ![drawn, ...drawn.before].some((each) => each.path === path);
  const badge = h("span", { class: "number", "aria-hidden": "true" }, String(number));
  return h(
    "li",
    { class: paused ? "card paused" : "card", "data-path": path, "aria-label": `Step ${number}` },
    h("header", {}, badge, chooser(place, number), ...cardButtons(list, index, number)),
    h("p", { class: "help" }, step.filter.description),
    redactOffer(place),
    ...fieldGroup(owner, ownKeys(step.filter), isLikely, makeField),
    coverFields(owner, step, size),
  );
}

/**
 * @param {number} [result] The index of the result whose own steps these are. Without it, they are
 *   the shared ones.
 * @returns {Child[]}
 */
export function stepCards(result) {
  const { work, catalogue } = state;
  const isShared = result === undefined;
  const list = isShared
    ? { steps: work.steps, path: "steps" }
    : { steps: work.results[result].steps, path: `outputs[${result}].steps` };
  const places = chainOf(work, result).slice(isShared ? 0 : work.steps.length);
  const following = isShared ? work.results.map(({ steps }) => steps.length) : [list.steps.length];
  const isFull = work.steps.length + Math.max(0, ...following) >= catalogue.maxSteps;
  // What sets one result apart from the others is most often its size.
  const filter = catalogue.filters.find(({ op }) => isShared || op === "resize");
  const add = () => {
    rearrange(() => list.steps.push(stepOf(filter ?? catalogue.filters[0])));
    focusOn(`${list.path}[${list.steps.length - 1}]:filter`);
  };
  const cards = places.map((place, index) => card(list, place, index));
  return [
    h("ol", { class: "steps", "data-path": list.path, hidden: cards.length === 0 }, ...cards),
    button("+ Add a step", { id: `${list.path}:add`, class: "add", disabled: isFull }, add),
  ];
}
