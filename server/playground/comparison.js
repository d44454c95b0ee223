// The source and the result, on either side of a divider.

import { byId } from "./dom.js";

const frame = byId("frame", HTMLElement);
const divider = byId("divider", HTMLInputElement);
const before = byId("before", HTMLImageElement);
const after = byId("after", HTMLImageElement);

/**
 * Decodes first, so that the old picture stays until the new one can replace it.
 * @param {HTMLImageElement} image
 * @param {Blob} blob
 * @param {HTMLElement} box Takes the picture's proportions.
 */
async function load(image, blob, box) {
  const next = new Image();
  next.src = URL.createObjectURL(blob);
  try {
    await next.decode();
  } catch {
    URL.revokeObjectURL(next.src);
    return false;
  }
  URL.revokeObjectURL(image.src);
  image.src = next.src;
  box.style.setProperty("--ratio", String(next.naturalWidth / next.naturalHeight));
  return true;
}

/**
 * @param {Blob} blob
 * @returns {Promise<boolean>} Whether the browser can show it.
 */
export function showSource(blob) {
  return load(before, blob, before);
}

/**
 * @param {Blob} blob
 * @returns {Promise<string>} The picture's URL, good until the next result.
 */
export async function showResult(blob) {
  if (!(await load(after, blob, frame))) throw new Error("This browser cannot show the result.");
  return after.src;
}

export function startDivider() {
  const place = () => frame.style.setProperty("--divider", `${divider.value}%`);
  /** @param {PointerEvent} event */
  const follow = ({ clientX }) => {
    const { left, width } = frame.getBoundingClientRect();
    divider.valueAsNumber = (100 * (clientX - left)) / width;
    place();
  };
  // The range input serves the keyboard. On a phone, it would follow only a touch on its thumb.
  divider.addEventListener("input", place);
  frame.addEventListener("pointerdown", (event) => {
    if (event.defaultPrevented || event.button !== 0) return;
    frame.setPointerCapture(event.pointerId);
    follow(event);
  });
  frame.addEventListener("pointermove", (event) => {
    if (frame.hasPointerCapture(event.pointerId)) follow(event);
  });
  place();
}
