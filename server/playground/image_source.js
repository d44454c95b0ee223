// Takes an image that is picked, dropped or pasted, or else the sample.

import { byId } from "./dom.js";

/**
 * @param {File} sample
 * @param {(file: File) => void} onFile Called at once, with the sample.
 */
export function watchSource(sample, onFile) {
  const picker = byId("file", HTMLInputElement);
  const link = byId("source-name", HTMLAnchorElement);

  /** @param {File | undefined} file */
  const take = (file) => {
    if (!file) return;
    // The copied code reads this file, and a pasted image or the sample is on no disk yet.
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
    link.textContent = link.download = file.name;
    onFile(file);
  };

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
  take(sample);
}
