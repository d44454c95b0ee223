/* The input is tried as a token. A fuzzer cannot forge a signature, so it is also taken as a header
 * and claims, with a line break between them, and signed here. */
#include <assert.h>
#include <nettle/base64.h>
#include <stdlib.h>

#include "core/text.h"
#include "server/body/bound_spec.h"
#include "server/callers/token.h"

#define NOW 1.7e9

static struct word secret = {.text = "0123456789abcdef0123456789abcdef"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_token(struct bytes text)
{
    const struct word_list secrets = {&secret, 1};
    struct caller caller = {0};
    struct error error = {0};
    if (!token_read(text, &secrets, "blurd", NOW, &caller, &error)) {
        assert(error.code == ERROR_UNAUTHORIZED && caller.id.kind == CALLER_UNKNOWN);
        return;
    }
    assert(caller.id.kind == CALLER_SUBJECT || caller.id.kind == CALLER_TOKEN);
    if (caller.claims_with_spec.size == 0)
        return;
    struct job_input input = {.keys = spec_keys_create(NULL)};
    const struct cJSON *spec = token_spec(&caller, spec_keys_arena(input.keys), &error);
    assert(spec);
    spec_keys_add_file(input.keys, (struct named_file){text_of("face"), text_of("file")}, &error);
    if (bound_spec_apply(spec, &input, &error))
        bound_spec_check_files(&input, &error);
    spec_keys_destroy(input.keys);
}

/* Returns the end, before any padding. */
static char *append_base64url(char *out, struct bytes data)
{
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    base64_encode_final(&encoder, out + base64_encode_update(&encoder, out, data.size, data.data));
    return out + div_up(data.size * 8, 6);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes claims = {data, size};
    try_token(claims);

    char *token = malloc(2 * size + 64), *end = token;
    assert(token);
    end = append_base64url(end, text_cut(&claims, '\n'));
    *end++ = '.';
    end = append_base64url(end, claims);

    uint8_t digest[DIGEST_BYTES];
    digest_hmac(text_of(secret.text), (struct bytes){(const uint8_t *)token, (size_t)(end - token)},
                digest);
    *end++ = '.';
    end = append_base64url(end, (struct bytes){digest, sizeof digest});
    try_token((struct bytes){(const uint8_t *)token, (size_t)(end - token)});
    free(token);
    return 0;
}
