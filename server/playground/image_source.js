// Takes an image that is picked, dropped or pasted, or else the sample.

import { byId } from "./dom.js";

const link = byId("source-name", HTMLAnchorElement);
/** @type {File | undefined} */
let named;

/**
 * The name is a link that saves the file. The copied code reads it from disk, where a pasted image
 * or the sample is not yet.
 * @param {File} file
 */
export function showSourceName(file) {
  if (file === named) return;
  named = file;
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  link.textContent = link.download = file.name;
}

/**
 * @param {File} sample
 * @param {(file: File) => void} onFile
 */
export function watchSource(sample, onFile) {
  const picker = byId("file", HTMLInputElement);
  /** @param {File | undefined} file */
  const take = (file) => file && onFile(file);

  byId("pick", HTMLElement).addEventListener("click", () => picker.click());
  byId("use-sample", HTMLElement).addEventListener("click", () => take(sample));
  picker.addEventListener("change", () => {
    take(picker.files?.[0]);
    picker.value = ""; // So that the same file can be picked again.
  });
  document.addEventListener("paste", (event) => take(event.clipboardData?.files[0]));

  /** @param {boolean} over */
  const highlight = (over) => document.body.classList.toggle("dropping", over);
  document.addEventListener("dragover", (event) => {
    if (highlight(event.dataTransfer?.types.includes("Files") ?? false)) event.preventDefault();
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    const file = event.dataTransfer?.files[0];
    if (file) event.preventDefault();
    take(file);
  });
}
