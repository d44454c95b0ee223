#include "server/routes.h"

#include <string.h>

#include "core/text.h"
#include "server/pages.h"

const struct route routes[] = {
    {"/blur", .job = SPEC_BLUR},
    {"/convolve", .job = SPEC_CONVOLVE},
    {"/process", .job = SPEC_PROCESS},
    {"/healthz", "text/plain; charset=utf-8", .write = page_health},
    {"/readyz", "text/plain; charset=utf-8", .write = page_readiness},
    {"/info", "application/json", .write = page_info},
    {"/kernels", "application/json", .write = page_kernels},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", .write = page_metrics},
};

const size_t route_count = COUNT_OF(routes);

const struct route *route_find(const char *path, struct error *error)
{
    for (size_t i = 0; i < route_count; i++)
        if (strcmp(path, routes[i].path) == 0)
            return &routes[i];
    struct suggestion suggestion = {.typed = text_of(path)};
    for (size_t i = 0; i < route_count; i++)
        suggestion_offer(&suggestion, routes[i].path);
    fail(error, ERROR_NOT_FOUND, "there is no such route; the nearest is %s", suggestion.nearest);
    return NULL;
}

const char *route_methods(const struct route *route)
{
    return route_is_page(route) ? "GET, HEAD, OPTIONS" : "POST, OPTIONS";
}
