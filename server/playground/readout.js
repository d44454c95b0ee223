// What the server said about a result, and the link that saves it.

import { byId, capitalised, element } from "./dom.js";

/** @param {number} bytes */
function sizeText(bytes) {
  if (bytes < 1e3) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(0)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {number} milliseconds */
function timeText(milliseconds) {
  return `${milliseconds.toFixed(milliseconds < 100 ? 1 : 0)} ms`;
}

/**
 * @param {import("./api.js").Result} result
 * @param {string} url
 * @param {string} name To save it under.
 */
export function showReadout({ blob, width, height, backend, warning, stages }, url, name) {
  const format = blob.type.replace("image/", "").toUpperCase();
  const total = stages.reduce((sum, stage) => sum + stage.milliseconds, 0);
  const facts = [timeText(total), `${width} × ${height}`, `${format}, ${sizeText(blob.size)}`];
  byId("backend", HTMLElement).textContent = backend.toUpperCase();
  byId("facts", HTMLElement).replaceChildren(...facts.map((fact) => element("span", {}, fact)));
  byId("warning", HTMLElement).textContent = capitalised(warning);
  Object.assign(byId("download", HTMLAnchorElement), { href: url, download: name });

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
