/* A signed URL cannot be made to ask for more: its path and its keys are cut from the signed bytes,
 * and of the headers only Accept affects the result. */
#include "server/image/url.h"

#include <math.h>
#include <string.h>

#include "core/text.h"
#include "server/callers/signature.h"

/* text_skip(), in this letter case only. */
static bool skip_exactly(struct bytes *text, const char *prefix)
{
    const size_t size = strlen(prefix);
    return text->size >= size && memcmp(text->data, prefix, size) == 0 && text_skip(text, prefix);
}

static void cut_signature(struct image_url *url)
{
    const struct bytes query = url->query;
    const uint8_t *last = query.size ? memrchr(query.data, '&', query.size) : NULL;
    const size_t before = last ? (size_t)(last - query.data) + 1 : 0;
    struct bytes key = {query.data + before, query.size - before};
    if (!skip_exactly(&key, "sig="))
        return;
    url->signature = key;
    url->signed_text.size -= query.size - before + 1; /* The '?' or '&' goes too. */
    url->query.size = last ? before - 1 : 0;
}

bool image_url_split(struct image_url *url, struct bytes text, struct error *error)
{
    *url = (struct image_url){.signed_text = text};
    if (!skip_exactly(&text, IMAGE_URL_START))
        return fail(error, ERROR_NOT_FOUND, "an image's URL starts with " IMAGE_URL_START);
    url->path = text_cut(&text, '?');
    url->source = text_cut(&url->path, '/');
    url->query = text;
    cut_signature(url);
    return true;
}

bool image_url_expiry(const struct image_url *url, double *expiry, struct error *error)
{
    *expiry = INFINITY;
    for (struct bytes query = url->query; query.size;) {
        struct bytes key = text_cut(&query, '&');
        double time;
        if (!skip_exactly(&key, "exp="))
            continue;
        if (!text_to_number(key, &time) || time >= LATEST_EXPIRY)
            return fail_at(error, ERROR_BAD_SPEC, "exp",
                           "exp must be a number of seconds since 1970, not milliseconds");
        *expiry = MIN(*expiry, time);
    }
    return true;
}

bool image_url_owns_key(struct bytes key)
{
    return skip_exactly(&key, "exp=");
}
