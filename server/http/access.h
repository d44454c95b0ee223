/* Who may call: the API keys. Fixed at start; after that any thread may ask. */
#pragma once

#include "config/settings.h"
#include "server/callers/caller.h"

struct access;

/* Reads api_keys and api_keys_file, and keeps no pointer into `settings`. NULL on
 * failure; no error quotes a key. */
struct access *access_create(const struct settings *settings, struct error *error);
void access_destroy(struct access *access); /* Accepts NULL. */

bool access_needs_key(const struct access *access);

/* Takes an Authorization header, or NULL, and fills `caller`. A failure is ERROR_UNAUTHORIZED. */
bool access_authorize(struct access *access, const char *authorization, struct caller *caller,
                      struct error *error);
