#include "server/http/admission.h"

#include <string.h>

#include "server/http/access.h"
#include "server/image/permit.h"

/* Checks that Content-Length could fit. It evicts nobody yet, since the bytes may never come. */
static bool check_memory(const struct request *request, struct error *error)
{
    const size_t wanted = memory_reserved() + request->body.announced, limit = memory_limit();
    return wanted <= limit ||
           wanted - limit <= watchdog_evictable_bytes(request->connection->watchdog) ||
           fail_budget_full(error);
}

static bool check_room(const struct request *request, struct error *error)
{
    const struct connection *connection = request->connection;
    const struct service *service = connection->service;
    /* While draining, a connection's first request is still served: its client connected before the
     * port closed, and a proxy will not always retry a request that it has sent. */
    const enum service_state closed_from =
        connection->has_answered ? SERVICE_DRAINING : SERVICE_STOPPING;
    if (!check_memory(request, error) || !service_check_open(service, closed_from, error))
        return false;
    return !engine_status(service->engine).full ||
           fail(error, ERROR_OVERLOADED, "the server's queue is full; try again shortly");
}

/* The quota is checked first, so that a caller that has filled the queue gets 429 and not 503. */
static bool admit_job(struct request *request, struct error *error)
{
    struct service *service = request->connection->service;
    const char *authorization = head_value(request->connection->mhd, "Authorization");
    if (request->route->fetches
            ? !permit_image(request, error)
            : !access_authorize(service->access, authorization, &request->caller, error))
        return false;
    request->body.limit = caller_limit(request->caller.max_body, service->max_body);
    if (!upload_check_size(&request->body, request->body.announced, error) ||
        !quota_take(&service->quota, &request->place, &request->caller.id, error))
        return false;
    if (check_room(request, error))
        return true;
    quota_give_back(&service->quota, &request->place);
    return false;
}

bool admission_check(struct request *request)
{
    struct error *error = &request->result.error;
    char path[sizeof request->target.path];
    head_decode_path(&request->target, path);
    request->route = route_find(path, error);
    if (!request->route)
        return false;
    const char *method = request->method;
    const bool is_taken = route_takes_upload(request->route)
                              ? strcmp(method, "POST") == 0
                              : strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (is_taken && !route_is_page(request->route))
        return admit_job(request, error);
    if (!is_taken && strcmp(method, "OPTIONS") != 0)
        fail(error, ERROR_METHOD_NOT_ALLOWED, "%s takes only %s", request->route->path,
             route_methods(request->route));
    return false;
}
