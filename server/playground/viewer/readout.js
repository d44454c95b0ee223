// What the server said about a result, and the link that saves it.

import { archiveButton } from "../archive.js";
import { button, byId, capitalised, h, patch } from "../dom.js";
import { frameCount, frameWord } from "../model/frames.js";
import { gapsText } from "../model/gaps.js";
import { canStep, isPartial, resultName } from "../model/request.js";
import { show, state } from "../store.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("../pictures.js").Loaded} Loaded
 */

/** @param {number} bytes */
function sizeText(bytes) {
  if (bytes < 1e3) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(0)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {number} milliseconds */
const timeText = (milliseconds) => `${milliseconds.toFixed(milliseconds < 100 ? 1 : 0)} ms`;

/** @type {(loaded: Loaded, picture: import("../pictures.js").Picture) => Child[]} */
function facts({ backend, stages }, { file, size }) {
  const total = stages.reduce((sum, stage) => sum + stage.milliseconds, 0);
  const format = file.type.replace(/^\w+\/(?!plain)(x-)?|\/plain.*/, "").toUpperCase();
  const frames = canStep(state) && `${frameCount(state)} ${frameWord(state)}s`;
  const texts = [timeText(total), size?.join(" × "), frames, `${format}, ${sizeText(file.size)}`];
  return [
    h("span", { id: "backend", class: "badge", title: "The back end" }, backend.toUpperCase()),
    h("span", { id: "facts" }, ...texts.map((text) => text && h("span", {}, text))),
  ];
}

/** @type {(stages: Loaded["stages"]) => Child[]} */
function timeline(stages) {
  const bars = stages.map(({ milliseconds }) => h("div", { style: `flex: ${1e3 * milliseconds}` }));
  const entries = stages.map(({ name, milliseconds }) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, timeText(milliseconds))),
  );
  return [
    h("div", { class: "timeline" }, ...bars),
    h("dl", { id: "stages", class: "stages" }, ...entries),
  ];
}

/**
 * @param {Loaded | undefined} loaded
 * @param {boolean} isCurrent An older result is still described, but cannot be saved.
 */
export function drawReadout(loaded, isCurrent) {
  const picture = loaded?.pictures[state.shown];
  const saved = isCurrent ? picture : undefined;
  byId("readout").classList.toggle("stale", !isCurrent);
  const tabs = state.work.results.map(({ name }, shown) => {
    const properties = { id: `show:${shown}`, "aria-pressed": String(shown === state.shown) };
    return button(name || "?", properties, () => show({ shown }));
  });
  const saveAll = archiveButton(isCurrent ? loaded?.request : undefined);
  const link = {
    ...{ id: "download", class: "button primary", role: "link", "aria-disabled": String(!saved) },
    href: saved?.fileUrl,
    download: picture && (picture.file.name || resultName(loaded.request, picture.file.type)),
  };
  const [backend, figures] = picture ? facts(loaded, picture) : [];
  const awaited = state.draft.length > 0 ? "the open polygon" : isPartial(state) && "Done";
  const waits = awaited && h("span", { class: "muted" }, `The whole result waits for ${awaited}.`);
  const notes = [...(state.notice ? [state.notice] : []), ...(loaded?.warnings ?? [])];
  patch(byId("readout"), [
    // Above the buttons, since a phone may have nothing below them in view.
    h("p", { id: "gaps", role: "status" }, gapsText(state)),
    tabs.length > 0 &&
      h("div", { class: "results", role: "group", "aria-label": "Results" }, ...tabs, saveAll),
    h("div", { class: "facts" }, backend, figures, waits, h("a", link, "Download")),
    picture?.text && h("code", { id: "hash", class: "hash" }, picture.text),
    h(
      "div",
      { id: "warning", role: "status" },
      ...notes.map((note) => h("p", {}, capitalised(note))),
    ),
    ...timeline(loaded?.stages ?? []),
  ]);
}
