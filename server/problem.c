#include "server/problem.h"

#include <cjson/cJSON.h>

static const struct problem_kind kinds[ERROR_CODE_COUNT] = {
    [ERROR_NONE] = {200, "OK", ""},
    [ERROR_BAD_REQUEST] = {400, "Bad Request", "bad_request"},
    [ERROR_BAD_SPEC] = {400, "Bad Request", "bad_spec"},
    [ERROR_UNAUTHORIZED] = {401, "Unauthorized", "unauthorized"},
    [ERROR_NOT_FOUND] = {404, "Not Found", "not_found"},
    [ERROR_METHOD_NOT_ALLOWED] = {405, "Method Not Allowed", "method_not_allowed"},
    [ERROR_BODY_TOO_LARGE] = {413, "Content Too Large", "body_too_large"},
    [ERROR_UNSUPPORTED_FORMAT] = {415, "Unsupported Media Type", "unsupported_format"},
    [ERROR_CORRUPT_IMAGE] = {422, "Unprocessable Content", "corrupt_image"},
    [ERROR_IMAGE_TOO_LARGE] = {422, "Unprocessable Content", "image_too_large"},
    [ERROR_INTERNAL] = {500, "Internal Server Error", "internal"},
    [ERROR_OVERLOADED] = {503, "Service Unavailable", "overloaded"},
    [ERROR_DRAINING] = {503, "Service Unavailable", "draining"},
    [ERROR_GPU_UNAVAILABLE] = {503, "Service Unavailable", "gpu_unavailable"},
    [ERROR_DEADLINE_EXCEEDED] = {504, "Gateway Timeout", "deadline_exceeded"},
    /* Never sent. Logs and metrics use the number that nginx made customary. */
    [ERROR_STOPPED] = {499, "Client Closed Request", "client_left"},
};

const struct problem_kind *problem_kind(enum error_code code)
{
    return &kinds[code];
}

char *problem_json(const struct error *error)
{
    const struct problem_kind *kind = problem_kind(error->code);
    cJSON *problem = cJSON_CreateObject();
    cJSON_AddNumberToObject(problem, "status", kind->status);
    cJSON_AddStringToObject(problem, "title", kind->title);
    cJSON_AddStringToObject(problem, "code", kind->code);
    if (error->field[0])
        cJSON_AddStringToObject(problem, "field", error->field);
    cJSON_AddStringToObject(problem, "detail", error->detail);
    char *json = cJSON_PrintUnformatted(problem);
    cJSON_Delete(problem);
    return json;
}
