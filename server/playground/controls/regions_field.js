// Where a step acts: its regions as numbers, its mask, and the keys that go with them.

import { button, focusOn, h, icon } from "../dom.js";
import { findFacesButton } from "../find_faces.js";
import { defaultsOf, keyNamed } from "../model/catalogue.js";
import { setValue } from "../model/edits.js";
import { mistakeIn } from "../model/faults.js";
import * as frames from "../model/frames.js";
import { chooseMask } from "../model/measure.js";
import { readNumber } from "../model/numbers.js";
import * as regions from "../model/regions.js";
import { marksParts, placesOf } from "../model/state.js";
import { edit, show, state } from "../store.js";
import { closePolygon, finishDrawing } from "../viewer/region_editor.js";
import { field, slotOf } from "./field.js";
import { pictureField, simpleField } from "./fields.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("../model/catalogue.js").Schema} Schema
 * @typedef {import("../model/state.js").Step} Step
 * @typedef {import("./field.js").Owner} Owner
 */

const FIND_KEYS = ["find", "confidence", "min_face"];
export const COVER_KEYS = ["regions", "mask", "invert", "isolate", "units", "vary", "focus", ...FIND_KEYS];

const REGIONS_HELP = "Filters only the parts that you mark.";
const FRAMES_HELP = "Counted from 0 here, as in the code. Leave both empty for all.";
const MASK_HELP = "Filters only where this picture is white, or opaque if it is a cut-out.";

/** @type {(owner: Owner, step: Step, members: Schema[], index: number) => Child} */
function regionFields({ path: stepPath }, step, members, index) {
  const region = step.values.regions[index];
  const path = `${stepPath}.regions[${index}]`;
  /** @type {Owner["store"]} */
  const store = (name, value) => {
    const isSide = regions.SIDES.includes(name);
    setValue(region, name, value ?? (isSide ? readNumber("") : undefined));
    if (isSide || ["points", "frames", ...regions.ENDS].includes(name)) delete region.target;
  };
  const owner = { path, values: region, fallbacks: defaultsOf(members), store };
  const leftOut = regions.isRamp(region)
    ? [...regions.SIDES, "shape", "box", "points", "grow", "feather"]
    : [...(region.points ? [...regions.SIDES, "shape"] : ["points"]), "box", ...regions.ENDS];
  if (!region.frames && frames.frameCount(state) === 1) leftOut.push("frames");
  const keys = members.filter(({ title }) => !leftOut.includes(title));
  const scope = frames.frameCount(state) > 1 ? `, on ${frames.framesText(state, region)}` : "";
  const name = `Region ${index + 1}${scope}`;
  const remove = button(
    "✕",
    { id: `${path}:remove`, ...icon(`Remove region ${index + 1}`) },
    () => {
      edit(() => regions.removeRegion(step, index));
      focusOn(`${stepPath}.regions:draw`);
    },
  );
  return h(
    "div",
    { class: "region-fields", "data-path": path, role: "group", "aria-label": name },
    h("h3", {}, name, remove),
    ...keys.map((key) => {
      const own = key.title === "frames" ? { description: FRAMES_HELP } : { isRequired: true };
      return simpleField(slotOf(owner, { ...key, ...own }));
    }),
  );
}

/**
 * An animation may have hundreds of regions. Those of other frames are left out, unless one is
 * being edited or has to be mended.
 * @type {(region: regions.Region, path: string) => boolean}
 */
const isListed = (region, path) =>
  frames.appliesTo(region, frames.shownFrame(state)) ||
  frames.framesOf(region)[1] >= frames.frameCount(state) ||
  Boolean(mistakeIn(region, path) ?? document.activeElement?.id.startsWith(`${path}.`));

/** @type {(step: Step, path: string) => void} */
function toggleDrawing(step, path) {
  const lost = regions.regionsAreLost(state.work, step);
  if (state.drawing === path && !lost) return finishDrawing();
  closePolygon();
  if (lost) edit(() => regions.reattachRegions(step));
  show({ drawing: path });
  focusOn("add-region");
}

/** @type {(owner: Owner, step: Step, key: Schema, size: number[] | undefined) => Child} */
function unitsField(owner, step, key, size) {
  const converts =
    size && !regions.regionsAreLost(state.work, step) && regions.regionsArePlaced(step);
  /** @type {Owner["store"]} */
  const store = (_, units) => size && regions.changeUnits(step, String(units), size);
  const idle = {
    units: frames.hasSeveralSizes(state)
      ? "The pages differ in size."
      : !converts && "Needs the picture, and every region in its place.",
  };
  return simpleField(slotOf({ ...owner, store, idle }, key));
}

/**
 * Nothing, if the op takes no regions.
 * @param {Owner} owner
 * @param {Step} step
 * @param {number[] | undefined} size Of its input.
 * @returns {Child}
 */
export function coverFields(owner, step, size) {
  const [key, mask, invert, isolate, units, vary, focus] = COVER_KEYS.map((name) =>
    keyNamed(step.filter, name),
  );
  if (!key || !mask || !invert || !units) return undefined;
  const slot = slotOf(owner, { ...key, description: REGIONS_HELP });
  const properties = {
    id: `${slot.id}:draw`,
    "aria-pressed": String(state.drawing === owner.path),
    disabled: Boolean(slot.idle || state.work.awaitsFile),
  };
  const draw = button("Draw regions", properties, () => toggleDrawing(step, owner.path));
  const place = placesOf(state.work).find((each) => each.step === step);
  const find =
    keyNamed(step.filter, "find") && findFacesButton(`${slot.id}:find`, place, Boolean(slot.idle));
  const list = regions.regionsOf(step).map((region, i) => {
    return isListed(region, `${slot.id}[${i}]`) && regionFields(owner, step, key.members, i);
  });
  const others = list.filter((each) => !each).length;
  const elsewhere = `${others} more on other ${frames.frameWord(state)}s.`;
  const covers = marksParts(step);
  const finding = FIND_KEYS.slice(0, step.values.find === "faces" ? undefined : 1).flatMap(
    (name) => keyNamed(step.filter, name) ?? [],
  );
  const maskSlot = slotOf(owner, { ...mask, description: MASK_HELP });
  return h(
    "div",
    { class: "fields cover" },
    field(slot, find, draw),
    h("div", { class: "fields", hidden: list.length === 0 }, ...list),
    others > 0 && h("p", { id: `${slot.id}:others`, class: "help" }, elsewhere),
    list.length > 0 && unitsField(owner, step, units, size),
    ...finding.map((each) => simpleField(slotOf(owner, each))),
    pictureField(maskSlot, (file) => chooseMask(step, file)),
    Boolean(step.values.mask) && focus && simpleField(slotOf(owner, focus)),
    covers && vary && simpleField(slotOf(owner, vary)),
    covers && simpleField(slotOf(owner, invert)),
    covers && isolate && simpleField(slotOf(owner, isolate)),
  );
}
