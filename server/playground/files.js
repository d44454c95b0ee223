// Takes the files that are picked, dropped or pasted.

import { h } from "./dom.js";
import { filesIn } from "./model/state.js";
import { Upload } from "./model/upload.js";
import { edit, show, state } from "./store.js";

/**
 * @typedef {object} Taker Where a file goes.
 * @property {string} path Of the field beside which a refusal is shown.
 * @property {unknown} old The file that it would replace.
 * @property {(file: Upload) => void} put Runs within an edit.
 */

const ACCEPTED = "image/*,.pgm,.ppm,.pnm,.heic,.heif,.hif,.avif,.jxl,.psd,.tga,.tif,.tiff";

/** Files are read in turn, so that the last one chosen is the one that stays. */
let queue = Promise.resolve();

/** @type {(file: File, bytes: Uint8Array) => Promise<boolean>} */
const holds = async (file, bytes) =>
  file.size === bytes.length &&
  new Uint8Array(await file.arrayBuffer()).every((byte, index) => byte === bytes[index]);

/**
 * Requests and the copied code tell files apart by name, so two different ones may not share one.
 * @param {string} name
 * @param {Uint8Array} bytes
 * @param {unknown} old
 */
async function freeName(name, bytes, old) {
  const others = filesIn(state.work).filter((each) => each !== old);
  for (let free = name, n = 2; ; free = `${n++}-${name}`) {
    const namesake = others.find((each) => each.name === free);
    if (!namesake || (await holds(namesake, bytes))) return free;
  }
}

/**
 * Copies the file into memory. If fetch() were left to read it, a file that is unreadable, or is
 * moved later, would fail exactly as an unreachable server does.
 * @param {File} file
 * @param {boolean} isFolder
 * @param {Taker} taker
 */
async function read(file, isFolder, { path, old, put }) {
  /** @param {string} fault */
  const refuse = (fault) => show({ refusal: { message: `“${file.name}” ${fault}`, path } });
  const { maxBody } = state.catalogue;
  if (isFolder) return refuse("is a folder. Choose a picture from it.");
  if (file.size > maxBody) return refuse(`is over this server's limit of ${maxBody} bytes.`);
  const bytes = await file.arrayBuffer().catch(() => undefined);
  if (!bytes) return refuse("cannot be read. It may be a folder, or moved, or not yours to open.");
  if (bytes.byteLength === 0) return refuse("is empty.");
  const name = await freeName(file.name, new Uint8Array(bytes), old);
  edit(() => put(new Upload(bytes, name)));
}

/**
 * @param {File | undefined} file
 * @param {Taker} taker
 */
function take(file, taker, isFolder = false) {
  if (!file) return;
  show({ reading: state.reading + 1 });
  queue = queue.then(async () => {
    await read(file, isFolder, taker);
    show({ reading: state.reading - 1 });
  });
}

/**
 * Takes the first file of a drop or a paste, if it has one.
 * @param {DragEvent | ClipboardEvent} event
 * @param {Taker} taker
 */
export function takeFrom(event, taker) {
  const data = event instanceof DragEvent ? event.dataTransfer : event.clipboardData;
  const item = Array.from(data?.items ?? []).find(({ kind }) => kind === "file");
  if (!item || event.defaultPrevented) return;
  event.preventDefault();
  take(item.getAsFile() ?? undefined, taker, item.webkitGetAsEntry()?.isDirectory);
}

/**
 * An unseen input. A click on it opens the file dialogue.
 * @param {string} id
 * @param {Taker} taker
 */
export function filePicker(id, taker) {
  /** @param {{target: HTMLInputElement}} event */
  const onchange = ({ target }) => {
    take(target.files?.[0], taker);
    target.value = ""; // So that the same file can be picked again.
  };
  return h("input", { id, type: "file", accept: ACCEPTED, hidden: true, onchange });
}

/** @type {(file: Blob, name: string) => void} */
export function saveFile(file, name) {
  const href = URL.createObjectURL(file.slice(0, file.size, "application/octet-stream"));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * The file's name, which saves it when pressed. The copied code reads it from disk, where a pasted
 * picture or the sample is not yet.
 * @param {string} id
 * @param {File} file
 */
export function fileName(id, file) {
  const onclick = () => saveFile(file, file.name);
  const title = "Save this file as it came, with nothing hidden";
  const properties = { id, type: "button", class: "file-name", title, onclick };
  return h("button", properties, file.name);
}
