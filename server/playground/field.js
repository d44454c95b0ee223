// What every control has around it: a label, help, and the server's complaint about it.

import { capitalised, element } from "./dom.js";

/**
 * @typedef {import("./catalogue.js").Schema} Schema
 *
 * @typedef {object} Binding The object that some fields edit.
 * @property {import("./catalogue.js").Values} values
 * @property {string} prefix Of its keys' paths in an error, such as "steps[1].". A path is also
 *   the id of its control.
 * @property {() => void} changed
 * @property {() => void} rebuilt For a change that alters other fields too.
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
 * @param {string} path As the server gave it: the output's keys and a lone step's have no prefix.
 * @param {Element} elsewhere Where it goes if no field is at fault.
 */
export function showError(message, path, elsewhere) {
  clearError();
  const places = path ? ["", "output.", "steps[0]."].map((prefix) => fieldAt(prefix + path)) : [];
  const place = places.find(Boolean);
  const error = element("p", { id: "error", class: "error", role: "alert" }, message);
  (place ?? elsewhere).append(error);
  place?.closest("details")?.setAttribute("open", "");
  if (!place?.matches(".field")) return;
  for (const input of place.querySelectorAll("input, select")) {
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-errormessage", error.id);
  }
}
