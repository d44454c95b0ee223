#include "server/pages/openapi.h"

#include <string.h>

#include "codec/codec.h"
#include "core/embed.h"
#include "core/json.h"
#include "filter/spec/schema.h"
#include "server/http/access.h"
#include "server/http/problem.h"
#include "server/http/routes.h"
#include "server/image/url.h"
#include "server/pages/openapi_request.h"

EMBED_FILE(base_document, "server/pages/openapi_base.json")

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

static void add_result_types(struct document *document, cJSON *operation, enum spec_kind job)
{
    cJSON *content = OBJECT_AT(document, operation, "responses", "200", "content");
    for (const struct codec *const *codec = codecs; *codec; codec++)
        if (codec_writes(*codec))
            set_template(document, content, (*codec)->media_type,
                         (*codec)->is_record      ? "record result"
                         : (*codec)->summary_side ? "hash result"
                                                  : "result");
    if (job == SPEC_PROCESS) {
        set_template(document, content, "multipart/form-data", "results in a form");
        set_template(document, content, "application/zip", "results in a ZIP");
    }
}

static cJSON *add_job(struct document *document, cJSON *path, const struct route *route)
{
    cJSON *operation = set_template(document, path, "post", "job");
    openapi_add_request(document, operation, route->job);
    add_result_types(document, operation, route->job);
    for (enum error_code code = 0; code < ERROR_CODE_COUNT; code++)
        if (problem_kind(code)->cause && code != ERROR_NOT_FOUND &&
            code != ERROR_SOURCE_UNAVAILABLE)
            add_error(document, operation, code);
    return operation;
}

/* Its result is a job's, with more headers. */
static cJSON *add_image(struct document *document, cJSON *path, const struct route *route)
{
    cJSON *operation = set_template(document, path, "get", "image");
    cJSON *responses = member(operation, "responses");
    const cJSON *job = member(member(document->templates, "job"), "responses"), *header;
    cJSON *result = set(document, responses, "200", cJSON_Duplicate(member(job, "200"), true));
    const cJSON *more = member(member(responses, "304"), "headers");
    cJSON_ArrayForEach (header, more)
        set(document, member(result, "headers"), header->string, cJSON_Duplicate(header, true));
    openapi_add_image_query(document, operation);
    add_result_types(document, operation, route->job);
    for (enum error_code code = 0; code < ERROR_CODE_COUNT; code++)
        if (problem_kind(code)->cause)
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
        cJSON *path = OBJECT_AT(document, root, "paths",
                                route->fetches ? IMAGE_URL_START "{source}/{path}" : route->path);
        cJSON *operation = route->fetches         ? add_image(document, path, route)
                           : route_is_page(route) ? add_page(document, path, route)
                                                  : add_job(document, path, route);
        set_text(document, operation, "operationId", route->name);
        set_text(document, operation, "summary", route->summary);
    }
}

char *openapi_json(const struct service *service, const struct kernel_library *kernels)
{
    struct error error;
    cJSON *root = json_parse(base_document(), &error);
    cJSON *templates = cJSON_DetachItemFromObjectCaseSensitive(root, "x-templates");
    cJSON *specs = schema_definitions(SCHEMAS, kernels);
    struct document document = {member(member(root, "components"), "schemas"), templates, !specs};

    openapi_adapt_keys(&document, specs);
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
