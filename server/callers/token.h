/* JSON Web Tokens (RFC 7519), signed with HS256. Any thread. */
#pragma once

#include "server/callers/caller.h"

/* RFC 7518 asks for a secret as long as the hash. */
enum { SHORTEST_SECRET = DIGEST_BYTES };

/* Whether it has three parts, and so was meant as a token. */
bool token_is_meant(struct bytes text);

/* Checks the signature in constant time, and then the claims; `now` is in seconds since 1970. Sets
 * `caller` only on success, and it may then point into `text`. A failure is ERROR_UNAUTHORIZED,
 * unless memory runs out; it says what is wrong, and quotes at most a claim's name. */
bool token_read(struct bytes text, const struct word_list *secrets, const char *audience,
                double now, struct caller *caller, struct error *error);

struct cJSON;
struct host_arena;

/* The `spec` of a caller whose token has one, parsed into `arena`. NULL without memory. */
const struct cJSON *token_spec(const struct caller *caller, struct host_arena *arena,
                               struct error *error);
