/* The input is a settings file. Flags and variables reach the same reader of values. */
#include <assert.h>
#include <stdlib.h>

#include "server/callers/origins.h"
#include "server/callers/proxies.h"
#include "server/http/access.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings settings = {.threads = 1, .deadline = 1};
    struct error error;
    if (settings_apply_json(&settings, (struct bytes){data, size}, &error)) {
        assert(settings.port <= 65535 && settings.threads >= 1 && settings.deadline > 0);
        /* No file is opened by a name that the fuzzer made up. */
        free(settings.api_keys_file);
        free(settings.token_secrets_file);
        settings.api_keys_file = settings.token_secrets_file = NULL;
        access_destroy(access_create(&settings, &error));
        struct origins origins;
        origins_load(&origins, settings.cors_origins, &error);
        origins_free(&origins);
        struct proxies proxies;
        proxies_load(&proxies, settings.trusted_proxies, &error);
        proxies_free(&proxies);
    }
    settings_free(&settings);
    return 0;
}
