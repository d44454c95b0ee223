#include "server/http/reply.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "core/text.h"
#include "server/http/problem.h"
#include "server/image/permit.h"

#define EXPOSED_HEADERS                                                                     \
    "Blurd-Width, Blurd-Height, Blurd-Backend, Blurd-Warning, Server-Timing, Retry-After, " \
    "Blurd-Quality, Blurd-Found, X-Request-Id, Content-Disposition, ETag"

#define BLOCK_BYTES (64 * KIB)

/* Does nothing if either `response` or `value` is NULL. */
static void add_header(struct MHD_Response *response, const char *name, const char *value)
{
    if (response && value)
        MHD_add_response_header(response, name, value);
}

static void add_number(struct MHD_Response *response, const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    add_header(response, name, text);
}

/* Sends `body` without copying it. Calls release(owner) when done with it, even on failure. */
static struct MHD_Response *respond(struct request *request, const char *media_type,
                                    struct bytes body, void (*release)(void *), void *owner)
{
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        body.size, (void *)body.data, release, owner);
    if (!response && release)
        release(owner);
    add_header(response, "Content-Type", media_type);
    request->reply_size = body.size;
    return response;
}

static struct MHD_Response *respond_with_error(struct request *request)
{
    const struct error *error = &request->result.error;
    request->status = problem_kind(error->code)->status;
    char *json = problem_json(error);
    if (!json)
        return NULL;
    struct MHD_Response *response =
        respond(request, "application/problem+json", text_of(json), free, json);
    add_header(response, "Cache-Control", "no-store");
    if (error->code == ERROR_OVERLOADED || error->code == ERROR_DRAINING ||
        error->code == ERROR_TOO_MANY_REQUESTS)
        add_header(response, "Retry-After", "1");
    if (error->code == ERROR_UNAUTHORIZED)
        add_header(response, "WWW-Authenticate", "Bearer");
    if (error->code == ERROR_METHOD_NOT_ALLOWED)
        add_header(response, "Allow", route_methods(request->route));
    return response;
}

/* libmicrohttpd calls this for each block, once it has sent the one before. The caller's place is
 * given back just before the last block goes out. Any later, and a client that had its whole reply
 * could reach another HTTP thread first, and be refused. */
static ssize_t read_block(void *context, uint64_t offset, char *block, size_t room)
{
    struct request *request = context;
    const size_t size = parcel_read(request->parcel, offset, (uint8_t *)block, room);
    if (offset + size == request->parcel->size) {
        parcel_free(request->parcel);
        request->parcel = NULL;
        watch_download(request->connection->watch, 0);
        quota_give_back(&request->connection->service->quota, &request->place);
    }
    return (ssize_t)size;
}

/* libmicrohttpd sends a parcel's own memory without a copy, but then says nothing of its progress.
 * Where that matters, the request keeps the parcel, and read_block() copies it out. For a HEAD that
 * would never be called. */
static struct MHD_Response *send_parcel(struct request *request)
{
    struct parcel *parcel = request->parcel;
    if (parcel->size > BLOCK_BYTES && request->place.holder && strcmp(request->method, "HEAD") != 0)
        return MHD_create_response_from_callback(parcel->size, BLOCK_BYTES, read_block, request,
                                                 NULL);
    struct MHD_Response *response =
        MHD_create_response_from_iovec(parcel->pieces, parcel->piece_count, parcel_free, parcel);
    if (response)
        request->parcel = NULL;
    return response;
}

/* A 304 has these too. */
static void add_image_headers(struct MHD_Response *response, const struct request *request)
{
    add_header(response, "ETag", request->image.tag.text);
    add_header(response, "Cache-Control", permit_cache_control(request).text);
}

static void add_timing(struct MHD_Response *response, const struct request *request)
{
    char timing[(STAGE_COUNT + 1) * 40];
    size_t size = 0;
    if (request->route->fetches)
        size = (size_t)snprintf(timing, sizeof timing, "fetch;dur=%.3f",
                                request->image.fetch_seconds * 1e3);
    const int stages = request->image.is_unchanged ? 0 : STAGE_COUNT;
    for (int stage = 0; stage < stages && size < sizeof timing; stage++)
        size +=
            (size_t)snprintf(timing + size, sizeof timing - size, "%s%s;dur=%.3f", size ? ", " : "",
                             stage_name(stage), request->result.seconds[stage] * 1e3);
    add_header(response, "Server-Timing", timing);
}

static struct MHD_Response *respond_unchanged(struct request *request)
{
    request->status = MHD_HTTP_NOT_MODIFIED;
    parcel_free(request->parcel);
    request->parcel = NULL;
    struct MHD_Response *response = respond(request, NULL, text_of(""), NULL, NULL);
    /* Older versions always add Content-Length: 0, which caches must ignore (RFC 9111, 3.2). */
#if MHD_VERSION >= 0x00097701
    if (response)
        MHD_set_response_options(response, MHD_RF_HEAD_ONLY_RESPONSE, MHD_RO_END);
#endif
    add_timing(response, request);
    add_image_headers(response, request);
    return response;
}

