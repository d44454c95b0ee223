// Grids for a kernel's weights and for a structuring element's ones and zeros.

import { button, h } from "../dom.js";
import { clamp, plain, readNumber, textOf } from "../model/numbers.js";
import { kernelSides, LONGEST_GRID } from "../model/reading.js";
import { settingsOf } from "../model/state.js";
import { edit } from "../store.js";
import { controlOf, field, menu, numberBox } from "./field.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("../model/numbers.js").Entry} Entry
 * @typedef {import("../model/state.js").Step} Step
 * @typedef {import("./field.js").Slot} Slot
 */

/** @type {(height: number, width: number, weight: (y: number, x: number) => Entry) => Entry[][]} */
const makeRows = (height, width, weight) =>
  Array.from({ length: height }, (_, y) => Array.from({ length: width }, (_, x) => weight(y, x)));

/**
 * Makes the keys that a named kernel brings the step's own, so that they outlast the name.
 * @param {Step} step
 */
function adoptKeys({ filter, values, cellsAside }) {
  const { kernel, ...brought } = filter.kernels.get(values.kernel) ?? {};
  if (!kernel) return;
  const adopted = Object.entries(brought).filter(([name]) => !(name in values));
  cellsAside.adopted = Object.fromEntries(adopted);
  Object.assign(values, structuredClone(cellsAside.adopted));
}

/** @type {(step: Step, sides: number[], newSides: number[]) => void} It stays on its weight. */
function moveAnchor(step, sides, newSides) {
  const { anchor, flip } = settingsOf(step);
  if (!anchor?.every(Number.isFinite)) return;
  /** @param {number} side */
  const middle = (side) => (flip ? side - 1 : side) >> 1;
  step.values.anchor = newSides.map((side, axis) =>
    clamp(anchor[axis] + middle(side) - middle(sides[axis]), 0, side - 1),
  );
  const { adopted } = step.cellsAside;
  if (adopted?.anchor) adopted.anchor = step.values.anchor;
}

/**
 * One's own weights are there again after a look at the named ones. Keys that were adopted with
 * them go and come back too, or they would override those of the other names.
 * @type {(step: Step, name: string | undefined, rows: Entry[][] | undefined) => void}
 */
function chooseKernel(step, name, rows) {
  const { values, cellsAside, filter } = step;
  if (typeof values.kernel !== "string") {
    const untouched = Object.entries(cellsAside.adopted ?? {}).filter(
      ([key, value]) => JSON.stringify(values[key]) === JSON.stringify(value),
    );
    for (const [key] of untouched) delete values[key];
    step.cellsAside = { custom: values.kernel, adopted: Object.fromEntries(untouched) };
  } else if (!name && cellsAside.custom) {
    step.values = { ...structuredClone(cellsAside.adopted), ...values };
  } else if (!name) {
    adoptKeys(step);
  }
  step.values.kernel = name ?? cellsAside.custom ?? rows ?? filter.example.kernel;
}

/**
 * Adds or removes rows and columns around the centre. Those that are removed are put aside, and
 * come back if the grid grows again.
 * @type {(step: Step, rows: Entry[][], height: number, width: number) => void}
 */
function resizeGrid(step, rows, height, width) {
  /** @type {(y: number, x: number, tall: number, wide: number) => string} */
  const offset = (y, x, tall, wide) => `${y - (tall >> 1)},${x - (wide >> 1)}`;
  adoptKeys(step);
  moveAnchor(step, kernelSides(rows), [width, height]);
  const cells = step.cellsAside;
  rows.forEach((row, y) =>
    row.forEach((w, x) => (cells[offset(y, x, rows.length, row.length)] = w)),
  );
  step.values.kernel = makeRows(height, width, (y, x) => cells[offset(y, x, height, width)] ?? 0);
}

