/* The signatures of tokens and of URLs: HMAC-SHA256, in base64url without padding. Any thread. */
#pragma once

#include "server/callers/word_list.h"

/* The secret by which `signature` signs `text`, or NULL. It is compared in constant time. */
const struct word *signature_find_secret(const struct word_list *secrets, struct bytes text,
                                         struct bytes signature);

/* An expiry past this was given in milliseconds: in seconds, it would be after the year 5138. */
#define LATEST_EXPIRY 1e11
