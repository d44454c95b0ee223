#include "server/pages/pages.h"

#include <cjson/cJSON.h>
#include <stdlib.h>

#include "codec/helper/metadata.h"
#include "filter/planner/coverage.h"
#include "find/models.h"
#include "server/http/access.h"
#include "server/pages/metrics.h"
#include "server/pages/openapi.h"

static bool write_line(FILE *out, const char *text, struct error *error)
{
    return (text && fprintf(out, "%s\n", text) > 0) || fail_out_of_memory(error);
}

bool page_health(const struct service *service, FILE *out, struct error *error)
{
    if (service_engine_status(service).health == ENGINE_STUCK)
        return fail(error, ERROR_OVERLOADED, "a job is stuck; restart this server");
    return write_line(out, "ok", error);
}

bool page_readiness(const struct service *service, FILE *out, struct error *error)
{
    if (service_engine_status(service).health == ENGINE_GPU_LOST)
        return fail(error, ERROR_GPU_UNAVAILABLE, "the GPU is lost, and the server is exiting");
    return service_check_open(service, SERVICE_LEAVING, error) && page_health(service, out, error);
}

static void add_list(cJSON *object, const char *name, const char *const *items)
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (; list && *items; items++)
        cJSON_AddItemToArray(list, cJSON_CreateString(*items));
}

static void add_formats(cJSON *object, const char *name, bool (*can)(const struct codec *codec))
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (const struct codec *const *codec = codecs; list && *codec; codec++)
        if (can(*codec))
            cJSON_AddItemToArray(list, cJSON_CreateString((*codec)->name));
}

static void add_find_targets(cJSON *object, struct engine *engine)
{
    cJSON *list = cJSON_AddArrayToObject(object, "find");
    for (enum find_target target = 0; list && target < FIND_TARGET_COUNT; target++)
        if (engine_finds(engine, target))
            cJSON_AddItemToArray(list, cJSON_CreateString(find_target_name(target)));
}

static void add_limits(cJSON *limits, const struct service *service)
{
    const struct settings *settings = service->settings;
    const struct engine_info *engine = engine_info(service->engine);
    const struct {
        const char *name;
        double value;
    } numbers[] = {
        {"max_body", (double)service->max_body},
        {"max_pixels", (double)settings->max_pixels},
        {"max_side", IMAGE_MAX_SIDE},
        {"max_spec_bytes", SPEC_MAX_BYTES},
        {"max_steps", SPEC_MAX_STEPS},
        {"max_regions", COVERAGE_MAX_REGIONS},
        {"max_corners", POLYGON_MAX_CORNERS},
        {"max_pictures", SPEC_MAX_PICTURES},
        {"max_outputs", PLAN_MAX_RESULTS},
        {"max_jpeg_scans", CODEC_MAX_JPEG_SCANS},
        {"max_profile_bytes", CODEC_MAX_PROFILE_BYTES},
        {"deadline", settings->deadline},
        {"threads", (double)settings->threads},
        {"queue", (double)settings->queue},
        {"memory", (double)settings->memory},
        {"gpu_memory", (double)engine->gpu_memory},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        cJSON_AddNumberToObject(limits, numbers[i].name, numbers[i].value);
    if (settings->jobs_per_caller)
        cJSON_AddNumberToObject(limits, "jobs_per_caller", (double)settings->jobs_per_caller);
}

bool page_info(const struct service *service, FILE *out, struct error *error)
{
    if (!service_check_open(service, SERVICE_STOPPING, error))
        return false;
    const struct engine_info *engine = engine_info(service->engine);
    cJSON *info = cJSON_CreateObject();
    cJSON_AddStringToObject(info, "version", BLURD_VERSION);
    cJSON_AddStringToObject(info, "backend", backend_name(engine->backend));
    cJSON_AddStringToObject(info, "device", engine->device);
    cJSON_AddStringToObject(info, "jpeg_decoder", engine->jpeg_decoder);
    cJSON_AddBoolToObject(info, "needs_api_key", access_needs_key(service->access));
    cJSON *formats = cJSON_AddObjectToObject(info, "formats");
    add_formats(formats, "input", codec_reads);
    add_formats(formats, "output", codec_writes);
    add_list(info, "metadata",
             metadata_is_present() ? metadata_group_names : (const char *[]){NULL});
    add_find_targets(info, service->engine);
    add_limits(cJSON_AddObjectToObject(info, "limits"), service);
    char *json = cJSON_PrintUnformatted(info);
    cJSON_Delete(info);
    const bool ok = write_line(out, json, error);
    free(json);
    return ok;
}

/* The OpenAPI document lists the named kernels, so it is cached with their set. If two threads
 * build it at once, the second frees its copy. */
static const char *document_for(const struct service *service, struct kernel_set *kernels)
{
    char *none = NULL, *built = kernels->openapi ? NULL : openapi_json(service, kernels->library);
    if (built && !atomic_compare_exchange_strong(&kernels->openapi, &none, built))
        free(built);
    return kernels->openapi;
}

bool page_openapi(const struct service *service, FILE *out, struct error *error)
{
    if (!service_check_open(service, SERVICE_STOPPING, error))
        return false;
    struct kernel_set *kernels = named_kernels_borrow(service->kernels);
    const bool ok = write_line(out, document_for(service, kernels), error);
    kernel_set_give_back(kernels);
    return ok;
}

bool page_kernels(const struct service *service, FILE *out, struct error *error)
{
    struct kernel_set *kernels = named_kernels_borrow(service->kernels);
    const bool ok = write_line(out, kernel_library_json(kernels->library), error);
    kernel_set_give_back(kernels);
    return ok;
}

bool page_metrics(const struct service *service, FILE *out, struct error *error)
{
    const struct engine_status engine = service_engine_status(service);
    metrics_write(service->metrics, &engine, service->sources, out);
    return !ferror(out) || fail_out_of_memory(error);
}
