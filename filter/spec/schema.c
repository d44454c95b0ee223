#include "filter/spec/schema.h"

#include <ctype.h>
#include <stdio.h>

#include "core/json.h"
#include "filter/spec/kernel.h"
#include "filter/spec/output_keys.h"
#include "filter/spec/step.h"

/* Every function accepts a NULL node, so running out of memory is checked once, at the end. */
struct schema_writer {
    cJSON *definitions;
    const char *reference_prefix;
    const struct kernel_library *library;
    bool failed;
};

static cJSON *put(struct schema_writer *writer, cJSON *parent, const char *name, cJSON *item)
{
    return json_add(parent, name, item, &writer->failed);
}

static void put_text(struct schema_writer *writer, cJSON *parent, const char *name,
                     const char *text)
{
    put(writer, parent, name, cJSON_CreateString(text));
}

static void put_number(struct schema_writer *writer, cJSON *parent, const char *name, double number)
{
    put(writer, parent, name, cJSON_CreateNumber(number));
}

static cJSON *put_json(struct schema_writer *writer, cJSON *parent, const char *name,
                       const char *json)
{
    struct error error;
    return put(writer, parent, name, json_parse(text_of(json), &error));
}

static cJSON *put_object(struct schema_writer *writer, cJSON *parent, const char *name)
{
    return put(writer, parent, name, cJSON_CreateObject());
}

/* The array of this name, made if need be. */
static cJSON *array_in(struct schema_writer *writer, cJSON *parent, const char *name)
{
    cJSON *array = cJSON_GetObjectItemCaseSensitive(parent, name);
    return array ? array : put(writer, parent, name, cJSON_CreateArray());
}

/* `words` ends with NULL. If it is NULL itself, nothing is put. */
static void put_words(struct schema_writer *writer, cJSON *parent, const char *name,
                      const char *const *words)
{
    for (; words && *words; words++)
        put_text(writer, array_in(writer, parent, name), NULL, *words);
}

static cJSON *put_alternative(struct schema_writer *writer, cJSON *schema)
{
    return put_object(writer, array_in(writer, schema, "anyOf"), NULL);
}

static void put_reference(struct schema_writer *writer, cJSON *schema, const char *name)
{
    char reference[512];
    snprintf(reference, sizeof reference, "%s%s", writer->reference_prefix, name);
    put_text(writer, schema, "$ref", reference);
}

/* Keys that start with '_' are comments. Their pattern goes under a condition that always holds,
 * since a type generator that sees a pattern lets every key through, misspelt ones too. */
static void refuse_other_keys(struct schema_writer *writer, cJSON *schema)
{
    put_object(writer, schema, "if");
    put_json(writer, schema, "then", "{\"patternProperties\": {\"^_\": {}}}");
    put(writer, schema, "unevaluatedProperties", cJSON_CreateFalse());
}

static void describe_range(struct schema_writer *writer, cJSON *schema, const struct key *key)
{
    if (key->min > -KEY_ANY_NUMBER)
        put_number(writer, schema, key->above_min ? "exclusiveMinimum" : "minimum", key->min);
    if (key->max < KEY_ANY_NUMBER)
        put_number(writer, schema, "maximum", key->max);
}

static void describe_number(struct schema_writer *writer, cJSON *schema, const struct key *key)
{
    put_text(writer, schema, "type", key_is_whole(key) ? "integer" : "number");
    if (!key->choices)
        describe_range(writer, schema, key);
    for (const char *const *choice = key->choices; choice && *choice; choice++)
        put_json(writer, array_in(writer, schema, "enum"), NULL, *choice);
}

/* Makes `schema` a list, and returns the empty schema of its items for the caller to fill. */
static cJSON *describe_list(struct schema_writer *writer, cJSON *schema, int fewest, double most)
{
    put_text(writer, schema, "type", "array");
    put_number(writer, schema, "minItems", fewest);
    put_number(writer, schema, "maxItems", most);
    return put_object(writer, schema, "items");
}

static void describe_pair(struct schema_writer *writer, cJSON *schema, const struct key *key)
{
    describe_number(writer, describe_list(writer, schema, 2, 2), key);
}

