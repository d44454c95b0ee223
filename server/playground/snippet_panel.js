// Shows the request as code, in the chosen language, and copies it.

import { byId, element } from "./dom.js";
import { LANGUAGES, snippet } from "./snippets.js";

const NO_REQUEST = "There is no code while a field has an error.";

/**
 * @param {boolean} needsKey
 * @returns {(request: import("./request.js").Request | undefined) => void} Shows a request, or that
 *   there is none to copy.
 */
export function startSnippetPanel(needsKey) {
  const code = byId("snippet", HTMLElement);
  const status = byId("copy-status", HTMLElement);
  const copy = byId("copy", HTMLButtonElement);
  let language = LANGUAGES[0];
  /** @type {import("./request.js").Request | undefined} */
  let shown;

  const render = () => {
    const text = shown ? snippet(language, shown, needsKey) : NO_REQUEST;
    copy.disabled = !shown;
    if (text === code.textContent) return;
    code.textContent = text;
    status.textContent = "";
  };

  for (const name of LANGUAGES) {
    const checked = name === language;
    const radio = element("input", { type: "radio", name: "language", value: name, checked });
    radio.addEventListener("change", () => {
      language = name;
      render();
    });
    byId("languages", HTMLElement).append(element("label", {}, radio, element("span", {}, name)));
  }

  copy.addEventListener("click", async () => {
    const text = code.textContent ?? "";
    try {
      await navigator.clipboard.writeText(text);
      if (text === code.textContent) status.textContent = "Copied";
    } catch {
      // Over plain HTTP, only localhost has navigator.clipboard.
      getSelection()?.selectAllChildren(code);
      status.textContent = document.execCommand("copy") ? "Copied" : "Selected, to copy";
    }
  });

  return (request) => {
    shown = request;
    render();
  };
}
