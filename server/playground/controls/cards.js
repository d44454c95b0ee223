// The column of controls: the API key, the steps, the output, and any further results.

import { button, byId, focusOn, h, icon, patch } from "../dom.js";
import { defaultsOf } from "../model/catalogue.js";
import { addResult, removeResult, setValue } from "../model/edits.js";
import { outputValues, whyNotInOutput } from "../model/rules.js";
import { edit, show, state } from "../store.js";
import { fieldGroup, textBox } from "./field.js";
import { simpleField } from "./fields.js";
import { stepCards } from "./step_cards.js";

/** @typedef {import("../dom.js").Child} Child */

const LIKELY_KEYS = ["format", "quality", "frames"];

/** @param {{target: HTMLInputElement}} event */
const useKey = ({ target }) => show({ key: target.value.trim() });

/** Each key that is tried costs an upload, so one that is being typed is not tried yet. */
function keyCard() {
  const properties = {
    ...{ id: "key", class: "value", type: "password", autocomplete: "one-time-code" },
    "aria-describedby": "key-help",
    value: state.key,
    onchange: useKey,
    oninput: (/** @type {any} */ event) => event.inputType === "insertFromPaste" && useKey(event),
  };
  // Not every browser takes the focus out of the box when a button is pressed.
  const leaveBox = () => byId("key").blur();
  const field = h(
    "div",
    { class: "field key", "data-path": "key" },
    h("label", { for: "key" }, "API key or token"),
    h("input", properties),
    button("Use", { id: "use-key" }, leaveBox),
    h(
      "p",
      { id: "key-help", class: "help" },
      "It stays in this tab: not in the code or the address.",
    ),
  );
  // Browsers want a password in a form. This one is submitted nowhere.
  return h("form", { class: "card", method: "dialog" }, field);
}

/**
 * @param {string} path
 * @param {import("../model/catalogue.js").Values} output
 * @param {import("../model/catalogue.js").Schema[]} keys
 */
function outputFields(path, output, keys) {
  /** @type {import("./field.js").Owner} */
  const owner = {
    path,
    values: outputValues(state, output),
    fallbacks: defaultsOf(keys),
    idle: { metadata: whyNotInOutput(state, output, "metadata", undefined) },
    whyNot: (name, choice) => whyNotInOutput(state, output, name, choice),
    store: (name, value) => setValue(output, name, value),
  };
  return fieldGroup(owner, keys, ({ title }) => LIKELY_KEYS.includes(title), simpleField);
}

/** @type {(result: import("../model/state.js").Result, index: number) => Child} */
function resultCard(result, index) {
  const path = `outputs[${index}]`;
  const id = `${path}.name`;
  const rename = (/** @type {string} */ name) => edit(() => (result.name = name), id);
  const remove = button("✕", { id: `${path}:remove`, ...icon(`Remove ${result.name}`) }, () => {
    edit(() => removeResult(state, index));
    focusOn("add-result");
  });
  const name = h(
    "div",
    { class: "field", "data-path": id },
    h("label", { for: id }, `Result ${index + 1}`),
    textBox({ id, class: "value" }, result.name, rename),
    remove,
  );
  const properties = {
    class: index === state.shown ? "card result shown" : "card result",
    "data-path": path,
    "data-result": index,
    "aria-label": `Result ${index + 1}`,
  };
  const fields = outputFields(path, result.output, state.catalogue.fileKeys);
  return h("section", properties, name, ...stepCards(index), ...fields);
}

export function drawControls() {
  const { work, catalogue, needsKey } = state;
  const several = work.results.length > 0;
  const keys = several ? catalogue.requestKeys : catalogue.outputKeys;
  const isFull = work.results.length >= catalogue.maxResults;
  const add = () => {
    edit(() => addResult(state));
    focusOn(`outputs[${state.shown}].name`);
  };
  const asksForKey = needsKey && !document.getElementById("key");
  patch(byId("controls"), [
    needsKey && keyCard(),
    ...stepCards(),
    h("div", { class: "fields", hidden: !several }, ...work.results.map(resultCard)),
    h(
      "section",
      { class: "card", "aria-label": "Output" },
      h("h2", {}, several ? "All results" : "Output"),
      ...outputFields("output", work.output, keys),
    ),
    button("+ Add a result", { id: "add-result", class: "add", disabled: isFull }, add),
  ]);
  if (asksForKey) focusOn("key");
}

/** The result on show is the one whose card is being edited. */
export function watchControls() {
  byId("controls").addEventListener("focusin", ({ target }) => {
    const card = target instanceof Element && target.closest("[data-result]");
    if (card) show({ shown: Number(card.getAttribute("data-result")) });
  });
}
