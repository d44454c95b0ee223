#include "server/http/handler.h"

#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/text.h"
#include "server/body/body.h"
#include "server/body/bound_spec.h"
#include "server/callers/token.h"
#include "server/http/admission.h"
#include "server/http/reply.h"
#include "server/http/report.h"
#include "server/http/tcp.h"
#include "server/image/fetch.h"
#include "server/image/keys.h"

/* A reply sent before the body closes the connection, and a client that is still writing would see
 * only a broken pipe. So this much of a refused body is read first. */
#define MOST_SKIPPED (32 * MIB)

/* An upload waits about a second at most for evicted transfers to release their memory. */
enum { MOST_PAUSES = 50 };

static struct request *begin_request(struct connection *connection)
{
    struct request *request = malloc(sizeof *request);
    if (request)
        *request = (struct request){
            .connection = connection, .began_at = clock_now(), .body = UPLOAD_EMPTY};
    connection->request = request;
    return request;
}

/* For a request that will have no result. May be called again. */
static void let_go(struct request *request)
{
    upload_free(&request->body);
    quota_give_back(&request->connection->service->quota, &request->place);
}

static void end_request(struct request *request, enum request_end end)
{
    struct connection *connection = request->connection;
    watch_idle(connection->watch);
    let_go(request);
    parcel_free(request->parcel);
    report_end(request, end);
    connection->has_answered = true;
    connection->broken |= end != END_DELIVERED;
    connection->request = NULL;
    free(request);
}

/* The count goes up first, so that a stop never misses a suspended connection. */
static void suspend(struct connection *connection)
{
    connection->service->suspended++;
    MHD_suspend_connection(connection->mhd);
}

/* Any thread. The connection and its request may be freed as soon as it is resumed. */
static void resume(void *context)
{
    const struct connection *connection = context;
    struct service *service = connection->service;
    MHD_resume_connection(connection->mhd);
    service->suspended--;
}

/* A token's spec may name a preset, so the files that it allows are known only after that. */
static bool apply_token_and_preset(const struct request *request, struct job_input *input,
                                   struct error *error)
{
    if (request->caller.claims_with_spec.size == 0)
        return preset_apply(request->presets, input, error);
    const struct cJSON *spec = token_spec(&request->caller, spec_keys_arena(input->keys), error);
    return spec && bound_spec_apply(spec, input, error) &&
           preset_apply(request->presets, input, error) && bound_spec_check_files(input, error);
}

static bool read_input(struct request *request, struct work *work, struct job_input *input,
                       struct error *error)
{
    const struct service *service = request->connection->service;
    input->keys = spec_keys_create(work);
    if (!input->keys)
        return fail_out_of_memory(error);
    input->kernels = request->kernels->library;
    input->max_pixels = caller_limit(request->caller.max_pixels, service->settings->max_pixels);
    input->kind = request->route->job;
    input->accepts_webp = request->accepts_webp;
    if (request->route->fetches) {
        struct image_request *image = &request->image;
        input->image = (struct bytes){request->body.bytes.data, request->body.bytes.size};
        request->upload_name = stem_of(image->url.path);
        return image_keys_read(image->url.query, request->presets, input, &image->listed_steps,
                               error);
    }
    const bool read = body_read(request->target.query, text_of(request->content_type),
                                request->body.bytes, input, error);
    request->upload_name = stem_of(input->image_name);
    return read && apply_token_and_preset(request, input, error);
}

/* libmicrohttpd does not poll a suspended connection, so it would not notice. */
static bool job_has_left(void *context)
{
    const struct request *request = context;
    return tcp_is_closed(request->connection->fd);
}

static void finish_job(struct request *request)
{
    struct job_result *result = &request->result;
    if (request->route->fetches)
        fetch_end_turn(request);
    kernel_set_give_back(request->kernels);
    preset_set_give_back(request->presets);
    if (result->file_count > 0)
        request->parcel = parcel_make(result, request->accepts_zip, &result->error);
    upload_free(&request->body);
    /* Evict some slow transfers, so that a retry finds room. */
    if (result->lacked_memory)
        watch_free_memory(request->connection->watch, memory_limit() / 16);
    resume(request->connection);
}

