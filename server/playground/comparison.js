// The source and the result, on either side of a divider.

import { byId } from "./dom.js";

const frame = byId("frame", HTMLElement);
const divider = byId("divider", HTMLInputElement);
const before = byId("before", HTMLImageElement);
const after = byId("after", HTMLImageElement);
const backdrop = byId("backdrop", HTMLImageElement);

/** @typedef {import("./pictures.js").Picture} Picture */

/**
 * @param {HTMLImageElement} image
 * @param {Picture | undefined} picture
 */
function show(image, picture) {
  if (!picture) image.removeAttribute("src");
  else if (image.src !== picture.url) image.src = picture.url;
}

/**
 * An absent picture is taken off the page.
 * @param {Picture | undefined} source
 * @param {Picture | undefined} input Lies under the result while regions are drawn, so that there
 *   is something to draw on between one result and the next.
 * @param {Picture | undefined} result
 */
export function showPictures(source, input, result) {
  const newSource = source?.url === before.src ? undefined : source;
  show(before, source);
  show(backdrop, input);
  show(after, result);
  if (source) before.style.setProperty("--ratio", String(source.ratio));
  // Between two results the frame keeps its shape, so that it does not jump at every edit.
  const shape = input ?? result ?? newSource;
  if (shape) frame.style.setProperty("--ratio", String(shape.ratio));
}

export function startDivider() {
  const place = () => frame.style.setProperty("--divider", `${divider.value}%`);
  /** @param {PointerEvent} event */
  const follow = ({ clientX }) => {
    const { left, width } = frame.getBoundingClientRect();
    divider.valueAsNumber = (100 * (clientX - left)) / width;
    place();
  };
  // The invisible range input is for the keyboard. Pointers are handled on the frame, because on a
  // phone a range input moves only when the touch starts on its thumb.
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
