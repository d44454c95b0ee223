// The buttons that choose an image and undo, and what the page does with drops, pastes and Ctrl+Z.

import { button, byId, h, patch } from "./dom.js";
import { fileName, filePicker, takeFrom } from "./files.js";
import { findFacesButton } from "./find_faces.js";
import { chooseFile } from "./model/edits.js";
import { hidingPlace } from "./model/faces.js";
import { canTravel, edit, endGroup, state, travel } from "./store.js";

/** @param {import("./model/upload.js").Upload} file Runs within an edit. */
function openImage(file) {
  chooseFile(state, file);
  scrollTo(0, 0); // Or the bar that asks for its regions might lie on Find faces.
}

/** @returns {import("./files.js").Taker} */
const imageTaker = () => ({ path: "image", old: state.work.file, put: openImage });

export function drawTopBar() {
  /** @type {(text: string, title: string, way: "undo" | "redo") => import("./dom.js").Child} */
  const traveller = (text, title, way) => {
    const properties = {
      id: way,
      type: "button",
      class: "quiet",
      title,
      disabled: !canTravel(way),
    };
    return h("button", { ...properties, onclick: () => travel(way) }, text);
  };
  const useSample = () => edit(() => openImage(state.catalogue.sample));
  patch(byId("source"), [
    button("Choose an image", { id: "pick" }, () => byId("file").click()),
    button("Sample", { id: "use-sample", class: "quiet" }, useSample),
    h("span", { class: "muted drop-hint" }, "or drop or paste one"),
    !state.work.awaitsFile && fileName("source-name", state.work.file),
    findFacesButton("find-faces", hidingPlace(state)),
    filePicker("file", imageTaker()),
  ]);
  patch(byId("history"), [
    traveller("Undo", "Ctrl+Z", "undo"),
    traveller("Redo", "Ctrl+Shift+Z", "redo"),
  ]);
}

/** @param {KeyboardEvent} event */
function travelByKey(event) {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
  if (event.target === document.getElementById("key")) return;
  event.preventDefault();
  travel(key === "y" || event.shiftKey ? "redo" : "undo");
}

export function watchPage() {
  document.addEventListener("keydown", travelByKey);
  document.addEventListener("pointerdown", endGroup, { capture: true });
  document.addEventListener("focusout", endGroup);
  document.addEventListener("paste", (event) => takeFrom(event, imageTaker()));

  /** @param {boolean} over */
  const highlight = (over) => document.body.classList.toggle("dropping", over);
  document.addEventListener("dragover", (event) => {
    if (highlight(event.dataTransfer?.types.includes("Files") ?? false)) event.preventDefault();
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    takeFrom(event, imageTaker());
  });
}
