#include "server/pages/openapi_request.h"

#include <string.h>

#include "codec/codec.h"
#include "server/image/keys.h"

#define DEFAULT_CLAUSE " Default: "

static const struct {
    const char *spec, *json_body;
} job_schemas[] = {
    [SPEC_BLUR] = {"BlurSpec", "BlurRequest"},
    [SPEC_CONVOLVE] = {"ConvolveSpec", "ConvolveRequest"},
    [SPEC_REDACT] = {"RedactSpec", "RedactRequest"},
    [SPEC_PROCESS] = {"ProcessSpec", "ProcessRequest"},
};

/* Moves a key's `default` to `x-default` and to its description. Generated clients take a key with
 * a default to be required, or send it unasked, which gets 403 beside a token's `spec`. */
static void move_default(struct document *document, cJSON *key)
{
    cJSON *preset = cJSON_DetachItemFromObjectCaseSensitive(key, "default");
    if (!preset)
        return;
    char json[64] = "", description[1024];
    cJSON_PrintPreallocated(preset, json, sizeof json, false);
    snprintf(description, sizeof description, "%s" DEFAULT_CLAUSE "%s.",
             text_in(key, "description"), cJSON_IsString(preset) ? preset->valuestring : json);
    set_text(document, key, "description", description);
    set(document, key, "x-default", preset);
}

static void drop_missing_formats(cJSON *formats)
{
    for (cJSON *format = cJSON_GetArrayItem(formats, 0), *next; format; format = next) {
        next = format->next;
        const struct codec *codec = codec_named(format->valuestring);
        if (codec && !codec_writes(codec))
            cJSON_Delete(cJSON_DetachItemViaPointer(formats, format));
    }
}

void openapi_adapt_keys(struct document *document, cJSON *node)
{
    const cJSON *properties = member(node, "properties");
    drop_missing_formats(member(member(properties, "format"), "enum"));
    cJSON *item;
    cJSON_ArrayForEach (item, properties)
        move_default(document, item);
    cJSON_ArrayForEach (item, node)
        openapi_adapt_keys(document, item);
}

/* One name can have several meanings: `radius` differs between types of blur. `keys` maps each name
 * to a list of its schemas. This adds `key` to its list, unless an equal schema is there. */
static void collect_key(struct document *document, cJSON *keys, const cJSON *key)
{
    cJSON *meanings = member(keys, key->string), *copy = cJSON_Duplicate(key, true);
    if (!meanings)
        meanings = set(document, keys, key->string, cJSON_CreateArray());
    /* Some tools send examples unasked, and blurd refuses a key that the chosen type lacks. */
    cJSON_DeleteItemFromObjectCaseSensitive(copy, "examples");
    const cJSON *meaning;
    cJSON_ArrayForEach (meaning, meanings) {
        if (cJSON_Compare(meaning, copy, true)) {
            cJSON_Delete(copy);
            return;
        }
    }
    set(document, meanings, NULL, copy);
}

/* Gathers the keys of a schema and of those that it combines. */
static void collect_keys(struct document *document, cJSON *keys, const char *name)
{
    const cJSON *schema = member(document->schemas, name), *item;
    const cJSON *properties = member(schema, "properties");
    cJSON_ArrayForEach (item, properties)
        if (strcmp(item->string, "op") != 0)
            collect_key(document, keys, item);
    const cJSON *parts = member(schema, member(schema, "allOf") ? "allOf" : "oneOf");
    cJSON_ArrayForEach (item, parts)
        if (member(item, "$ref"))
            collect_keys(document, keys, text_in(item, "$ref") + strlen(SCHEMAS));
}

/* Gives `holder` the key's one schema, or one that allows any of its meanings, and returns it. */
static cJSON *set_meanings(struct document *document, cJSON *holder, const char *name,
                           const cJSON *meanings)
{
    if (cJSON_GetArraySize(meanings) == 1)
        return set(document, holder, name, cJSON_Duplicate(meanings->child, true));
    cJSON *schema = OBJECT_AT(document, holder, name);
    set(document, schema, "anyOf", cJSON_Duplicate(meanings, true));
    return schema;
}

/* In a query, clients spell a pair as the key twice, which blurd refuses. So there a key that may
 * be a number or a pair is described as a number. */
static void leave_out_pairs(struct document *document, cJSON *schema)
{
    cJSON *alternatives = member(schema, "anyOf"), *alternative;
    if (strstr(text_in(schema, "x-kind"), "-or-pair")) {
        set_text(document, schema, "type", text_in(cJSON_GetArrayItem(alternatives, 0), "type"));
        cJSON_DeleteItemFromObjectCaseSensitive(schema, "anyOf");
        cJSON_DeleteItemFromObjectCaseSensitive(schema, "x-kind");
        return;
    }
    cJSON_ArrayForEach (alternative, alternatives)
        leave_out_pairs(document, alternative);
}

