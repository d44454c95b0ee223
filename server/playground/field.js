// What every control has around it: a label, help, and any error about its value.

import { capitalised, element } from "./dom.js";
import { numberOf, readNumber, textOf } from "./numbers.js";

/**
 * @typedef {import("./catalogue.js").Schema} Schema
 *
 * @typedef {object} Binding The object that some fields edit.
 * @property {import("./catalogue.js").Values} values
 * @property {string} prefix Goes before a key's name to make its path, such as "steps[1].". The
 *   path is how an error names the key, and is also the id of its control.
 * @property {() => void} changed
 * @property {() => void} rebuilt Called instead of `changed` when the fields must be made anew.
 */

/**
 * @param {Schema} key
 * @param {Binding} binding
 * @param {Node[]} controls
 */
export function field(key, { prefix }, ...controls) {
  const path = prefix + key.title;
  const made = element(
    "div",
    { class: "field", "data-path": path },
    element("label", { for: path }, capitalised(key.title)),
    ...controls,
    element("p", { class: "help", id: `${path}:help` }, key.description),
  );
  for (const input of made.querySelectorAll("input, select")) {
    input.setAttribute("aria-describedby", `${path}:help`);
  }
  return made;
}

/**
 * A text box for a number. With type="number", browsers hide or drop what they cannot read, so that
 * "2,5" arrives as 25 and "45-" as nothing.
 * @param {Parameters<typeof element>[1]} attributes
 * @param {import("./numbers.js").Entry | undefined} entry
 */
export function numberBox(attributes, entry) {
  const plain = { type: "text", class: "numeric", autocomplete: "off", spellcheck: "false" };
  const box = element("input", { ...plain, ...attributes, value: textOf(entry) });
  box.addEventListener("keydown", (event) => {
    const change = event.key === "ArrowUp" ? 1 : event.key === "ArrowDown" ? -1 : 0;
    const now = numberOf(readNumber(box.value || box.placeholder));
    if (!change || Number.isNaN(now)) return;
    event.preventDefault();
    box.value = String(Number((now + change).toPrecision(12)));
    box.dispatchEvent(new Event("input", { bubbles: true }));
  });
  return box;
}

/**
 * Defaults are left out, which keeps the copied code short.
 * @param {Schema} key
 * @param {Binding} binding
 * @param {unknown} value
 */
export function store(key, { values, changed }, value) {
  if (value === undefined || value === key.default) delete values[key.title];
  else values[key.title] = value;
  changed();
}

export function clearError() {
  document.getElementById("error")?.remove();
  for (const input of document.querySelectorAll("[aria-invalid]")) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-errormessage");
  }
}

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

/**
 * @param {string} message
 * @param {string} path The server gives no prefix for an output key, nor for a step sent to its own
 *   route, so both prefixes are tried.
 * @param {Element} elsewhere Where it goes if no field is at fault.
 */
export function showError(message, path, elsewhere) {
  const places = path ? ["", "output.", "steps[0]."].map((prefix) => fieldAt(prefix + path)) : [];
  const place = places.find(Boolean);
  const shown = document.getElementById("error");
  // A screen reader would announce the same alert again.
  if (shown?.textContent === message && shown.dataset.about === path) return;
  clearError();
  const attributes = { id: "error", class: "error", role: "alert", "data-about": path };
  const error = element("p", attributes, message);
  (place ?? elsewhere).append(error);
  place?.closest("details")?.setAttribute("open", "");
  if (!place?.matches(".field")) return;
  // One cell of a grid, or one half of a pair, may be at fault by itself.
  const entry = place.querySelector(`[data-entry="${CSS.escape(path)}"]`);
  for (const input of entry ? [entry] : place.querySelectorAll("input, select")) {
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-errormessage", error.id);
  }
}
