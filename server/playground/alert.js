// Shows an error twice: beside the field at fault, and in a bar that never scrolls out of view.
// The bar can be dismissed, and stays away for as long as that same error lasts.

import { button, byId, capitalised, h, icon, patch } from "./dom.js";
import { edit, state } from "./store.js";
import { finishDrawing } from "./viewer/region_editor.js";

/** @typedef {import("./model/faults.js").Fault} Fault */

/** @type {{identity: unknown, isDismissed?: boolean}} The error of the last redraw. */
let last = { identity: undefined };

/**
 * Most faults are worked out afresh at each redraw. A refusal is made once for each attempt, and
 * so is news even if it reads the same. There is no state yet if the page could not be loaded.
 * @type {(fault: Fault) => unknown}
 */
const identityOf = (fault) => (fault === state?.refusal ? fault : `${fault.path} ${fault.message}`);

/**
 * The field of this path, or else the nearest that holds it.
 * @param {string} path
 * @returns {Element | null}
 */
function fieldAt(path) {
  const found = document.querySelector(`[data-path="${CSS.escape(path)}"]`);
  const parent = path.replace(/(\.[^.[]*|\[\d+\])$/, "");
  return found ?? (parent === path ? null : fieldAt(parent));
}

/** To be called before the fields are redrawn, since markField() goes behind patch()'s back. */
export function unmarkField() {
  document.getElementById("error")?.remove();
  document.querySelectorAll("[aria-invalid]").forEach((input) => {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-errormessage");
  });
}

/**
 * @param {Element} place
 * @param {Fault} fault
 */
function markField(place, { message, path }) {
  const error = { id: "error", className: "error", textContent: message };
  place.append(Object.assign(document.createElement("p"), error));
  place.closest("details")?.setAttribute("open", "");
  if (!place.matches(".field")) return;
  // One cell of a grid, or one half of a pair, may be at fault by itself.
  const entry = place.querySelector(`[data-entry="${CSS.escape(path)}"]`);
  const inputs = entry ? [entry] : place.querySelectorAll(":scope > .value, .axis > .value");
  inputs.forEach((input) => {
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-errormessage", error.id);
  });
}

/** @param {Element} place */
function goTo(place) {
  // On a phone held sideways, the drawing hides the fields.
  if (getComputedStyle(place).visibility === "hidden") finishDrawing();
  const control = place.querySelector("[aria-invalid]") ?? place.querySelector("button:enabled");
  if (control instanceof HTMLElement) control.focus();
  document.getElementById("error")?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Fault | undefined} fault
 * @param {() => void} retry
 */
export function drawAlert(fault, retry) {
  const place = fault?.path ? fieldAt(fault.path) : null;
  if (fault && place) markField(place, fault);
  const remedy = fault?.remedy;
  const step = place?.closest(".card")?.getAttribute("aria-label");
  const identity = fault && identityOf(fault);
  if (identity !== last.identity) {
    last = { identity };
    // On a page that is scrolled a little, the bar would lie on the buttons that mend this.
    if (place === byId("source")) scrollTo(0, 0);
  }
  const dismiss = () => {
    byId("alert").hidden = last.isDismissed = true;
  };
  byId("alert").hidden = !fault || Boolean(last.isDismissed);
  patch(byId("alert"), [
    h("p", { role: "alert" }, step ? `${step}: ` : "", fault && capitalised(fault.message)),
    // A phone has room for only one of these two.
    place && !remedy ? button("Show", { id: "show-error" }, () => goTo(place)) : undefined,
    remedy && button(remedy.label, { id: "remedy" }, () => edit(remedy.change)),
    fault?.canRetry && button("Retry", { id: "retry" }, retry),
    button("✕", { id: "dismiss-error", ...icon("Dismiss") }, dismiss),
  ]);
}