static struct MHD_Response *respond_with_parcel(struct request *request)
{
    const struct job_result *result = &request->result;
    const struct parcel *parcel = request->parcel;
    struct MHD_Response *response = send_parcel(request);
    if (!response)
        return NULL;
    request->reply_size = parcel->size;
    add_header(response, "Content-Type", parcel->media_type);
    add_timing(response, request);
    if (request->route->fetches)
        add_image_headers(response, request);
    add_number(response, "Blurd-Width", result->files[0].width);
    add_number(response, "Blurd-Height", result->files[0].height);
    if (result->files[0].quality)
        add_number(response, "Blurd-Quality", result->files[0].quality);
    if (result->sought_faces)
        add_number(response, "Blurd-Found", (int)result->faces_found);
    add_header(response, "Blurd-Backend", backend_name(result->backend));
    if (request->upload_name.text[0] && parcel->extension)
        add_header(response, "Content-Disposition",
                   disposition_inline(&request->upload_name, parcel->extension).text);
    for (int i = 0; i < result->warnings.count; i++)
        add_header(response, "Blurd-Warning", result->warnings.lines[i]);
    return response;
}

/* If the page fails, as /readyz does in a drain, this gives the error. NULL without memory. */
static struct MHD_Response *respond_with_written_page(struct request *request)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    const bool written =
        request->route->write(request->connection->service, out, &request->result.error);
    if (fclose(out) == 0 && written)
        return respond(request, request->route->media_type,
                       (struct bytes){(const uint8_t *)text, size}, free, text);
    free(text);
    return written ? NULL : respond_with_error(request);
}

static struct MHD_Response *respond_with_page(struct request *request)
{
    const struct route *route = request->route;
    struct MHD_Response *response =
        route->file ? respond(request, route->media_type, route->file(), NULL, NULL)
                    : respond_with_written_page(request);
    add_header(response, "Cache-Control", "no-cache");
    add_header(response, "Content-Security-Policy", route->security_policy);
    return response;
}

static struct MHD_Response *respond_to_options(struct request *request, bool origin_allowed)
{
    request->status = MHD_HTTP_NO_CONTENT;
    struct MHD_Response *response = respond(request, NULL, text_of(""), NULL, NULL);
    add_header(response, "Allow", route_methods(request->route));
    if (origin_allowed) {
        add_header(response, "Access-Control-Allow-Methods", route_methods(request->route));
        /* The wildcard admits tracing headers and the like, but never covers Authorization. */
        add_header(response, "Access-Control-Allow-Headers",
                   "Authorization, Content-Type, X-Request-Id, *");
        add_header(response, "Access-Control-Max-Age", "7200");
    }
    return response;
}

/* In one header, since some caches read only the last of several. */
static const char *vary_header(const struct request *request)
{
    const bool by_accept = job_result_varies(&request->result) || request->image.tag.varies;
    if (origins_vary(&request->connection->service->origins))
        return by_accept ? "Origin, Accept" : "Origin";
    return by_accept ? "Accept" : NULL;
}

bool reply_send(struct request *request)
{
    struct service *service = request->connection->service;
    struct MHD_Connection *mhd = request->connection->mhd;
    const char *origin = origins_allow(&service->origins, head_value(mhd, "Origin"));
    struct MHD_Response *response;
    request->status = MHD_HTTP_OK;
    if (request->result.error.code != ERROR_NONE)
        response = respond_with_error(request);
    else if (strcmp(request->method, "OPTIONS") == 0)
        response = respond_to_options(request, origin != NULL);
    else if (route_is_page(request->route))
        response = respond_with_page(request);
    else if (request->image.is_unchanged)
        response = respond_unchanged(request);
    else
        response = respond_with_parcel(request);
    if (!response) {
        request->status = MHD_HTTP_INTERNAL_SERVER_ERROR;
        return false;
    }

    add_header(response, "X-Request-Id", request->id);
    add_header(response, "X-Content-Type-Options", "nosniff");
    add_header(response, "Access-Control-Allow-Origin", origin);
    add_header(response, "Timing-Allow-Origin", origin);
    if (origin)
        add_header(response, "Access-Control-Expose-Headers", EXPOSED_HEADERS);
    add_header(response, "Vary", vary_header(request));
    if (service->state >= SERVICE_LEAVING)
        add_header(response, "Connection", "close");
    if (!request->parcel) /* Otherwise read_block() does it. */
        quota_give_back(&service->quota, &request->place);
    const bool queued = MHD_queue_response(mhd, request->status, response);
    MHD_destroy_response(response);
    return queued;
}

void reply_refuse_head(struct request *request)
{
    static const char reply[] = "HTTP/1.1 431 Request Header Fields Too Large\r\n"
                                "Connection: close\r\nContent-Length: 0\r\n\r\n";
    request->status = MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE;
    send(request->connection->fd, reply, sizeof reply - 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}
