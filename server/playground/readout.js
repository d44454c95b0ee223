// What the server said about a result, and the link that saves it.

import { byId, capitalised, element } from "./dom.js";
import { resultName } from "./request.js";

/** @param {number} bytes */
function sizeText(bytes) {
  if (bytes < 1e3) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(0)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {number} milliseconds */
function timeText(milliseconds) {
  return `${milliseconds.toFixed(milliseconds < 100 ? 1 : 0)} ms`;
}

/** @type {import("./pictures.js").Picture | undefined} */
let shown;

/** @param {import("./pictures.js").Picture | undefined} result Undefined leaves nothing to save. */
export function showReadout(result) {
  if (result === shown) return;
  shown = result;
  const download = byId("download", HTMLAnchorElement);
  // The old figures are made invisible and not removed, so that the controls below do not jump.
  byId("readout", HTMLElement).classList.toggle("empty", !result);
  download.setAttribute("aria-disabled", String(!result));
  if (!result?.reply) return download.removeAttribute("href");
  const name = resultName(result.request, result.reply.blob.type);
  Object.assign(download, { href: result.fileUrl ?? result.url, download: name });

  const { blob, width, height, backend, warnings, stages } = result.reply;
  const format = blob.type.replace(/^image\/(x-)?/, "").toUpperCase();
  const total = stages.reduce((sum, stage) => sum + stage.milliseconds, 0);
  const facts = [timeText(total), `${width} × ${height}`, `${format}, ${sizeText(blob.size)}`];
  byId("backend", HTMLElement).textContent = backend.toUpperCase();
  byId("facts", HTMLElement).replaceChildren(...facts.map((fact) => element("span", {}, fact)));
  const lines = warnings.map((warning) => element("p", {}, capitalised(warning)));
  byId("warning", HTMLElement).replaceChildren(...lines);

  const bars = stages.map(({ milliseconds }) => {
    const bar = element("div");
    bar.style.flexGrow = String((100 * milliseconds) / total);
    return bar;
  });
  const entries = stages.map(({ name, milliseconds }) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, timeText(milliseconds))),
  );
  byId("timeline", HTMLElement).replaceChildren(...bars);
  byId("stages", HTMLElement).replaceChildren(...entries);
}