static void describe_weights(struct schema_writer *writer, cJSON *schema, double most)
{
    put_text(writer, describe_list(writer, schema, 1, most), "type", "number");
}

static void describe_object(struct schema_writer *writer, cJSON *schema, struct key_list keys);

static void describe_kernel(struct schema_writer *writer, cJSON *schema)
{
    cJSON *rows = put_alternative(writer, schema);
    put_text(writer, rows, "title", "rows");
    describe_weights(writer, describe_list(writer, rows, 1, KERNEL_MAX_SIDE), KERNEL_MAX_SIDE);

    cJSON *flat = put_alternative(writer, schema);
    put_text(writer, flat, "title", "flat list");
    describe_weights(writer, flat, KERNEL_MAX_WEIGHTS);

    cJSON *product = put_alternative(writer, schema);
    put_text(writer, product, "title", "outer product");
    describe_object(writer, product, kernel_factor_keys);

    cJSON *name = put_alternative(writer, schema);
    put_text(writer, name, "title", "name");
    put_text(writer, name, "type", "string");
    const cJSON *entries = kernel_library_entries(writer->library), *entry;
    cJSON_ArrayForEach (entry, entries)
        put_text(writer, array_in(writer, name, "enum"), NULL, entry->string);
}

static void describe_text(struct schema_writer *writer, cJSON *schema, const char *pattern)
{
    put_text(writer, schema, "type", "string");
    if (pattern)
        put_text(writer, schema, "pattern", pattern);
}

static void describe_choices(struct schema_writer *writer, cJSON *schema, const struct key *key)
{
    describe_text(writer, schema, NULL);
    put_words(writer, schema, "enum", key->choices);
}

static void describe_colour(struct schema_writer *writer, cJSON *schema, const struct key *key)
{
    describe_text(writer, key->choices ? put_alternative(writer, schema) : schema,
                  "^#?[0-9A-Fa-f]{6}$");
    if (key->choices)
        describe_choices(writer, put_alternative(writer, schema), key);
}

static void describe_points(struct schema_writer *writer, cJSON *schema, double most)
{
    cJSON *pair = describe_list(writer, put_alternative(writer, schema), 3, most);
    put_text(writer, describe_list(writer, pair, 2, 2), "type", "number");
    put_text(writer, describe_list(writer, put_alternative(writer, schema), 6, 2 * most), "type",
             "number");
}

static void describe_values(struct schema_writer *writer, cJSON *schema, const struct key *key)
{
    switch (key->type) {
    case KEY_NUMBER:
    case KEY_INTEGER:
        describe_number(writer, schema, key);
        break;
    case KEY_BOOLEAN:
        put_text(writer, schema, "type", "boolean");
        break;
    case KEY_CHOICE:
        describe_choices(writer, schema, key);
        break;
    case KEY_CHOICES:
        put_text(writer, schema, "type", "array");
        describe_choices(writer, put_object(writer, schema, "items"), key);
        break;
    case KEY_COLOUR:
        describe_colour(writer, schema, key);
        break;
    case KEY_NUMBER_OR_PAIR:
    case KEY_INTEGER_OR_PAIR:
        describe_range(writer, schema, key);
        describe_number(writer, put_alternative(writer, schema), key);
        describe_pair(writer, put_alternative(writer, schema), key);
        break;
    case KEY_NUMBER_PAIR:
    case KEY_INTEGER_PAIR:
        describe_pair(writer, schema, key);
        break;
    case KEY_WEIGHTS:
        describe_weights(writer, schema, key->max);
        break;
    case KEY_KERNEL:
        describe_kernel(writer, schema);
        break;
    case KEY_ELEMENT: {
        cJSON *row = describe_list(writer, schema, 1, ELEMENT_MAX_SIDE);
        put_json(writer, describe_list(writer, row, 1, ELEMENT_MAX_SIDE), "enum", "[0, 1]");
        break;
    }
    case KEY_RECORDS:
        describe_object(writer, describe_list(writer, schema, 0, key->max), key->members);
        break;
    case KEY_BOX:
        put_text(writer, describe_list(writer, schema, 4, 4), "type", "number");
        break;
    case KEY_POINTS:
        describe_points(writer, schema, key->max);
        break;
    case KEY_PICTURE:
        describe_text(writer, schema, NULL);
        break;
    case KEY_NAME:
        describe_text(writer, schema, "^[A-Za-z0-9_-]+$");
        put_number(writer, schema, "maxLength", key->max);
        break;
    case KEY_OUTPUTS:
        put_reference(writer, describe_list(writer, schema, 1, key->max), "NamedOutput");
        break;
    case KEY_STEPS:
        put_reference(writer, describe_list(writer, schema, 0, key->max), "Step");
        break;
    }
}

