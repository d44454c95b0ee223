// Turns pointer events into taps, drags and pinches.

/**
 * @typedef {object} Gesture What one pointer does. Points are in CSS pixels of the element.
 * @property {(point: number[], last: number[]) => void} move
 * @property {(isTap: boolean) => void} [end]
 * @property {() => void} [cancel] In place of `end`: after Escape, or when a second finger makes it
 *   a pinch, or when the browser takes the pointer away.
 */

// How far a pointer may be from what it means.
export const FINGER_REACH = 22;
export const MOUSE_REACH = 9;

/** @param {PointerEvent} event */
export const reachOf = (event) => (event.pointerType === "touch" ? FINGER_REACH : MOUSE_REACH);

/** @param {PointerEvent} event Anything less is a tap. A finger rolls as it presses. */
const smallestDrag = (event) => (event.pointerType === "touch" ? 8 : 5);

/** @type {(one: number[], other: number[]) => number} */
export const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

/** @type {(one: number[], other: number[]) => number[]} */
const middle = (one, other) => one.map((at, axis) => (at + other[axis]) / 2);

/** @type {(event: MouseEvent, element: Element) => number[]} */
export function pointOf({ clientX, clientY }, element) {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/**
 * @param {HTMLElement} element
 * @param {(event: PointerEvent, point: number[]) => Gesture} begin
 * @param {(factor: number, from: number[], to: number[]) => void} pinch
 */
export function watchPointers(element, begin, pinch) {
  /** @type {Map<number, number[]>} */
  const pointers = new Map();
  /** @type {Gesture | undefined} */
  let gesture;
  let isTap = true;

  element.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    event.preventDefault();
    const point = pointOf(event, element);
    pointers.set(event.pointerId, point);
    gesture?.cancel?.();
    gesture = pointers.size === 1 ? begin(event, point) : undefined;
    isTap = true;
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    const point = pointOf(event, element);
    if (!last || (gesture && isTap && distance(last, point) < smallestDrag(event))) return;
    isTap = false;
    pointers.set(event.pointerId, point);
    const other = [...pointers.values()].find((each) => each !== point);
    if (!other) return gesture?.move(point, last);
    const factor = distance(point, other) / distance(last, other);
    if (Number.isFinite(factor)) pinch(factor, middle(last, other), middle(point, other));
  });
  /** @param {PointerEvent} event */
  const lift = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (event.type === "pointerup") gesture?.end?.(isTap);
    else gesture?.cancel?.();
    gesture = undefined;
  };
  element.addEventListener("pointerup", lift);
  element.addEventListener("pointercancel", lift);
  /** @param {KeyboardEvent} event */
  const giveUp = (event) => {
    if (event.key !== "Escape" || !gesture?.cancel) return;
    event.stopPropagation(); // It means only the drag, and not the drawing too.
    gesture.cancel();
    gesture = undefined;
  };
  document.addEventListener("keydown", giveUp, { capture: true });
}

/** @type {Record<string, number[] | undefined>} */
export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
