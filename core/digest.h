/* SHA-256 and its HMAC, from Nettle 3 or 4. Any thread. */
#pragma once

#include "core/base.h"

enum { DIGEST_BYTES = 32 };

void digest_sha256(struct bytes text, uint8_t digest[DIGEST_BYTES]);
void digest_hmac(struct bytes secret, struct bytes text, uint8_t digest[DIGEST_BYTES]);