static cJSON *default_of(const struct key *key)
{
    char colour[16];
    switch (key->type) {
    case KEY_BOOLEAN:
        return cJSON_CreateBool(key->preset != 0);
    case KEY_CHOICE:
        return cJSON_CreateString(key->choices[(int)key->preset]);
    case KEY_NUMBER_PAIR:
        return cJSON_CreateDoubleArray((const double[]){key->preset, key->preset}, 2);
    case KEY_COLOUR:
        if (key->preset < 0)
            return cJSON_CreateString(key->choices[-1 - (int)key->preset]);
        snprintf(colour, sizeof colour, "%06x", (unsigned)key->preset);
        return cJSON_CreateString(colour);
    default:
        return cJSON_CreateNumber(key->preset);
    }
}

static cJSON *put_property(struct schema_writer *writer, cJSON *object, const char *name,
                           const char *help)
{
    cJSON *schema =
        put_object(writer, cJSON_GetObjectItemCaseSensitive(object, "properties"), name);
    put_text(writer, schema, "title", name);
    put_text(writer, schema, "description", help);
    return schema;
}

/* Requires all the keys of at least one way. The shape is for type generators: they would take a
 * bare `anyOf` to widen the object, and they see `required` only beside `properties`. */
static void require_a_way(struct schema_writer *writer, cJSON *object, struct key_list keys)
{
    int count = 0;
    for (size_t i = 0; i < keys.count; i++)
        count = MAX(count, keys.keys[i].way);
    cJSON *rule = count ? put_object(writer, array_in(writer, object, "allOf"), NULL) : NULL;
    for (int way = 1; way <= count; way++) {
        cJSON *schema = put_alternative(writer, rule);
        cJSON *properties = put_object(writer, schema, "properties");
        for (const struct key *key = keys.keys; key < keys.keys + keys.count; key++) {
            if (key->way == way) {
                put_object(writer, properties, key->name);
                put_text(writer, array_in(writer, schema, "required"), NULL, key->name);
            }
        }
    }
}

static void put_keys(struct schema_writer *writer, cJSON *object, struct key_list keys, bool shared)
{
    static const char *const kinds[] = {
        [KEY_NUMBER] = "number",
        [KEY_INTEGER] = "integer",
        [KEY_BOOLEAN] = "boolean",
        [KEY_CHOICE] = "choice",
        [KEY_CHOICES] = "choices",
        [KEY_COLOUR] = "colour",
        [KEY_NUMBER_OR_PAIR] = "number-or-pair",
        [KEY_INTEGER_OR_PAIR] = "integer-or-pair",
        [KEY_NUMBER_PAIR] = "number-pair",
        [KEY_INTEGER_PAIR] = "integer-pair",
        [KEY_WEIGHTS] = "weights",
        [KEY_KERNEL] = "kernel",
        [KEY_ELEMENT] = "element",
        [KEY_RECORDS] = "records",
        [KEY_BOX] = "box",
        [KEY_POINTS] = "points",
        [KEY_PICTURE] = "picture",
        [KEY_NAME] = "name",
        [KEY_STEPS] = "steps",
        [KEY_OUTPUTS] = "outputs",
    };
    for (size_t i = 0; i < keys.count; i++) {
        const struct key *key = &keys.keys[i];
        cJSON *schema = put_property(writer, object, key->name, key->help);
        describe_values(writer, schema, key);
        if (key->presence == KEY_DEFAULTED)
            put(writer, schema, "default", default_of(key));
        if (key->presence == KEY_REQUIRED)
            put_text(writer, array_in(writer, object, "required"), NULL, key->name);
        if (key->example)
            put_json(writer, array_in(writer, schema, "examples"), NULL, key->example);
        put_text(writer, schema, "x-kind", kinds[key->type]);
        if (shared)
            put(writer, schema, "x-shared", cJSON_CreateTrue());
        if (key->alias)
            put_text(writer, schema, "x-alias", key->alias);
        cJSON *synonyms = key->synonyms ? put_object(writer, schema, "x-synonyms") : NULL;
        for (const struct synonym *each = key->synonyms; each && each->word; each++)
            put_text(writer, synonyms, each->word, each->means);
        if (key->usual_max > 0)
            put_number(writer, schema, "x-usual-maximum", key->usual_max);
    }
    require_a_way(writer, object, keys);
}

