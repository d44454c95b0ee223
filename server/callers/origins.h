/* The origins whose pages may call: the cors_origins setting. One thread loads them; after that any
 * may ask. */
#pragma once

#include "server/callers/word_list.h"

struct origins {
    struct word_list listed;
    bool any;
};

/* `setting` may be NULL. Call origins_free() after either outcome. */
bool origins_load(struct origins *origins, const char *setting, struct error *error);
void origins_free(struct origins *origins);

/* Takes an Origin header, or NULL. Returns Access-Control-Allow-Origin's value, which is `origin`
 * itself or "*", or NULL if the origin is not allowed. */
const char *origins_allow(const struct origins *origins, const char *origin);

/* Whether that value depends on the request. */
bool origins_vary(const struct origins *origins);