static void add_query_key(struct document *document, cJSON *parameters, const cJSON *meanings)
{
    const cJSON *first = cJSON_GetArrayItem(meanings, 0);
    const bool alone = cJSON_GetArraySize(meanings) == 1;
    /* A kernel is either JSON or a bare name, and no one kind of parameter describes both. */
    if (strcmp(text_in(first, "x-kind"), "kernel") == 0) {
        set_template(document, parameters, NULL, "kernel parameter");
        return;
    }
    cJSON *parameter = set_template(document, parameters, NULL, "key parameter");
    set_text(document, parameter, "name", meanings->string);
    if (alone || member(first, "const"))
        set_text(document, parameter, "description", text_in(first, "description"));
    cJSON *holder = member(first, "items")
                        ? OBJECT_AT(document, parameter, "content", "application/json")
                        : parameter;
    leave_out_pairs(document, set_meanings(document, holder, "schema", meanings));
}

static void add_query(struct document *document, cJSON *operation, const char *spec,
                      const cJSON *keys)
{
    cJSON *parameters = member(operation, "parameters");
    cJSON *whole = set_template(document, parameters, NULL, "spec parameter");
    refer(document, OBJECT_AT(document, whole, "content", "application/json", "schema"), SCHEMAS,
          spec);

    const cJSON *meanings;
    cJSON_ArrayForEach (meanings, keys)
        add_query_key(document, parameters, meanings);
}

/* The form lists every key. TypeScript accepts a body that fits any of the three kinds, so if the
 * form left a key open, a JSON body with a wrong value for it would compile too. */
static void add_form(struct document *document, cJSON *form, enum spec_kind job, const cJSON *keys)
{
    cJSON *parts = OBJECT_AT(document, form, "schema", "properties");
    refer(document, OBJECT_AT(document, parts, "spec"), SCHEMAS, job_schemas[job].spec);
    const cJSON *meanings;
    cJSON_ArrayForEach (meanings, keys) {
        if (member(set_meanings(document, parts, meanings->string, meanings), "items"))
            set_text(document, OBJECT_AT(document, form, "encoding", meanings->string),
                     "contentType", "application/json");
    }
    if (job == SPEC_CONVOLVE)
        set_template(document, parts, "kernel", "kernel part");
    set_template(document, parts, "mask", job == SPEC_PROCESS ? "named mask part" : "mask part");
}

/* The JSON body is the spec plus `image`. The spec's schema refuses unknown keys, so it must be
 * copied: a $ref to it would refuse `image`. */
static void add_json_body(struct document *document, cJSON *media_type, enum spec_kind job)
{
    const char *spec = job_schemas[job].spec, *name = job_schemas[job].json_body;
    cJSON *body = set(document, document->schemas, name,
                      cJSON_Duplicate(member(document->schemas, spec), true));
    set_text(document, body, "title", name);
    set_template(document, member(body, "properties"), "image", "base64 image");
    set_text(document, set(document, body, "required", cJSON_CreateArray()), NULL, "image");
    refer(document, OBJECT_AT(document, media_type, "schema"), SCHEMAS, name);
}

void openapi_add_request(struct document *document, cJSON *operation, enum spec_kind job)
{
    const char *spec = job_schemas[job].spec;
    const cJSON *bodies = OBJECT_AT(document, operation, "requestBody", "content");
    cJSON *keys = cJSON_CreateObject();
    collect_keys(document, keys, spec);
    add_query(document, operation, spec, keys);
    add_form(document, member(bodies, "multipart/form-data"), job, keys);
    cJSON_Delete(keys);
    add_json_body(document, member(bodies, "application/json"), job);
}

/* For a key whose default in a URL is not its usual one. */
static void change_default(struct document *document, cJSON *keys, const char *name, cJSON *preset)
{
    cJSON *key = cJSON_GetArrayItem(member(keys, name), 0);
    char *description = cJSON_GetStringValue(member(key, "description"));
    char *usual = description ? strstr(description, DEFAULT_CLAUSE) : NULL;
    if (usual)
        *usual = '\0';
    set(document, key, "default", preset);
    move_default(document, key);
}

void openapi_add_image_query(struct document *document, cJSON *operation)
{
    const char *spec = job_schemas[SPEC_PROCESS].spec;
    cJSON *keys = cJSON_CreateObject();
    for (const struct short_step *step = short_steps; step < short_steps + SHORT_STEP_COUNT;
         step++) {
        const cJSON *properties = member(member(document->schemas, step->schema), "properties");
        for (const char *const *name = step->keys; properties && *name; name++)
            collect_key(document, keys, member(properties, *name));
        if (step->off)
            change_default(document, keys, step->off, cJSON_CreateFalse());
    }
    collect_keys(document, keys, spec);
    change_default(document, keys, "format", cJSON_CreateString("auto"));
    add_query(document, operation, spec, keys);
    cJSON_Delete(keys);
    /* Clients write parameters in this order, and the signature must be last. */
    set_template(document, member(operation, "parameters"), NULL, "exp parameter");
    set_template(document, member(operation, "parameters"), NULL, "sig parameter");
}