static void start_object(struct schema_writer *writer, cJSON *schema)
{
    put_text(writer, schema, "type", "object");
    put_object(writer, schema, "properties");
}

static void describe_object(struct schema_writer *writer, cJSON *schema, struct key_list keys)
{
    start_object(writer, schema);
    put_keys(writer, schema, keys, false);
    refuse_other_keys(writer, schema);
}

static cJSON *define(struct schema_writer *writer, const char *name, const char *title,
                     const char *help)
{
    cJSON *schema = put_object(writer, writer->definitions, name);
    put_text(writer, schema, "title", title);
    put_text(writer, schema, "description", help);
    start_object(writer, schema);
    return schema;
}

/* The schema's name: "Blur" for an op, or "BlurBox" for one of its types. */
static struct phrase definition_name(const struct op *op, const struct op *type)
{
    struct phrase name;
    snprintf(name.text, sizeof name.text, "%c%s%c%s", toupper(op->name[0]), op->name + 1,
             type ? toupper(type->name[0]) : '\0', type ? type->name + 1 : "");
    return name;
}

/* Defines an op, or one of its types, as an alternative of `parent`. */
static cJSON *define_alternative(struct schema_writer *writer, cJSON *parent, const struct op *op,
                                 const struct op *type)
{
    const struct phrase name = definition_name(op, type);
    const struct op *own = type ? type : op;
    put_reference(writer, put_object(writer, array_in(writer, parent, "oneOf"), NULL), name.text);
    cJSON *schema = define(writer, name.text, own->name, own->summary);
    cJSON *selector = type ? put_property(writer, schema, "type", op->type_help)
                           : put_property(writer, schema, "op", "What the step does.");
    put_text(writer, selector, "const", own->name);
    return schema;
}

static void put_rule(struct schema_writer *writer, cJSON *schema, const struct rule *rule)
{
    cJSON *item = put_object(writer, array_in(writer, schema, "x-rules"), NULL);
    put_text(writer, item, "key", rule->key);
    put_text(writer, item, rule->excludes ? "excludes" : "needs", rule->other);
    put_text(writer, item, "complaint", rule->complaint);
    put_words(writer, item, "when", rule->when);
    put_words(writer, item, "among", rule->among);
}

/* Adds the op's keys and its example to `schema`, and returns the example. `selectors` is the JSON
 * text of the members that choose this op, which the example starts with. */
static cJSON *describe_op(struct schema_writer *writer, cJSON *schema, const struct op *op,
                          const char *selectors)
{
    static const char *const alpha_rules[] = {
        [ALPHA_STRAIGHT] = "straight", [ALPHA_PREMULTIPLY] = "premultiply", [ALPHA_KEEP] = "keep"};
    put_keys(writer, schema, op->keys, false);
    for (size_t i = 0; i < SHARED_KEYS_COUNT; i++)
        if (op->shared & (1U << i))
            put_keys(writer, schema, *shared_key_lists[i], true);
    for (const struct rule *rule = op->rules; rule && rule->key; rule++)
        put_rule(writer, schema, rule);
    if (!op->alpha_varies)
        put_text(writer, schema, "x-alpha",
                 op->alpha_name ? op->alpha_name : alpha_rules[op->alpha]);
    char example[512];
    snprintf(example, sizeof example, "{%s%s%s", selectors, op->example[1] == '}' ? "" : ", ",
             op->example + 1);
    return put_json(writer, array_in(writer, schema, "examples"), NULL, example);
}

