#include "server/reload.h"

#include <sys/stat.h>

#include "server/http/access.h"
#include "server/pages/metrics.h"

static bool load_keys(struct service *service, struct error *error)
{
    return access_load_keys(service->access, service->settings, error);
}

static bool load_secrets(struct service *service, struct error *error)
{
    return access_load_secrets(service->access, service->settings, error);
}

static bool load_kernels(struct service *service, struct error *error)
{
    return named_kernels_load(service->kernels, error);
}

static bool load_presets(struct service *service, struct error *error)
{
    return presets_load(service->presets, error);
}

/* Opening a named pipe with no writer would block the thread that has to take SIGTERM. */
static bool check_not_pipe(const char *setting, const char *path, struct error *error)
{
    struct stat file;
    return stat(path, &file) != 0 || S_ISREG(file.st_mode) ||
           fail(error, ERROR_BAD_SPEC, "%s %s: only a regular file can be read again", setting,
                path);
}

void reload_files(struct service *service)
{
    const struct settings *settings = service->settings;
    const struct {
        const char *setting, *path;
        bool (*load)(struct service *service, struct error *error);
    } files[] = {
        {"api_keys_file", settings->api_keys_file, load_keys},
        {"token_secrets_file", settings->token_secrets_file, load_secrets},
        {"kernels", settings->kernels, load_kernels},
        {"presets", settings->presets, load_presets}, /* Last, since they may name kernels. */
    };
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!files[i].path)
            continue;
        any = true;
        struct error error;
        if (check_not_pipe(files[i].setting, files[i].path, &error) &&
            files[i].load(service, &error)) {
            log_message(LOG_LEVEL_INFO, "reloaded %s %s", files[i].setting, files[i].path);
        } else {
            metrics_count_failed_reload(service->metrics);
            log_message(LOG_LEVEL_ERROR, "not reloaded, so the old contents stay: %s",
                        error.detail);
        }
    }
    if (!any)
        log_message(LOG_LEVEL_INFO, "SIGHUP has no file to reload; settings need a restart");
}
