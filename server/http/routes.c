#include "server/http/routes.h"

#include <string.h>

#include "core/text.h"
#include "server/pages/pages.h"
#include "server/pages/playground.h"

const struct route routes[] = {
    {"/blur", .job = SPEC_BLUR, .name = "blur", .summary = "Blur an image"},
    {"/convolve", .job = SPEC_CONVOLVE, .name = "convolve", .summary = "Apply a kernel"},
    {"/redact", .job = SPEC_REDACT, .name = "redact", .summary = "Hide parts of an image"},
    {"/process", .job = SPEC_PROCESS, .name = "process",
     .summary = "Run a list of steps, with one decode and one encode"},
    {"/image", .job = SPEC_PROCESS, .fetches = true, .name = "image",
     .summary = "Filter a file from a source"},
    {"/healthz", "text/plain; charset=utf-8", .write = page_health, .name = "health",
     .summary = "Check that no job is stuck"},
    {"/readyz", "text/plain; charset=utf-8", .write = page_readiness, .name = "readiness",
     .summary = "Check that the server takes work"},
    {"/info", "application/json", .write = page_info, .name = "info",
     .summary = "Read the version, back end, formats and limits"},
    {"/kernels", "application/json", .write = page_kernels, .name = "kernels",
     .summary = "List the named kernels"},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", .write = page_metrics,
     .name = "metrics", .summary = "Read the Prometheus metrics"},
    {"/openapi.json", "application/json", .write = page_openapi, .name = "openapi",
     .summary = "Read this description"},
    {"/", "text/html; charset=utf-8", playground_page, .security_policy = PLAYGROUND_POLICY,
     .files = playground_files, .name = "playground", .summary = "Open the playground"},
};

const size_t route_count = COUNT_OF(routes);

/* The route itself or one of its files, if either has this path. */
static const struct route *match(const struct route *route, const char *path)
{
    for (const struct route *file = route->files; file && file->path; file++)
        if (strcmp(path, file->path) == 0)
            return file;
    const size_t size = strlen(route->path);
    if (strncmp(path, route->path, size) != 0)
        return NULL;
    return path[size] == '\0' || (route->fetches && path[size] == '/') ? route : NULL;
}

static bool fail_no_route(const char *path, struct error *error)
{
    struct suggestion suggestion = {.typed = text_of(path)};
    struct phrase paths = {""};
    for (size_t i = 0; i < route_count; i++) {
        suggestion_offer(&suggestion, routes[i].path);
        phrase_add_item(&paths, routes[i].path);
    }
    struct bytes rest = text_of(path);
    text_skip(&rest, "/");
    const struct bytes name = text_trim(text_cut(&rest, '/'));
    /* "/Blur/" names an op, but that op has a route of its own, which is the better hint. */
    if (spec_is_op(name) && !(suggestion.nearest && text_is(name, suggestion.nearest + 1)))
        return fail(error, ERROR_NOT_FOUND,
                    "there is no such route; send this op to /process as a step, as in "
                    "{\"steps\": [{\"op\": \"%.*s\", ...}]}",
                    TEXT_EXCERPT(name));
    return fail(error, ERROR_NOT_FOUND, "there is no such route%s. The routes are %s",
                suggestion_clause(&suggestion).text, paths.text);
}

const struct route *route_find(const char *path, struct error *error)
{
    for (size_t i = 0; i < route_count; i++) {
        const struct route *found = match(&routes[i], path);
        if (found)
            return found;
    }
    fail_no_route(path, error);
    return NULL;
}

size_t route_index(const struct route *route)
{
    for (size_t i = 0; route && i < route_count; i++)
        if (match(&routes[i], route->path))
            return i;
    return route_count;
}

const char *route_methods(const struct route *route)
{
    return route_takes_upload(route) ? "POST, OPTIONS" : "GET, HEAD, OPTIONS";
}
