/* Splits a URL's query into keys. */
#pragma once

#include "core/memory.h"

struct query_key {
    struct bytes name, value;
};

/* Takes the next key off `query`, undoing '+' and %XX in place. False when none is left. */
bool query_next(struct buffer *query, struct query_key *key);
