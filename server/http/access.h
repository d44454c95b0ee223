/* Who may call: the API keys, and the secrets that sign tokens and URLs. Any thread. */
#pragma once

#include "config/settings.h"
#include "server/callers/caller.h"

struct access;

/* Borrows the text of `token_audience`. NULL on failure; no error quotes a key or a secret. */
struct access *access_create(const struct settings *settings, struct error *error);
void access_destroy(struct access *access); /* Accepts NULL. */

/* Each reads its settings and its file again, and changes nothing if it fails. Requests that were
 * already authorised are not checked again. */
bool access_load_keys(struct access *access, const struct settings *settings, struct error *error);
bool access_load_secrets(struct access *access, const struct settings *settings,
                         struct error *error);

/* Whether a POST needs a key or a token. This never changes, since an emptied file is refused. */
bool access_needs_key(const struct access *access);

/* Takes an Authorization header, or NULL, and fills `caller`, which may point into it. A failure is
 * ERROR_UNAUTHORIZED, unless memory runs out. */
bool access_authorize(struct access *access, const char *authorization, struct caller *caller,
                      struct error *error);

/* Whether one of the secrets signed `text`. If so, the caller gets only that secret's name: those
 * who follow signed URLs are many, and share no allowance. */
bool access_check_signature(struct access *access, struct bytes text, struct bytes signature,
                            struct caller *caller);
