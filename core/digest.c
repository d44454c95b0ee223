#include "core/digest.h"

#include <nettle/hmac.h>
#include <nettle/sha2.h>
#include <nettle/version.h>

#if NETTLE_VERSION_MAJOR >= 4
#define FINISH(function, context, digest) function(context, digest)
#else
#define FINISH(function, context, digest) function(context, DIGEST_BYTES, digest)
#endif

void digest_sha256(struct bytes text, uint8_t digest[DIGEST_BYTES])
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, text.size, text.data);
    FINISH(sha256_digest, &hash, digest);
}

void digest_hmac(struct bytes secret, struct bytes text, uint8_t digest[DIGEST_BYTES])
{
    struct hmac_sha256_ctx hmac;
    hmac_sha256_set_key(&hmac, secret.size, secret.data);
    hmac_sha256_update(&hmac, text.size, text.data);
    FINISH(hmac_sha256_digest, &hmac, digest);
}
