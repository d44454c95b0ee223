#include "server/http/access.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "server/callers/keys.h"

struct access {
    struct api_keys keys;
};

struct access *access_create(const struct settings *settings, struct error *error)
{
    struct access *access = calloc(1, sizeof *access);
    if (!access) {
        fail_out_of_memory(error);
        return NULL;
    }
    if (api_keys_load(&access->keys, settings, error))
        return access;
    access_destroy(access);
    return NULL;
}

void access_destroy(struct access *access)
{
    if (!access)
        return;
    api_keys_free(&access->keys);
    free(access);
}

bool access_needs_key(const struct access *access)
{
    return access->keys.count > 0;
}

bool access_authorize(struct access *access, const char *authorization, struct caller *caller,
                      struct error *error)
{
    *caller = (struct caller){0};
    if (!access_needs_key(access))
        return true;
    struct bytes bearer = text_trim(text_of(authorization ? authorization : ""));
    if (!text_skip(&bearer, "Bearer "))
        return fail(error, ERROR_UNAUTHORIZED,
                    "this server needs an API key; send the header Authorization: Bearer KEY");
    const struct api_key *key = api_keys_find(&access->keys, text_trim(bearer));
    if (!key)
        return fail(error, ERROR_UNAUTHORIZED, "the API key is not one of this server's");
    caller->known = true;
    memcpy(caller->name, key->name, sizeof caller->name);
    return true;
}