static void define_op(struct schema_writer *writer, cJSON *step, const struct op *op)
{
    cJSON *schema = define_alternative(writer, step, op, NULL);
    if (op != &op_blur && op != &op_convolve && op != &op_redact) /* Their routes imply it. */
        put_text(writer, array_in(writer, schema, "required"), NULL, "op");
    char selectors[128];
    if (!op->types) {
        snprintf(selectors, sizeof selectors, "\"op\": \"%s\"", op->name);
        describe_op(writer, schema, op, selectors);
        return;
    }
    for (const struct op *const *type = op->types; *type; type++) {
        cJSON *variant = define_alternative(writer, schema, op, *type);
        snprintf(selectors, sizeof selectors, "\"op\": \"%s\", \"type\": \"%s\"", op->name,
                 (*type)->name);
        if (op_default_type(op, describe_op(writer, variant, *type, selectors)) != *type)
            put_text(writer, array_in(writer, variant, "required"), NULL, "type");
    }
}

static void define_step(struct schema_writer *writer)
{
    cJSON *step = define(writer, "Step", "step", "One step of a pipeline, named by its op.");
    cJSON *selector = put_property(writer, step, "op", "What the step does.");
    describe_text(writer, selector, NULL);
    put_json(writer, step, "required", "[\"op\"]");
    for (const struct op *const *op = op_registry; *op; op++) {
        put_text(writer, array_in(writer, selector, "enum"), NULL, (*op)->name);
        define_op(writer, step, *op);
    }
    refuse_other_keys(writer, step);
}

static void define_region(struct schema_writer *writer)
{
    cJSON *region = define(writer, "Region", "region", "One item of a step's regions.");
    put_keys(writer, region, regions_keys.keys[REGIONS_LIST].members, false);
    refuse_other_keys(writer, region);
}

/* With a NULL `op`, the spec is a list of steps. */
static void define_spec(struct schema_writer *writer, const char *name, const struct op *op,
                        const char *help)
{
    cJSON *schema = define(writer, name, name, help);
    cJSON *parts = array_in(writer, schema, "allOf");
    if (op) {
        put_reference(writer, put_object(writer, parts, NULL), definition_name(op, NULL).text);
    } else {
        put_keys(writer, schema, (struct key_list){&steps_key, 1}, false);
        put_keys(writer, schema, (struct key_list){&outputs_key, 1}, false);
        put_keys(writer, schema, (struct key_list){&preset_key, 1}, false);
    }
    put_reference(writer, put_object(writer, parts, NULL), "Output");
    refuse_other_keys(writer, schema);
}

static void define_named_output(struct schema_writer *writer)
{
    cJSON *schema = define(writer, "NamedOutput", "named output",
                           "One of several results. Its steps follow the shared ones, and a key "
                           "that it leaves out is the request's.");
    put_keys(writer, schema, (struct key_list){&result_name_key, 1}, false);
    put_keys(writer, schema, (struct key_list){&steps_key, 1}, false);
    put_keys(writer, schema, result_keys(), false);
    cJSON *key, *keys = cJSON_GetObjectItemCaseSensitive(schema, "properties");
    cJSON_ArrayForEach (key, keys)
        cJSON_DeleteItemFromObjectCaseSensitive(key, "default");
    refuse_other_keys(writer, schema);
}

cJSON *schema_definitions(const char *reference_prefix, const struct kernel_library *library)
{
    struct schema_writer writer = {cJSON_CreateObject(), reference_prefix, library, false};
    define_spec(&writer, "BlurSpec", &op_blur, "One blur step, and the output keys.");
    define_spec(&writer, "ConvolveSpec", &op_convolve, "One convolve step, and the output keys.");
    define_spec(&writer, "RedactSpec", &op_redact, "One redact step, and the output keys.");
    define_spec(&writer, "ProcessSpec", NULL, "A list of steps, and the output keys.");

    define_step(&writer);
    define_region(&writer);

    cJSON *output = define(&writer, "Output", "output",
                           "The result's file. A key that its format does not use is ignored.");
    put_keys(&writer, output, output_keys(), false);
    define_named_output(&writer);
    if (!writer.failed)
        return writer.definitions;
    cJSON_Delete(writer.definitions);
    return NULL;
}
