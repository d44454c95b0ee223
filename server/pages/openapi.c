#include "server/pages/openapi.h"

#include <pthread.h>
#include <string.h>

#include "codec/codec.h"
#include "core/embed.h"
#include "core/json.h"
#include "filter/spec/schema.h"
#include "server/http/access.h"
#include "server/http/problem.h"
#include "server/http/routes.h"

#define SCHEMAS "#/components/schemas/"

EMBED_FILE(base_document, "server/pages/openapi_base.json")

/* Every function accepts a NULL node, so running out of memory is checked once, at the end. */
struct document {
    cJSON *schemas;
    const cJSON *templates; /* Parts of operations, to be copied and completed. */
    bool failed;
};

static const struct {
    const char *spec, *json_body;
} job_schemas[] = {
    [SPEC_BLUR] = {"BlurSpec", "BlurRequest"},
    [SPEC_CONVOLVE] = {"ConvolveSpec", "ConvolveRequest"},
    [SPEC_PROCESS] = {"ProcessSpec", "ProcessRequest"},
};

static cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static const char *text_in(const cJSON *object, const char *name)
{
    const char *text = cJSON_GetStringValue(member(object, name));
    return text ? text : "";
}

/* json_add(), replacing any member of that name. */
static cJSON *set(struct document *document, cJSON *parent, const char *name, cJSON *item)
{
    if (name)
        cJSON_DeleteItemFromObjectCaseSensitive(parent, name);
    return json_add(parent, name, item, &document->failed);
}

static void set_text(struct document *document, cJSON *parent, const char *name, const char *text)
{
    set(document, parent, name, cJSON_CreateString(text));
}

static cJSON *set_template(struct document *document, cJSON *parent, const char *name,
                           const char *template)
{
    return set(document, parent, name,
               cJSON_Duplicate(member(document->templates, template), true));
}

/* Follows a list of names down from `parent`, making any object that is missing. */
#define OBJECT_AT(document, parent, ...) \
    object_at(document, parent, (const char *const[]){__VA_ARGS__, NULL})

static cJSON *object_at(struct document *document, cJSON *parent, const char *const *names)
{
    for (; *names; names++) {
        cJSON *child = member(parent, *names);
        parent = child ? child : set(document, parent, *names, cJSON_CreateObject());
    }
    return parent;
}

static void refer(struct document *document, cJSON *object, const char *prefix, const char *name)
{
    char reference[128];
    snprintf(reference, sizeof reference, "%s%s", prefix, name);
    set_text(document, object, "$ref", reference);
}

/* Errors that share a status share a response. */
static void add_error(struct document *document, cJSON *operation, enum error_code code)
{
    const struct problem_kind *kind = problem_kind(code);
    char status[16], causes[1024];
    snprintf(status, sizeof status, "%u", kind->status);
    cJSON *responses = member(operation, "responses"), *response = member(responses, status);
    if (!response)
        response = set_template(document, responses, status, "error");
    snprintf(causes, sizeof causes, "%s- `%s`: %s\n", text_in(response, "description"), kind->code,
             kind->cause);
    set_text(document, response, "description", causes);

    const char *header = text_in(member(document->templates, "error headers"), kind->code);
    if (*header)
        refer(document, OBJECT_AT(document, response, "headers", header), "#/components/headers/",
              header);
}

static void list_error_codes(struct document *document)
{
    cJSON *schema = OBJECT_AT(document, document->schemas, "Problem", "properties", "code");
    cJSON *codes = set(document, schema, "enum", cJSON_CreateArray());
    for (enum error_code code = 0; code < ERROR_CODE_COUNT; code++)
        if (problem_kind(code)->cause)
            set_text(document, codes, NULL, problem_kind(code)->code);
}

/* Moves a key's `default` to `x-default` and to its description. Generated clients take a key with
 * a default to be required, or send it unasked, which a token that holds the spec forbids. */
