#include "server/service.h"

struct engine_status service_engine_status(const struct service *service)
{
    if (service->state == SERVICE_STARTING)
        return (struct engine_status){0};
    return engine_status(service->engine);
}

bool service_check_open(const struct service *service, enum service_state closed_from,
                        struct error *error)
{
    const enum service_state state = service->state;
    if (state == SERVICE_STARTING)
        return fail(error, ERROR_OVERLOADED, "the server is starting; try again shortly");
    return state < closed_from ||
           fail(error, ERROR_DRAINING, "the server is shutting down; try again");
}

const char *stage_name(enum stage stage)
{
    static const char *const names[STAGE_COUNT] = {"queue", "decode", "filter", "encode"};
    return names[stage];
}

const char *backend_name(enum backend backend)
{
    static const char *const names[] = {
        [BACKEND_AUTO] = "none", [BACKEND_GPU] = "gpu", [BACKEND_CPU] = "cpu"};
    return names[backend];
}