/** @type {(slot: Slot, rows: Entry[][], y: number, x: number) => Child} */
function cell({ id, key, set }, rows, y, x) {
  const weight = plain(rows[y][x]);
  const names = {
    id: `${id}:${y}:${x}`,
    "data-entry": `${id}[${y}][${x}]`,
    "data-sign": Math.sign(weight),
    "aria-label": `row ${y + 1}, column ${x + 1}`,
  };
  /** @param {Entry} entry */
  const changed = (entry) =>
    rows.map((row, j) => row.map((w, i) => (j === y && i === x ? entry : w)));
  if (key["x-kind"] === "kernel") {
    return numberBox(names, rows[y][x], (text) => set(changed(readNumber(text)), names.id));
  }
  const isLast = weight > 0 && rows.flat().filter(plain).length === 1; // A shape needs one.
  const onclick = () => set(changed(weight > 0 ? 0 : 1));
  return h("input", { ...names, type: "checkbox", checked: weight > 0, disabled: isLast, onclick });
}

/** @type {(slot: Slot, step: Step) => Child[]} */
function grid(slot, step) {
  /** @type {Entry[][]} */
  const rows = Array.isArray(slot.value) ? slot.value : settingsOf(step).kernel;
  const [columns, height] = kernelSides(rows);
  const size = { rows: height, columns };
  if (Math.max(size.rows, size.columns) > LONGEST_GRID) {
    return [h("p", { class: "help" }, `${size.columns} × ${size.rows}: too large for a grid.`)];
  }
  // Each column is as wide as its longest text. The grid scrolls if they do not all fit.
  const widths = rows[0].map((_, x) => Math.max(3, ...rows.map((row) => textOf(row[x]).length)));
  const style = `grid-template-columns: ${widths.map((width) => `${width + 2}ch`).join(" ")}`;
  const cells = rows.flatMap((row, y) => row.map((_, x) => cell(slot, rows, y, x)));
  const lengths = Array.from({ length: LONGEST_GRID }, (_, i) => ({ value: String(i + 1) }));
  const sides = Object.entries(size).map(([side, length]) => {
    const select = menu({ id: `${slot.id}:${side}` }, lengths, String(length), (index) => {
      const wanted = { ...size, [side]: index + 1 };
      edit(() => resizeGrid(step, rows, wanted.rows, wanted.columns));
    });
    return h("label", {}, select, side);
  });
  return [
    h("div", { class: "grid", role: "group", "aria-label": slot.key.title, style }, ...cells),
    h("div", { class: "grid-size" }, ...sides),
  ];
}

/**
 * A named kernel is sent by its name. Any edit of the grid makes it plain weights. That name's keys
 * outlast a change of size, but not of a weight, since they were made for those weights.
 * @type {(slot: Slot, step: Step) => Child}
 */
export function kernelField(slot, step) {
  const { kernels } = step.filter;
  const name = typeof slot.value === "string" ? slot.value : "";
  const { kernel: rows = name ? undefined : slot.value, ...brought } = kernels.get(name) ?? {};
  const names = [...new Set([...kernels.keys(), name].filter(Boolean))].map(String);
  const options = [{ value: "", text: "custom" }, ...names.map((value) => ({ value }))];
  const select = menu(controlOf(slot), options, name, (index) =>
    edit(() => chooseKernel(step, names[index - 1], rows)),
  );
  const extras = Object.entries(brought).map(([key, value]) =>
    key === "regions" ? key : `${key} ${value}`,
  );
  const note = `${name} brings ${extras.join(", ")}, until you edit its weights.`;
  const [cells, sides] = rows ? grid(slot, step) : [];
  const brings = extras.length > 0 && h("p", { class: "help brought" }, note);
  const key = { ...slot.key, description: "The weights. A cell may be a fraction, such as 1/9." };
  return field({ ...slot, key }, select, cells, sides, brings);
}

/** @type {(slot: Slot, step: Step) => Child} A morphology op's shape, in place of its radius. */
export function elementField(slot, step) {
  const { id, value } = slot;
  const cross = makeRows(5, 5, (y, x) => Number(y === 2 || x === 2));
  const properties = { id: `${id}:draw`, "aria-pressed": String(Boolean(value)) };
  const toggle = button("Draw a shape", properties, () =>
    edit(() => {
      if (value) delete step.values.kernel;
      else step.values.kernel = step.cellsAside.custom ?? cross;
      step.cellsAside = { custom: value };
    }),
  );
  const [cells, sides] = value ? grid(slot, step) : [];
  return field(slot, toggle, cells, sides);
}
