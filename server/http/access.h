/* Who may call: API keys and CORS origins. Fixed at start; after that any thread may ask. */
#pragma once

#include "config/settings.h"

struct access;

/* Reads api_keys, api_keys_file and cors_origins, and keeps no pointer into `settings`. NULL on
 * failure; no error quotes a key. */
struct access *access_create(const struct settings *settings, struct error *error);
void access_destroy(struct access *access); /* Accepts NULL. */

bool access_needs_key(const struct access *access);

/* Takes an Authorization header, or NULL. A failure is ERROR_UNAUTHORIZED. Keys are compared in
 * constant time. */
bool access_authorize(const struct access *access, const char *authorization, struct error *error);

/* Takes an Origin header, or NULL. Returns Access-Control-Allow-Origin's value, which is `origin`
 * itself or "*", or NULL if the origin is not allowed. */
const char *access_allow_origin(const struct access *access, const char *origin);

/* Whether that value depends on the request. */
bool access_varies_by_origin(const struct access *access);
