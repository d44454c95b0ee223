// Grids for a kernel's weights and for a structuring element's ones and zeros.

import { button, element } from "./dom.js";
import { field, numberBox } from "./field.js";
import { numberOf, readWeight } from "./numbers.js";

/**
 * @typedef {import("./catalogue.js").Schema} Schema
 * @typedef {import("./catalogue.js").Values} Values
 * @typedef {import("./field.js").Binding} Binding
 * @typedef {import("./numbers.js").Entry} Entry
 */

const LONGEST_SIDE = 15;

/**
 * @param {number} height
 * @param {number} width
 * @param {(y: number, x: number) => Entry} weight
 */
function makeRows(height, width, weight) {
  return Array.from({ length: height }, (_, y) =>
    Array.from({ length: width }, (_, x) => weight(y, x)),
  );
}

/**
 * A named kernel's weights as rows, whether it gives rows, a flat list or two factors.
 * @param {Values} keys
 * @returns {Entry[][]}
 */
function rowsOf({ kernel, width, height }) {
  if (kernel.x && kernel.y) {
    return makeRows(kernel.y.length, kernel.x.length, (y, x) => kernel.y[y] * kernel.x[x]);
  }
  if (!Array.isArray(kernel)) return [];
  if (Array.isArray(kernel[0])) return structuredClone(kernel);
  const across = width ?? (height ? kernel.length / height : Math.sqrt(kernel.length));
  return makeRows(kernel.length / across, across, (y, x) => kernel[y * across + x]);
}

/**
 * Replaces the step's keys, except the shared ones such as `border` and `regions`.
 * @param {Binding} binding
 * @param {Schema[]} keys
 * @param {Values} replacement
 */
function replaceOwnKeys({ values, rebuilt }, keys, replacement) {
  for (const key of keys) if (!key["x-shared"]) delete values[key.title];
  Object.assign(values, structuredClone(replacement));
  rebuilt();
}

/**
 * @param {Schema} key
 * @param {Binding} binding
 * @param {"number" | "checkbox"} type Of its cells.
 */
function grid(key, { values, prefix, changed, rebuilt }, type) {
  /** @type {Entry[][]} */
  const rows = values[key.title];
  const id = prefix + key.title;
  const size = { rows: rows.length, columns: rows[0].length };

  const cells = element("div", { class: "grid", role: "group", "aria-label": key.title });
  cells.style.setProperty("--columns", String(size.columns));
  rows.forEach((row, y) =>
    row.forEach((weight, x) => {
      const names = {
        id: `${id}:${y}:${x}`,
        "data-entry": `${id}[${y}][${x}]`,
        "aria-label": `row ${y + 1}, column ${x + 1}`,
      };
      const cell =
        type === "number"
          ? numberBox(names, weight)
          : element("input", { type, checked: numberOf(weight) > 0, ...names });
      const tint = () => (cell.dataset.sign = String(Math.sign(numberOf(row[x]))));
      tint();
      cell.addEventListener("input", () => {
        row[x] = type === "number" ? readWeight(cell.value) : Number(cell.checked);
        tint();
        changed();
      });
      cells.append(cell);
    }),
  );

  const sides = Object.entries(size).map(([side, length]) => {
    const options = Array.from({ length: LONGEST_SIDE }, (_, i) => new Option(String(i + 1)));
    const select = element("select", { id: `${id}:${side}` }, ...options);
    select.value = String(length);
    select.addEventListener("change", () => {
      const wanted = { ...size, [side]: Number(select.value) };
      // Rows and columns are added or removed around the centre.
      const top = (wanted.rows >> 1) - (size.rows >> 1);
      const left = (wanted.columns >> 1) - (size.columns >> 1);
      values[key.title] = makeRows(wanted.rows, wanted.columns, (y, x) => {
        return rows[y - top]?.[x - left] ?? 0;
      });
      rebuilt();
    });
    return element("label", {}, select, side);
  });
  return [cells, element("div", { class: "grid-size" }, ...sides)];
}

/**
 * @param {Schema} key
 * @param {Binding} binding
 * @param {Schema[]} keys All of the step's.
 * @param {Record<string, Values>} named As from /kernels.
 */
export function kernelField(key, binding, keys, named) {
  const names = Object.keys(named).map((name) => new Option(name, name));
  const id = binding.prefix + key.title;
  const select = element("select", { id }, new Option("custom", ""), ...names);
  const showName = () => {
    const now = JSON.stringify(binding.values[key.title]);
    const isShown = (/** @type {string} */ name) =>
      [name, named[name].kernel].some((kernel) => JSON.stringify(kernel) === now);
    select.value = Object.keys(named).find(isShown) ?? "";
  };
  select.addEventListener("change", () => {
    if (!select.value) return;
    const { width, height, ...others } = named[select.value];
    const rows = rowsOf({ kernel: others.kernel, width, height });
    const fits = rows.length <= LONGEST_SIDE && rows[0]?.length <= LONGEST_SIDE;
    replaceOwnKeys(binding, keys, fits ? { ...others, kernel: rows } : { kernel: select.value });
  });
  showName();

  if (!Array.isArray(binding.values[key.title])) return field(key, binding, select);
  const [cells, sides] = grid(key, binding, "number");
  cells.addEventListener("input", showName);
  return field(key, binding, select, cells, sides);
}

/**
 * A morphology op takes either a drawn shape or its other keys, so each replaces the other.
 * @param {Schema} key
 * @param {Binding} binding
 * @param {import("./catalogue.js").Filter} filter
 */
export function elementField(key, binding, { keys, example }) {
  const drawn = key.title in binding.values;
  const cross = makeRows(5, 5, (y, x) => Number(y === 2 || x === 2));
  const attributes = { id: `${binding.prefix}${key.title}:draw`, "aria-pressed": String(drawn) };
  const toggle = button("Draw a shape", attributes, () =>
    replaceOwnKeys(binding, keys, drawn ? example : { [key.title]: cross }),
  );
  return field(key, binding, toggle, ...(drawn ? grid(key, binding, "checkbox") : []));
}
