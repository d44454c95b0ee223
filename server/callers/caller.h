/* Who sent a request, and what it may ask for, as its Authorization header shows. It owns nothing,
 * and does not change when the keys and secrets are read again. */
#pragma once

#include "core/digest.h"
#include "server/callers/word_list.h"

enum { LONGEST_LOGGED_SUBJECT = 128 };

enum caller_kind { CALLER_UNKNOWN, CALLER_KEY, CALLER_SUBJECT, CALLER_TOKEN };

/* The same for all requests that share one jobs_per_caller allowance. */
struct caller_id {
    enum caller_kind kind;
    uint8_t digest[DIGEST_BYTES]; /* Of the key, the `sub`, or a token that has none. */
};

/* All zero for a request with no valid key or token. */
struct caller {
    struct caller_id id;
    /* The operator's name for its key or its token's secret, and so safe as a metric label. */
    char name[LONGEST_CALLER_NAME + 1];

    /* From a token. */
    char subject[LONGEST_LOGGED_SUBJECT + 1]; /* `sub`, cut to fit. For the log, never metrics. */
    size_t max_body, max_pixels;              /* 0 if it does not say. */
    struct bytes claims_with_spec; /* Base64, within the header. Empty without a `spec` claim. */
};

static inline struct caller_id caller_id_of(enum caller_kind kind, struct bytes text)
{
    struct caller_id id = {.kind = kind};
    digest_sha256(text, id.digest);
    return id;
}

/* A token's limit can only lower the server's. */
static inline size_t caller_limit(size_t claimed, size_t servers)
{
    return claimed ? MIN(claimed, servers) : servers;
}
