/* The input follows /image/ in a URL. A fuzzer cannot forge a signature, so it is also signed here,
 * and that URL must then mean the same as the input. */
#include <assert.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "server/callers/signature.h"
#include "server/image/keys.h"
#include "server/image/url.h"

static struct word secret = {.text = "0123456789abcdef0123456789abcdef"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_signed(struct bytes text, struct image_url *url)
{
    struct error error;
    const bool split = image_url_split(url, text, &error);
    assert(split);
    /* Nothing that decides the result lies outside what is signed. */
    const uint8_t *end = url->signed_text.data + url->signed_text.size;
    assert(url->path.data + url->path.size <= end);
    assert(url->query.size == 0 || url->query.data + url->query.size == end);
    return signature_find_secret(&(struct word_list){&secret, 1}, url->signed_text, url->signature);
}

static void read_keys(const struct image_url *url)
{
    const struct preset_set no_presets = {0};
    struct job_input input = {.kind = SPEC_PROCESS, .keys = spec_keys_create(NULL)};
    struct error error = {0};
    double expiry;
    int listed_steps = 0;
    if (image_url_expiry(url, &expiry, &error) &&
        image_keys_read(url->query, &no_presets, &input, &listed_steps, &error))
        spec_destroy(spec_parse(input.kind, input.keys, NULL, NULL, NULL, NULL, &error));
    image_keys_rename_field(listed_steps, &error);
    spec_keys_destroy(input.keys);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = malloc(size + 64);
    assert(text);
    char *end = mempcpy(stpcpy(text, IMAGE_URL_START), data, size);
    const struct bytes plain = {(const uint8_t *)text, (size_t)(end - text)};
    struct image_url given, url;
    assert(!is_signed(plain, &given));
    read_keys(&given);

    uint8_t digest[DIGEST_BYTES];
    struct base64_encode_ctx encoder;
    digest_hmac(text_of(secret.text), plain, digest);
    end = stpcpy(end, memchr(data, '?', size) ? "&sig=" : "?sig=");
    base64url_encode_init(&encoder);
    end += base64_encode_update(&encoder, end, sizeof digest, digest);
    end += base64_encode_final(&encoder, end) - 1; /* Without the padding. */
    const size_t signed_size = (size_t)(end - text);
    assert(!is_signed((struct bytes){plain.data, signed_size + 1}, &url));
    assert(is_signed((struct bytes){plain.data, signed_size}, &url));
    assert(bytes_equal(url.source, given.source) && bytes_equal(url.path, given.path));
    free(text);
    return 0;
}
