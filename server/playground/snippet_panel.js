// Shows the request as code, in the chosen language, and copies it.

import { byId, element } from "./dom.js";
import { LANGUAGES, snippet } from "./snippets.js";

/**
 * @param {boolean} needsKey
 * @returns {(request: import("./request.js").Request) => void} Shows a request.
 */
export function startSnippetPanel(needsKey) {
  const code = byId("snippet", HTMLElement);
  const status = byId("copy-status", HTMLElement);
  let language = LANGUAGES[0];
  /** @type {import("./request.js").Request | undefined} */
  let shown;

  const render = () => {
    code.textContent = shown ? snippet(language, shown, needsKey) : "";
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

  byId("copy", HTMLElement).addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      status.textContent = "Copied";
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