/* On the job's thread, since splitting a large body would hold up an HTTP thread's other clients.
 */
static void serve_job(struct ticket *ticket, void *context)
{
    struct request *request = context;
    struct job_result *result = &request->result;
    struct job_input input = {0};
    upload_finish(&request->body);
    struct work *work = ticket_begin(ticket, request->body.reserved, &result->error);
    if (work && read_input(request, work, &input, &result->error))
        ticket_run(ticket, &input, result);
    else
        spec_keys_destroy(input.keys);
    ticket_end(ticket, result);
    if (request->route->fetches)
        fetch_finish(request);
    finish_job(request);
}

static struct job_client client_of(struct request *request)
{
    return (struct job_client){serve_job, job_has_left, request, request->image.fetch_seconds};
}

/* On the fetch's thread, which goes on to be the job's. */
static void serve_fetch(void *context)
{
    struct request *request = context;
    const bool fetched = fetch_run(request);
    const struct job_client client = client_of(request);
    if (!fetched ||
        !engine_run(request->connection->service->engine, &client, &request->result.error))
        finish_job(request);
}

static void submit(struct request *request)
{
    struct service *service = request->connection->service;
    request->state = REQUEST_SUBMITTED;
    request->kernels = named_kernels_borrow(service->kernels);
    request->presets = presets_borrow(service->presets);
    watch_job(request->connection->watch);
    suspend(request->connection);
    const struct job_client client = client_of(request);
    struct error *refusal = &request->result.error;
    if (service->suspended > service->most_suspended)
        fail(refusal, ERROR_OVERLOADED, "the server's queue is full; try again shortly");
    else if (request->route->fetches ? fetch_start(request, serve_fetch, refusal)
                                     : engine_submit(service->engine, &client, refusal))
        return;
    finish_job(request);
}

static enum MHD_Result answer(struct request *request)
{
    request->state = REQUEST_ANSWERED;
    if (request->result.error.code == ERROR_STOPPED)
        return MHD_NO;
    watch_download(request->connection->watch, request->parcel ? request->parcel->size : 0);
    const bool queued = reply_send(request);
    report_answer(request);
    return queued ? MHD_YES : MHD_NO;
}

/* The library then closes the connection, though the client may still be sending. */
static enum MHD_Result answer_before_body(struct request *request)
{
    request->connection->broken = true;
    return answer(request);
}

static enum MHD_Result take_headers(struct request *request, const char *method)
{
    struct MHD_Connection *mhd = request->connection->mhd;
    snprintf(request->method, sizeof request->method, "%s", method);
    report_read_head(request);
    if (!head_finish(&request->target, mhd)) {
        fail(&request->result.error, ERROR_BAD_REQUEST, "the headers are too large");
        reply_refuse_head(request);
        report_answer(request);
        return MHD_NO;
    }
    if (!head_has_plain_framing(mhd)) {
        fail(&request->result.error, ERROR_BAD_REQUEST,
             "send either one Content-Length or Transfer-Encoding: chunked");
        return answer_before_body(request);
    }

    const char *type = head_value(mhd, "Content-Type");
    const char *length = head_value(mhd, "Content-Length");
    request->content_type = type ? type : "";
    request->accepts_webp = head_accepts(mhd, "image/webp");
    request->accepts_zip = head_accepts(mhd, "application/zip");
    request->body.limit = request->connection->service->max_body;
    request->body.announced = length ? strtoull(length, NULL, 10) : 0;
    if (admission_check(request)) {
        request->state = request->route->fetches ? REQUEST_TO_FETCH : REQUEST_RECEIVING;
        return MHD_YES;
    }
    request->state = REQUEST_SKIPPING;
    const char *expect = head_value(mhd, "Expect");
    const bool waits = expect && text_is(text_of(expect), "100-continue");
    return waits || request->body.announced > MOST_SKIPPED ? answer_before_body(request) : MHD_YES;
}

/* Evicts slow transfers for an upload that found the budget full. Their own threads release the
 * memory, so the upload is suspended for a moment. False if there is nothing to wait for. */
