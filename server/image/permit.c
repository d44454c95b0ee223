#include "server/image/permit.h"

#include <math.h>

#include "core/clock.h"
#include "server/http/access.h"

/* Tokens are for web pages, whose visitors could use one to drop the blur from any picture. */
static bool permit_by_key(struct request *request, const char *authorization, struct error *error)
{
    request->image.is_private = true;
    if (!access_authorize(request->connection->service->access, authorization, &request->caller,
                          error))
        return false;
    return request->caller.id.kind == CALLER_KEY ||
           fail(error, ERROR_FORBIDDEN,
                "a token cannot read a source; use a signed URL or an API key");
}

static bool permit_caller(struct request *request, struct error *error)
{
    const struct image_url *url = &request->image.url;
    if (request->image.source->is_public ||
        access_check_signature(request->connection->service->access, url->signed_text,
                               url->signature, &request->caller))
        return true;
    const char *authorization = head_value(request->connection->mhd, "Authorization");
    if (authorization)
        return permit_by_key(request, authorization, error);
    if (url->signature.size == 0)
        return fail(error, ERROR_FORBIDDEN,
                    "this source is not public; end the URL with its signature as sig, or send an "
                    "API key");
    return fail(
        error, ERROR_FORBIDDEN,
        "the signature is false; sign the URL exactly as it is sent, from /image/ up to the "
        "? or & before sig, and give that in base64url without padding");
}

bool permit_image(struct request *request, struct error *error)
{
    struct image_request *image = &request->image;
    if (!image_url_split(&image->url, request->target.whole, error))
        return false;
    struct sources *sources = request->connection->service->sources;
    image->source = sources_find(sources, image->url.source);
    if (!image->source)
        return fail(error, ERROR_NOT_FOUND, "there is no source \"%.*s\"; %s",
                    TEXT_EXCERPT(image->url.source),
                    sources->count ? "an image's URL is /image/SOURCE/PATH"
                                   : "there are none until the setting sources names some");
    if (!permit_caller(request, error) || !image_url_expiry(&image->url, &image->expiry, error))
        return false;
    const double late = clock_since_1970() - image->expiry;
    return late < 0 ||
           fail(error, ERROR_FORBIDDEN, "the URL expired %.0f s ago; get a new one", ceil(late));
}

struct phrase permit_cache_control(const struct request *request)
{
    const double most = (double)request->connection->service->settings->cache_seconds;
    const double left = floor(request->image.expiry - clock_since_1970());
    struct phrase header;
    /* Caches may otherwise serve a stale copy while they cannot reach blurd. */
    snprintf(header.text, sizeof header.text, "%s, max-age=%.0f%s",
             request->image.is_private ? "private" : "public", CLAMP(left, 0, most),
             isfinite(left) ? ", must-revalidate" : "");
    return header;
}
