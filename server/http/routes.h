/* The table of paths. A route is a page, read by GET and HEAD, or else a job. A job's image is sent
 * by POST, or fetched from a source for a GET or a HEAD.
 * The table is constant, so any thread may use it. */
#pragma once

#include "server/service.h"

struct route {
    const char *path;
    /* A page has a media type, and one of the two sources below. */
    const char *media_type;
    struct bytes (*file)(void); /* As from EMBED_FILE(). */
    /* Runs on an HTTP thread, so it must be quick and never wait. */
    bool (*write)(const struct service *service, FILE *out, struct error *error);
    const char *security_policy; /* A page's Content-Security-Policy, if it runs in a browser. */
    const struct route *files;   /* Its scripts and styles. The list ends with a NULL path. */
    enum spec_kind job;
    bool fetches;               /* It is the route of every path under its own. */
    const char *name, *summary; /* The id and the summary of its OpenAPI operation. */
};

extern const struct route routes[];
extern const size_t route_count;

/* The route of this path. A failure is ERROR_NOT_FOUND, with a hint. */
const struct route *route_find(const char *path, struct error *error);

/* The route's index in routes[]. A page's file gives the page's index, and NULL gives route_count.
 */
size_t route_index(const struct route *route);

static inline bool route_is_page(const struct route *route)
{
    return route->media_type != NULL;
}

static inline bool route_takes_upload(const struct route *route)
{
    return !route_is_page(route) && !route->fetches;
}

/* The value of an Allow header. */
const char *route_methods(const struct route *route);