static bool pause_for_memory(struct request *request, size_t piece_size)
{
    struct connection *connection = request->connection;
    const size_t wanted = piece_size + request->received / 4;
    if (request->pauses++ == MOST_PAUSES || !watch_free_memory(connection->watch, wanted))
        return false;
    suspend(connection);
    /* A stop may already have seen that nothing is suspended. */
    if (connection->service->state == SERVICE_STOPPING)
        resume(connection);
    else
        watch_wake_soon(connection->watch, resume, connection);
    return true;
}

/* False if the upload is paused, and libmicrohttpd should offer the same piece again later. */
static bool keep_piece(struct request *request, struct bytes piece)
{
    struct error error;
    if (!upload_append(&request->body, piece, &error)) {
        if (error.code == ERROR_OVERLOADED && pause_for_memory(request, piece.size))
            return false;
        /* An evicted transfer may have ended just now, leaving room and nothing to wait for. */
        if (!upload_append(&request->body, piece, &request->result.error)) {
            request->state = REQUEST_SKIPPING;
            let_go(request);
        }
    }
    request->pauses = 0;
    return true;
}

static enum MHD_Result take_piece(struct request *request, const char *data, size_t *untaken)
{
    const struct bytes piece = {(const uint8_t *)data, *untaken};
    if (request->state == REQUEST_RECEIVING && !keep_piece(request, piece))
        return MHD_YES;
    *untaken = 0;
    request->received += piece.size;
    if (request->state == REQUEST_RECEIVING)
        return MHD_YES;

    /* A chunked body that was refused for now may turn out too large for any retry: say that. */
    struct error *error = &request->result.error;
    if (error->code == ERROR_OVERLOADED)
        upload_check_size(&request->body, request->received, error);
    /* An announced body is read to its end. A chunked one may never end, so it has a limit. */
    request->skipped += piece.size;
    return request->skipped <= MAX(MOST_SKIPPED, request->body.announced) ? MHD_YES : MHD_NO;
}

struct connection *handler_open(struct service *service, struct watchdog *watchdog,
                                struct MHD_Connection *mhd)
{
    const int fd = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct connection *connection = malloc(sizeof *connection);
    struct watch *watch = connection ? watch_begin(watchdog, fd) : NULL;
    if (!watch) {
        free(connection);
        tcp_shut_down(fd, false);
        return NULL;
    }
    *connection = (struct connection){
        .service = service, .watchdog = watchdog, .watch = watch, .mhd = mhd, .fd = fd};
    return connection;
}

/* libmicrohttpd makes no callback for a request whose first line is unfinished or malformed, and
 * skips the completion callback after some of its own errors. Both kinds are ended here. */
void handler_close(struct connection *connection)
{
    if (!connection)
        return;
    if (!connection->request && !connection->broken && watch_has_new_bytes(connection->watch))
        begin_request(connection);
    if (connection->request)
        end_request(connection->request, END_UNREADABLE);
    watch_end(connection->watch);
    free(connection);
}

void *handler_begin(void *unused, const char *uri, struct MHD_Connection *mhd)
{
    (void)unused;
    struct connection *connection =
        MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    struct request *request = connection ? begin_request(connection) : NULL;
    if (request) {
        head_begin(&request->target, mhd, uri);
        watch_upload(connection->watch, &request->body);
    }
    return request;
}

enum MHD_Result handler_continue(void *unused, struct MHD_Connection *mhd, const char *path,
                                 const char *method, const char *version, const char *piece,
                                 size_t *piece_size, void **context)
{
    (void)unused, (void)mhd, (void)path, (void)version;
    struct request *request = *context;
    if (!request || request->state == REQUEST_ANSWERED)
        return MHD_NO;
    if (request->state == REQUEST_NEW)
        return take_headers(request, method);
    if (*piece_size)
        return take_piece(request, piece, piece_size);
    if (request->state != REQUEST_RECEIVING && request->state != REQUEST_TO_FETCH)
        return answer(request);
    submit(request);
    return MHD_YES;
}

void handler_end(void *unused, struct MHD_Connection *mhd, void **context,
                 enum MHD_RequestTerminationCode reason)
{
    (void)unused, (void)mhd;
    if (*context)
        end_request(*context,
                    reason == MHD_REQUEST_TERMINATED_COMPLETED_OK ? END_DELIVERED : END_CLOSED);
    *context = NULL;
}
