// A ring on the picture for each step's centre, which is dragged or moved by the arrows.

import { byId, focusInPlace, h, patch } from "../dom.js";
import { centreAt, centreInSource } from "../model/centres.js";
import { setStepValue } from "../model/edits.js";
import { axesAfter, fromSource, toSource } from "../model/geometry.js";
import { cropsToFaces } from "../model/rules.js";
import { shownChain } from "../model/state.js";
import { edit, state, tryOut, withdraw } from "../store.js";
import { layoutOf, nudgeOf, toPicture, toStage } from "./camera.js";
import { ARROWS, FINGER_REACH } from "./gestures.js";

/**
 * @typedef {import("../model/state.js").Step} Step
 *
 * @typedef {object} Ring
 * @property {string} id
 * @property {Step} step
 * @property {number} number The step's.
 * @property {number[]} at On the stage.
 * @property {(point: number[]) => () => void} moveTo The change that puts it at such a point.
 */

/** @returns {Ring[]} None while regions are drawn, as they would be in the way. */
function rings() {
  const [layout, chain] = [layoutOf(), shownChain(state)];
  if (!layout || state.drawing) return [];
  return chain.flatMap(({ step, path, before }, index) => {
    const axes = axesAfter(state, before);
    const centre = axes && centreInSource(step, axes);
    if (!centre || chain.slice(index).some(cropsToFaces)) return [];
    // The picture on show has been through the later steps too, so both ways lead by the source.
    const at = toStage(fromSource(centre, layout.axes), layout);
    /** @type {Ring["moveTo"]} */
    const moveTo = (point) => () =>
      setStepValue(step, "center", centreAt(toSource(toPicture(point, layout), layout.axes), axes));
    return { id: `${path}.center:ring`, step, number: index + 1, at, moveTo };
  });
}

/** @type {(event: Event) => Ring | undefined} */
function ringOf({ target }) {
  const id = target instanceof Element && target.closest(".ring")?.id;
  return rings().find((ring) => ring.id === id);
}

/** @type {(event: PointerEvent, start: number[]) => import("./gestures.js").Gesture | undefined} */
export function beginCentreDrag(event, start) {
  const held = ringOf(event);
  if (!held) return undefined;
  /** @type {(() => void) | undefined} */
  let change;
  return {
    move(point) {
      // The zoom may change under a drag.
      const ring = rings().find(({ step }) => step === held.step);
      change = ring?.moveTo(point.map((at, axis) => at + held.at[axis] - start[axis]));
      if (change) tryOut(held.step, change);
    },
    end() {
      if (change) edit(change);
      focusInPlace(held.id);
    },
    cancel: withdraw,
  };
}

/** @param {KeyboardEvent} event */
function pressOnRing(event) {
  const [ring, way, layout] = [ringOf(event), ARROWS[event.key], layoutOf()];
  if (!ring || !way || !layout) return;
  event.preventDefault();
  const by = nudgeOf(way, layout);
  edit(ring.moveTo(ring.at.map((at, axis) => at + by[axis] * layout.scale)), ring.id);
}

export function drawCentreRings() {
  const all = rings();
  const marks = all.map(({ id, number, at }) => {
    const properties = {
      id,
      class: "ring",
      tabindex: 0,
      role: "application",
      "aria-label": `The centre of step ${number}. The arrows move it.`,
      transform: `translate(${at})`,
      onkeydown: pressOnRing,
    };
    return h(
      "g",
      properties,
      h("circle", { r: FINGER_REACH, class: "reach" }),
      h("circle", { r: 13 }),
      h("path", { d: "M-19 0h12M7 0h12M0-19v12M0 7v12" }),
      h("text", { x: 24, y: 4 }, all.length > 1 ? `Step ${number}` : "Center"),
    );
  });
  patch(byId("rings"), marks);
}
