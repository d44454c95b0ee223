/* The API keys. Only their SHA-256 digests are kept and compared, so the time that a search takes
 * tells nothing of any key. One thread loads a set; after that any may search it. */
#pragma once

#include "config/settings.h"
#include "server/callers/caller.h"

struct api_key {
    struct caller_id id;
    char name[LONGEST_CALLER_NAME + 1]; /* May be empty. */
    size_t line;                        /* As in struct word. */
};

struct api_keys {
    struct api_key *keys; /* Sorted by digest, each once. */
    size_t count;
};

/* Reads api_keys and api_keys_file. Call api_keys_free() after either outcome. No error quotes a
 * key. */
bool api_keys_load(struct api_keys *keys, const struct settings *settings, struct error *error);
void api_keys_free(struct api_keys *keys);

/* NULL if `offered` is none of them. */
const struct api_key *api_keys_find(const struct api_keys *keys, struct bytes offered);
