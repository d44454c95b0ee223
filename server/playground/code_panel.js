// Shows the request as code, in the chosen language, and copies it.

import { button, byId, h, patch } from "./dom.js";
import { workFault } from "./model/faults.js";
import { wholeRequest } from "./model/request.js";
import { LANGUAGES, snippet } from "./model/snippets.js";
import { show, state } from "./store.js";

const NO_REQUEST =
  "There is no code while a field has an error, a polygon is open or faces are being sought.";

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    show({ copied: text });
  } catch {
    // Over plain HTTP, only localhost has navigator.clipboard.
    getSelection()?.selectAllChildren(byId("snippet"));
    if (document.execCommand("copy")) show({ copied: text });
  }
}

/**
 * @param {string | undefined} mediaType The result's, once it has come.
 * @param {boolean} isSearching
 */
export function drawCodePanel(mediaType, isSearching) {
  const isUnfinished = isSearching || state.draft.length > 0 || workFault(state, "whole");
  const request = isUnfinished ? undefined : wholeRequest(state);
  const text = request ? snippet(state.language, request, state.needsKey, mediaType) : NO_REQUEST;
  const tabs = LANGUAGES.map((language) => {
    const radio = { type: "radio", name: "language", id: `language:${language}` };
    const chosen = { checked: language === state.language, onclick: () => show({ language }) };
    return h("label", {}, h("input", { ...radio, ...chosen }), h("span", {}, language));
  });
  patch(byId("code"), [
    h(
      "header",
      {},
      h("fieldset", { class: "tabs", "aria-label": "Language" }, ...tabs),
      h("span", { id: "copy-status", role: "status" }, text === state.copied && "Copied"),
      button("Copy", { id: "copy", disabled: !request }, () => copy(text)),
    ),
    h("pre", { id: "snippet" }, text),
  ]);
}
