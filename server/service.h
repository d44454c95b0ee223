/* What every request can see of the running server. server.c owns it all; any thread may read. */
#pragma once

#include <stdatomic.h>

#include "config/settings.h"
#include "engine/engine.h"
#include "front/presets.h"
#include "server/callers/origins.h"
#include "server/callers/proxies.h"
#include "server/callers/quota.h"

/* In the order that they happen. */
enum service_state {
    SERVICE_STARTING,
    SERVICE_READY,
    SERVICE_LEAVING,  /* /readyz fails and replies close their connections, but work is taken. */
    SERVICE_DRAINING, /* Nothing listens; only a connection's first request is still taken. */
    SERVICE_STOPPING, /* No work is taken. */
};

/* Only the main thread changes `state`. It sets `engine` before leaving SERVICE_STARTING, and the
 * other plain members before any request. */
struct service {
    const struct settings *settings;
    const struct route *routes; /* For the pages that describe them. */
    size_t route_count;
    struct access *access;
    struct origins origins;
    struct proxies proxies;
    struct quota quota;
    struct named_kernels *kernels;
    struct presets *presets;
    struct sources *sources;
    struct metrics *metrics;
    struct engine *engine;
    size_t max_body; /* The setting, or less where the budget is small. */
    _Atomic enum service_state state;
    atomic_uint suspended;   /* Connections that wait for a fetch, a job, or briefly for memory. */
    unsigned most_suspended; /* Beyond this a job is refused, to keep connections for probes. */
};

/* All zero, and so healthy, while the engine starts. */
struct engine_status service_engine_status(const struct service *service);

/* Fails with ERROR_OVERLOADED while starting, and with ERROR_DRAINING from `closed_from` on. */
bool service_check_open(const struct service *service, enum service_state closed_from,
                        struct error *error);

/* Such as "decode" and "gpu"; BACKEND_AUTO is "none". */
const char *stage_name(enum stage stage);
const char *backend_name(enum backend backend);
