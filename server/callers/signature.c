#include "server/callers/signature.h"

#include <nettle/base64.h>
#include <nettle/memops.h>

#include "core/digest.h"
#include "core/text.h"

enum { SIGNATURE_CHARACTERS = 43 }; /* 256 bits in base64, without the padding. */

/* Signatures are compared as text. Base64 has four spellings of the last byte, and a token without
 * `sub` would otherwise count as four callers. */
static bool is_signed_by(struct bytes secret, struct bytes text, struct bytes signature)
{
    uint8_t digest[DIGEST_BYTES];
    digest_hmac(secret, text, digest);

    struct base64_encode_ctx encoder;
    char expected[BASE64_ENCODE_RAW_LENGTH(sizeof digest)];
    base64url_encode_init(&encoder);
    base64_encode_final(&encoder,
                        expected + base64_encode_update(&encoder, expected, sizeof digest, digest));
    return signature.size == SIGNATURE_CHARACTERS &&
           memeql_sec(expected, signature.data, SIGNATURE_CHARACTERS);
}

const struct word *signature_find_secret(const struct word_list *secrets, struct bytes text,
                                         struct bytes signature)
{
    for (size_t i = 0; i < secrets->count; i++)
        if (is_signed_by(text_of(secrets->words[i].text), text, signature))
            return &secrets->words[i];
    return NULL;
}
