// What this server offers. The filters and their keys come from the OpenAPI document, whose x-
// properties tell a form how to show a key. filter/spec/schema.h explains them.

import { plain } from "./numbers.js";
import { readValues } from "./reading.js";

/**
 * @typedef {Record<string, any>} Schema A JSON Schema. For a key, `title` is the key's name.
 * @typedef {Record<string, any>} Values Keys of a spec, by name.
 *
 * @typedef {object} Filter An op, or one type of an op.
 * @property {string} name
 * @property {string} op
 * @property {string} description
 * @property {Schema[]} keys
 * @property {Schema[]} rules Its `x-rules`.
 * @property {Values} selector The `op` and `type` that choose it.
 * @property {Values} example
 * @property {Map<unknown, Values>} kernels The keys that each named kernel stands for.
 *
 * @typedef {object} Catalogue
 * @property {Filter[]} filters
 * @property {Schema[]} outputKeys
 * @property {Schema[]} fileKeys Those output keys that each of several results has for itself.
 * @property {Schema[]} requestKeys The other output keys.
 * @property {string[]} opsWithRoutes
 * @property {number} maxSteps
 * @property {number} maxResults
 * @property {number} maxBody
 * @property {boolean} hasGpu
 * @property {string[]} finds What the server has the models to find.
 * @property {import("./upload.js").Upload} sample
 */

/**
 * The keys of an object that can be varied. A list of objects has theirs as its `members`.
 * @param {Schema} schema
 * @returns {Schema[]}
 */
function keysOf(schema) {
  return Object.values(schema.properties)
    .filter((key) => !["op", "type"].includes(key.title))
    .map((key) => ({
      ...key,
      default: key.default ?? key["x-default"],
      description: key.description.replace(/ Default: \S+$/, ""), // The control shows it.
      isRequired: schema.required?.includes(key.title),
      members: key.items?.properties && keysOf(key.items),
    }));
}

/**
 * @param {Schema[]} keys
 * @param {Values} entry
 */
function readKernel(keys, entry) {
  try {
    return plain(readValues(keys, entry));
  } catch {
    return {}; // Its name still works, since the server reads the entry. It only has no grid.
  }
}

/**
 * @param {Schema} schema
 * @param {Record<string, Values>} named
 * @returns {Filter}
 */
function filterOf(schema, named) {
  const keys = keysOf(schema);
  // An example's regions and its overlay have nothing to do with the user's picture.
  const { op, type, regions, source, ...example } = schema.examples[0];
  const takesKernel = keys.some((key) => key["x-kind"] === "kernel");
  const entries = takesKernel ? Object.entries(named) : [];
  return Object.freeze({
    name: schema.title,
    op,
    description: schema.description,
    keys,
    rules: schema["x-rules"] ?? [],
    selector: type ? { op, type } : { op },
    example,
    kernels: new Map(entries.map(([name, entry]) => [name, readKernel(keys, entry)])),
  });
}

/**
 * @param {Schema} openapi
 * @param {Values} info As from /info.
 * @param {Record<string, Values>} named As from /kernels.
 * @param {Catalogue["sample"]} sample
 * @returns {Catalogue}
 */
export function readCatalogue(openapi, info, named, sample) {
  const { schemas } = openapi.components;
  /** @type {(schema: Schema) => Filter[]} */
  const filtersIn = (schema) => {
    if (schema.$ref) return filtersIn(schemas[schema.$ref.split("/").pop()]);
    return schema.oneOf ? schema.oneOf.flatMap(filtersIn) : [filterOf(schema, named)];
  };
  const filters = filtersIn(schemas.Step);
  const outputKeys = keysOf(schemas.Output);
  const fileKeys = outputKeys.filter(({ title }) => title in schemas.NamedOutput.properties);
  const { steps, outputs } = schemas.ProcessSpec.properties;
  return {
    filters,
    outputKeys,
    fileKeys,
    requestKeys: outputKeys.filter((key) => !fileKeys.includes(key)),
    opsWithRoutes: filters.map(({ op }) => op).filter((op) => openapi.paths[`/${op}`]?.post),
    maxSteps: steps.maxItems,
    maxResults: outputs.maxItems,
    maxBody: info.limits.max_body,
    hasGpu: info.backend !== "cpu",
    finds: info.find,
    sample,
  };
}

/** @type {(filter: Filter, name: string) => Schema | undefined} */
export const keyNamed = ({ keys }, name) => keys.find(({ title }) => title === name);

/** @type {(keys: Schema[]) => Values} */
export const defaultsOf = (keys) => Object.fromEntries(keys.map((key) => [key.title, key.default]));

/** @type {(values: Values, keys: Schema[]) => Values} Those of the values that these keys name. */
export const valuesFor = (values, keys) =>
  Object.fromEntries(
    keys.flatMap(({ title }) => (title in values ? [[title, values[title]]] : [])),
  );

/** @type {(catalogue: Catalogue, op: string) => Filter} */
export const filterNamed = ({ filters }, op) =>
  /** @type {Filter} */ (filters.find((filter) => filter.op === op));
