// The toolbar that is up while regions are drawn.

import { button, byId, h, patch } from "../dom.js";
import { drawnPlace } from "../model/state.js";
import { show, state } from "../store.js";
import { canvasOf, selectedShape, toolFor, toolsFor } from "./canvas.js";
import { addCentred, closePolygon, finishDrawing, removeSelected } from "./region_editor.js";
import { scopeMenu } from "./stepper.js";

/** @type {Record<string, string>} */
const NAMES = { rect: "Box", ellipse: "Ellipse", polygon: "Polygon", ramp: "Ramp" };

/** @type {Record<string, string>} */
const HELP = {
  rect: "Drag to draw a box. Tap a region to change it.",
  ellipse: "Drag to draw an ellipse. Tap a region to change it.",
  polygon: "Tap each corner and then the first, or drag a loop.",
  ramp: "Drag from no effect to full effect. Tap a ramp to change it.",
  selected: "Drag the region to move it, or a handle to reshape it.",
  waiting: "There is no picture to draw on yet.",
};

/**
 * Every text takes up room, though only one is shown, or the picture would shift as they change.
 * @param {string} shown
 */
function help(shown) {
  const keys = h("span", { class: "key-hint" }, " Or use the arrows, with Shift to reshape.");
  const texts = Object.entries(HELP).map(([name, text]) =>
    h("span", { "aria-hidden": String(name !== shown) }, text, name === "selected" && keys),
  );
  return h("p", { id: "region-help" }, ...texts);
}

/** The focus goes back to the step, which is where a keyboard is. A pointer wants Download next. */
function finishAndOfferResult() {
  finishDrawing();
  if (document.activeElement?.matches(":focus-visible")) return;
  document.getElementById("download")?.scrollIntoView({ block: "nearest" });
}

export function drawRegionTools() {
  const step = drawnPlace(state)?.step;
  byId("region-tools").hidden = !step;
  const canvas = canvasOf();
  const selected = canvas && selectedShape(canvas);
  const tools = toolsFor(step).map((tool) =>
    button(NAMES[tool], { id: `tool:${tool}`, "aria-pressed": `${tool === toolFor(step)}` }, () => {
      closePolygon();
      show({ tool, selected: undefined });
    }),
  );
  /** @type {(id: string, label: string, works: unknown) => import("../dom.js").Properties} */
  const action = (id, label, works) => ({ id, "aria-label": label, "aria-disabled": `${!works}` });
  const removal = selected ? `Remove region ${selected.index + 1}` : "Remove the selected region";
  const remove = () => selected && removeSelected(canvas);
  patch(byId("region-tools"), [
    h("div", { class: "tools", role: "group", "aria-label": "Shape" }, ...tools),
    scopeMenu(),
    help(!canvas ? "waiting" : selected ? "selected" : toolFor(step)),
    button("Add", action("add-region", "Add a region", canvas), () => canvas && addCentred(canvas)),
    button("Remove", action("remove-region", removal, selected), remove),
    button("Done", { id: "finish-regions", class: "primary" }, finishAndOfferResult),
  ]);
}