static void move_default(struct document *document, cJSON *key)
{
    cJSON *preset = cJSON_DetachItemFromObjectCaseSensitive(key, "default");
    if (!preset)
        return;
    char json[64] = "", description[1024];
    cJSON_PrintPreallocated(preset, json, sizeof json, false);
    snprintf(description, sizeof description, "%s Default: %s.", text_in(key, "description"),
             cJSON_IsString(preset) ? preset->valuestring : json);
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

/* Fits every key at or below `node` to this server and to client generators. */
static void adapt_keys(struct document *document, cJSON *node)
{
    const cJSON *properties = member(node, "properties");
    drop_missing_formats(member(member(properties, "format"), "enum"));
    cJSON *item;
    cJSON_ArrayForEach (item, properties)
        move_default(document, item);
    cJSON_ArrayForEach (item, node)
        adapt_keys(document, item);
}

/* One name can have several meanings: `radius` differs between types of blur. `keys` maps each name
 * to a list of its schemas. This adds `key` to its list, unless an equal schema is there. */
static void collect_key(struct document *document, cJSON *keys, const cJSON *key)
{
    cJSON *meanings = member(keys, key->string), *copy = cJSON_Duplicate(key, true);
    if (!meanings)
        meanings = set(document, keys, key->string, cJSON_CreateArray());
    /* Some tools send an example by themselves, and blurd refuses a key that the chosen type does
     * not use. */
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

/* The form lists every key. A TypeScript client's body may have the type of any of the three
 * bodies, so a key that the form left open could be wrong in the JSON body too, and still compile.
 */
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

static void add_result_types(struct document *document, cJSON *operation, enum spec_kind job)
{
    cJSON *content = OBJECT_AT(document, operation, "responses", "200", "content");
    for (const struct codec *const *codec = codecs; *codec; codec++)
        if (codec_writes(*codec))
            set_template(document, content, (*codec)->media_type,
                         (*codec)->summary_side ? "hash result" : "result");
    if (job == SPEC_PROCESS) {
        set_template(document, content, "multipart/form-data", "results in a form");
        set_template(document, content, "application/zip", "results in a ZIP");
    }
}

static cJSON *add_job(struct document *document, cJSON *path, const struct route *route)
{
    cJSON *operation = set_template(document, path, "post", "job");
    const char *spec = job_schemas[route->job].spec;
    const cJSON *bodies = OBJECT_AT(document, operation, "requestBody", "content");
    cJSON *keys = cJSON_CreateObject();
    collect_keys(document, keys, spec);
    add_query(document, operation, spec, keys);
    add_form(document, member(bodies, "multipart/form-data"), route->job, keys);
    cJSON_Delete(keys);
    add_json_body(document, member(bodies, "application/json"), route->job);
    add_result_types(document, operation, route->job);
    for (enum error_code code = 0; code < ERROR_CODE_COUNT; code++)
        if (problem_kind(code)->cause && code != ERROR_NOT_FOUND)
            add_error(document, operation, code);
    return operation;
}

static cJSON *add_page(struct document *document, cJSON *path, const struct route *route)
{
    cJSON *operation = set_template(document, path, "get", "page");
    char media_type[64];
    snprintf(media_type, sizeof media_type, "%.*s", (int)strcspn(route->media_type, ";"),
             route->media_type);
    set_template(document,
                 OBJECT_AT(document, operation, "responses", "200", "content", media_type),
                 "schema", member(document->templates, route->path) ? route->path : "text");
    add_error(document, operation, ERROR_METHOD_NOT_ALLOWED);
    for (enum error_code code = 0; route->write && code < ERROR_CODE_COUNT; code++)
        if (problem_kind(code)->status == problem_kind(ERROR_OVERLOADED)->status)
            add_error(document, operation, code);
    return operation;
}

static void add_paths(struct document *document, cJSON *root, const struct service *service)
{
    for (const struct route *route = service->routes;
         route < service->routes + service->route_count; route++) {
        cJSON *path = OBJECT_AT(document, root, "paths", route->path);
        cJSON *operation = (route_is_page(route) ? add_page : add_job)(document, path, route);
        set_text(document, operation, "operationId", route->name);
        set_text(document, operation, "summary", route->summary);
    }
}

static char *build_json(const struct service *service)
{
    struct error error;
    cJSON *root = json_parse(base_document(), &error);
    cJSON *templates = cJSON_DetachItemFromObjectCaseSensitive(root, "x-templates");
    cJSON *specs = schema_definitions(SCHEMAS, service->kernels);
    struct document document = {member(member(root, "components"), "schemas"), templates, !specs};

    adapt_keys(&document, specs);
    while (specs && specs->child) {
        cJSON *schema = cJSON_DetachItemViaPointer(specs, specs->child);
        set(&document, document.schemas, schema->string, schema);
    }
    set_text(&document, member(root, "info"), "version", BLURD_VERSION);
    if (!access_needs_key(service->access))
        set(&document, member(root, "security"), NULL, cJSON_CreateObject());
    list_error_codes(&document);
    add_paths(&document, root, service);

    cJSON_Delete(specs);
    cJSON_Delete(templates);
    char *json = document.failed ? NULL : cJSON_PrintUnformatted(root);
    cJSON_Delete(root);
    return json;
}

const char *openapi_json(const struct service *service)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char *kept;
    pthread_mutex_lock(&lock);
    if (!kept)
        kept = build_json(service);
    const char *json = kept;
    pthread_mutex_unlock(&lock);
    return json;
}
