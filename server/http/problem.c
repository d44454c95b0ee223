#include "server/http/problem.h"

#include <cjson/cJSON.h>

static const struct problem_kind kinds[ERROR_CODE_COUNT] = {
    [ERROR_NONE] = {200, "OK", "", NULL},
    [ERROR_BAD_REQUEST] = {400, "Bad Request", "bad_request",
                           "No image, a file that no key uses, broken multipart or base64, or two "
                           "lengths."},
    [ERROR_BAD_SPEC] = {400, "Bad Request", "bad_spec",
                        "Broken JSON, a bad key or value, a picture that was named and not sent, a "
                        "region that holds no pixel, or a mask of labels."},
    [ERROR_UNAUTHORIZED] = {401, "Unauthorized", "unauthorized",
                            "A missing or wrong API key, or a bad or expired token."},
    [ERROR_FORBIDDEN] =
        {403, "Forbidden", "forbidden",
         "The token holds the spec, and the request sent a key or a file beside it; or an image's "
         "URL has expired, or lacks a true signature."},
    [ERROR_NOT_FOUND] = {404, "Not Found", "not_found", "No such route, source or file."},
    [ERROR_METHOD_NOT_ALLOWED] = {405, "Method Not Allowed", "method_not_allowed",
                                  "The route does not take this method."},
    [ERROR_BODY_TOO_LARGE] = {413, "Content Too Large", "body_too_large",
                              "The body or the spec is over its limit."},
    [ERROR_UNSUPPORTED_FORMAT] = {415, "Unsupported Media Type", "unsupported_format",
                                  "The bytes are not in a format that blurd reads."},
    [ERROR_CORRUPT_IMAGE] = {422, "Unprocessable Content", "corrupt_image",
                             "The file is cut short or damaged."},
    [ERROR_IMAGE_TOO_LARGE] = {422, "Unprocessable Content", "image_too_large",
                               "A picture, a step's result or its polygons are over a limit."},
    [ERROR_TOO_MANY_REQUESTS] = {429, "Too Many Requests", "too_many_requests",
                                 "This caller already has as many jobs in hand as it may."},
    [ERROR_INTERNAL] = {500, "Internal Server Error", "internal", "A fault in blurd."},
    [ERROR_MODEL_MISSING] = {501, "Not Implemented", "model_missing",
                             "The server lacks the model for what the request would find."},
    [ERROR_SOURCE_UNAVAILABLE] = {502, "Bad Gateway", "source_unavailable",
                                  "The source failed, was too slow, or answered with a web page."},
    [ERROR_OVERLOADED] = {503, "Service Unavailable", "overloaded",
                          "The server is full, starting or stuck."},
    [ERROR_DRAINING] = {503, "Service Unavailable", "draining", "The server is shutting down."},
    [ERROR_GPU_UNAVAILABLE] = {503, "Service Unavailable", "gpu_unavailable",
                               "The GPU is needed, and cannot take the work."},
    [ERROR_DEADLINE_EXCEEDED] = {504, "Gateway Timeout", "deadline_exceeded",
                                 "The job was not done within the deadline."},
    /* Never sent. Logs and metrics use the number that nginx made customary. */
    [ERROR_STOPPED] = {499, "Client Closed Request", "client_left", NULL},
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
