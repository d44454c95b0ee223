// Reads the filters and their keys from the OpenAPI document. Its x- properties, which tell a form
// how to show a key, are explained in filter/spec/schema.h.

/**
 * @typedef {Record<string, any>} Schema A JSON Schema. For a key, `title` is the key's name.
 * @typedef {Record<string, any>} Values Keys of a spec, as they are sent.
 *
 * @typedef {object} Filter An op, or one type of an op.
 * @property {string} name
 * @property {string} op
 * @property {string} description
 * @property {Schema[]} keys
 * @property {Values} selector The `op` and `type` that choose it.
 * @property {Values} example
 *
 * @typedef {object} Catalogue
 * @property {Filter[]} filters
 * @property {Schema[]} outputKeys
 * @property {string[]} opsWithRoutes
 * @property {number} maxSteps
 */

// The page has no control for these kinds of key, and no place to show these text formats.
const KINDS_LEFT_OUT = ["picture", "box", "points"];
const FORMATS_LEFT_OUT = ["thumbhash", "blurhash"];

/** @param {Schema} key */
const hasControl = (key) => !KINDS_LEFT_OUT.includes(key["x-kind"]);

/**
 * The keys of an object that a user of the page can vary.
 * @param {Schema} schema
 * @returns {Schema[]}
 */
export function keysOf(schema) {
  return Object.values(schema.properties)
    .filter((key) => !("const" in key) && hasControl(key))
    .map((key) => ("x-default" in key ? { ...key, default: key["x-default"] } : key))
    .map((key) => ({ ...key, isRequired: schema.required?.includes(key.title) }));
}

/**
 * @param {Schema} schema
 * @returns {Filter}
 */
function filterOf(schema) {
  // An example's regions were not drawn on the user's picture.
  const { op, type, regions, ...example } = schema.examples[0];
  const selector = type ? { op, type } : { op };
  const { title: name, description } = schema;
  return { name, op, description, keys: keysOf(schema), selector, example };
}

/** @param {Schema} key */
function withoutTextFormats(key) {
  if (key.title !== "format") return key;
  /** @type {string[]} */
  const formats = key.enum;
  return { ...key, enum: formats.filter((name) => !FORMATS_LEFT_OUT.includes(name)) };
}

/**
 * @param {Schema} openapi
 * @returns {Catalogue}
 */
export function readCatalogue(openapi) {
  const { schemas } = openapi.components;
  /** @type {(schema: Schema) => Filter[]} */
  const filtersIn = (schema) => {
    if (schema.$ref) return filtersIn(schemas[schema.$ref.split("/").pop()]);
    if (schema.oneOf) return schema.oneOf.flatMap(filtersIn);
    /** @type {string[]} */
    const required = schema.required ?? [];
    return required.every((name) => hasControl(schema.properties[name])) ? [filterOf(schema)] : [];
  };
  const filters = filtersIn(schemas.Step);
  return {
    filters,
    outputKeys: keysOf(schemas.Output).map(withoutTextFormats),
    opsWithRoutes: filters.map(({ op }) => op).filter((op) => openapi.paths[`/${op}`]?.post),
    maxSteps: schemas.ProcessSpec.properties.steps.maxItems,
  };
}
