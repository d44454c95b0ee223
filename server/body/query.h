/* Splits a URL's query into keys. Any thread. */
#pragma once

#include "core/memory.h"
#include "filter/spec/spec_keys.h"

struct query_key {
    struct bytes name, value;
};

/* Takes the next key off `query`, undoing '+' and %XX in place. `key` then points into the query's
 * bytes. False when none is left. */
bool query_next(struct buffer *query, struct query_key *key);

/* Adds every key of `query`, which it decodes in place. Fails as adding to `keys` does. */
bool query_read(struct buffer query, struct spec_keys *keys, struct error *error);
