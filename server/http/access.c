#include "server/http/access.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/text.h"
#include "server/callers/keys.h"
#include "server/callers/signature.h"
#include "server/callers/token.h"

struct access {
    bool needs_key;
    const char *audience;
    pthread_rwlock_t lock; /* Guards the rest. It is never held while a file is read. */
    struct api_keys keys;
    struct word_list secrets;
};

bool access_load_keys(struct access *access, const struct settings *settings, struct error *error)
{
    struct api_keys keys;
    const bool ok = api_keys_load(&keys, settings, error);
    if (ok) {
        pthread_rwlock_wrlock(&access->lock);
        const struct api_keys old = access->keys;
        access->keys = keys;
        pthread_rwlock_unlock(&access->lock);
        keys = old;
    }
    api_keys_free(&keys);
    return ok;
}

bool access_load_secrets(struct access *access, const struct settings *settings,
                         struct error *error)
{
    const struct word_source source = {"token_secrets", settings->token_secrets,
                                       settings->token_secrets_file, "secret", SHORTEST_SECRET};
    struct word_list secrets = {0};
    const bool ok = word_list_load(&secrets, &source, error);
    if (ok) {
        pthread_rwlock_wrlock(&access->lock);
        const struct word_list old = access->secrets;
        access->secrets = secrets;
        pthread_rwlock_unlock(&access->lock);
        secrets = old;
    }
    word_list_free(&secrets);
    return ok;
}

struct access *access_create(const struct settings *settings, struct error *error)
{
    struct access *access = malloc(sizeof *access);
    if (!access) {
        fail_out_of_memory(error);
        return NULL;
    }
    *access =
        (struct access){.audience = settings->token_audience, .lock = PTHREAD_RWLOCK_INITIALIZER};
    if (!access_load_keys(access, settings, error) ||
        !access_load_secrets(access, settings, error)) {
        access_destroy(access);
        return NULL;
    }
    access->needs_key = access->keys.count > 0 || access->secrets.count > 0;
    return access;
}

void access_destroy(struct access *access)
{
    if (!access)
        return;
    api_keys_free(&access->keys);
    word_list_free(&access->secrets);
    free(access);
}

bool access_needs_key(const struct access *access)
{
    return access->needs_key;
}

static bool identify(const struct access *access, struct bytes authorization, struct caller *caller,
                     struct error *error)
{
    const bool takes_tokens = access->secrets.count > 0;
    if (!text_skip(&authorization, "Bearer "))
        return fail(error, ERROR_UNAUTHORIZED, "this server needs %s; send the header %s",
                    takes_tokens ? "a token or an API key" : "an API key",
                    takes_tokens ? "Authorization: Bearer TOKEN" : "Authorization: Bearer KEY");
    const struct bytes bearer = text_trim(authorization);

    /* Keys come first, since one may have two dots in it. */
    const struct api_key *key = api_keys_find(&access->keys, bearer);
    if (key) {
        caller->id = key->id;
        memcpy(caller->name, key->name, sizeof caller->name);
        return true;
    }
    if (!token_is_meant(bearer))
        return fail(error, ERROR_UNAUTHORIZED, "the API key is not one of this server's%s",
                    takes_tokens ? ", nor is it a token, which has three parts" : "");
    if (!takes_tokens)
        return fail(error, ERROR_UNAUTHORIZED,
                    "the API key is not one of this server's, and it is not set to take tokens");
    return token_read(bearer, &access->secrets, access->audience, clock_since_1970(), caller,
                      error);
}

bool access_authorize(struct access *access, const char *authorization, struct caller *caller,
                      struct error *error)
{
    *caller = (struct caller){0};
    if (!access->needs_key)
        return true;
    pthread_rwlock_rdlock(&access->lock);
    const bool known =
        identify(access, text_trim(text_of(authorization ? authorization : "")), caller, error);
    pthread_rwlock_unlock(&access->lock);
    return known;
}

bool access_check_signature(struct access *access, struct bytes text, struct bytes signature,
                            struct caller *caller)
{
    pthread_rwlock_rdlock(&access->lock);
    const struct word *secret = signature_find_secret(&access->secrets, text, signature);
    if (secret)
        memcpy(caller->name, secret->name, sizeof caller->name);
    pthread_rwlock_unlock(&access->lock);
    return secret != NULL;
}
