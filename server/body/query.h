/* Splits a URL's query into keys. Any thread. */
#pragma once

#include "core/memory.h"

struct query_key {
    struct bytes name, value;
};

/* Takes the next key off `query`, undoing '+' and %XX in place. `key` then points into the query's
 * bytes. False when none is left. */
bool query_next(struct buffer *query, struct query_key *key);
