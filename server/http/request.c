#include "server/http/request.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/text.h"
#include "server/body/body.h"
#include "server/http/access.h"
#include "server/http/reply.h"
#include "server/http/report.h"

/* A reply sent before the body closes the connection, and a client that is still writing would see
 * only a broken pipe. So this much of a refused body is read first. */
#define MOST_SKIPPED (32 * MIB)

void *request_begin(void *service, const char *target, struct MHD_Connection *connection)
{
    struct watch *watch =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    struct request *request = watch ? malloc(sizeof *request) : NULL;
    if (!request)
        return NULL;
    *request = (struct request){
        .service = service,
        .connection = connection,
        .watch = watch,
        .fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .began_at = clock_now(),
    };
    watch_enter(watch, PHASE_UPLOAD);

    struct bytes query = text_of(target ? target : "");
    const struct bytes path = text_cut(&query, '?');
    snprintf(request->path, sizeof request->path, "%.*s", (int)path.size, path.data);
    request->query = (struct upload){.limit = query.size, .announced = query.size};
    upload_append(&request->query, query, &request->result.error);
    return request;
}

static void free_uploads(struct request *request)
{
    upload_free(&request->query);
    upload_free(&request->body);
}

static bool job_read(void *context, struct job_input *input, struct error *error)
{
    struct request *request = context;
    upload_finish(&request->body);
    input->kind = request->route->job;
    input->held_bytes = request->query.reserved + request->body.reserved;
    return body_read(request->query.bytes, text_of(request->content_type), request->body.bytes,
                     input, error);
}

/* libmicrohttpd does not watch a suspended connection. */
static bool job_has_left(void *context)
{
    const struct request *request = context;
    struct pollfd event = {request->fd, POLLRDHUP, 0};
    return poll(&event, 1, 0) > 0;
}

static void job_finish(void *context, const struct job_result *result)
{
    struct request *request = context;
    struct service *service = request->service;
    request->result = *result;
    free_uploads(request);
    MHD_resume_connection(request->connection); /* The request may be freed from here on. */
    service->suspended--;
}

static void submit(struct request *request)
{
    request->step = REQUEST_SUBMITTED;
    watch_enter(request->watch, PHASE_JOB);
    /* Counted before the engine can refuse, so that a stop never misses a suspended connection. */
    request->service->suspended++;
    MHD_suspend_connection(request->connection);
    const struct job_client client = {job_read, job_has_left, job_finish, request};
    struct job_result refusal = {0};
    if (!engine_submit(request->service->engine, &client, &refusal.error))
        job_finish(request, &refusal);
}

/* Everything that can refuse a job before its body. */
static bool admit(struct request *request, struct error *error)
{
    const struct service *service = request->service;
    /* A connection that was accepted has been promised one answer. */
    const enum service_state closed_from =
        watch_requests(request->watch) == 1 ? SERVICE_STOPPING : SERVICE_DRAINING;
    if (!access_authorize(service->access, request_header(request, "Authorization"), error) ||
        !upload_check(&request->body, error) || !service_check_open(service, closed_from, error))
        return false;
    if (engine_status(service->engine).full)
        return fail(error, ERROR_OVERLOADED, "the server's queue is full; try again shortly");
    return error->code == ERROR_NONE; /* The budget may have refused the query. */
}

/* Whether the request is a job that is let in. If not, it is answered by its route or its error. */
static bool route_request(struct request *request, const char *path, struct error *error)
{
    /* Decoded, a %00 would end the path early, and so slip it past a proxy's rule for a route. */
    request->route = route_find(strstr(request->path, "%00") ? request->path : path, error);
    if (!request->route)
        return false;
    const char *method = request->method;
    const bool is_page = route_is_page(request->route);
    if (!is_page && strcmp(method, "POST") == 0)
        return admit(request, error);
    const bool is_read = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (!(is_page && is_read) && strcmp(method, "OPTIONS") != 0)
        return fail(error, ERROR_METHOD_NOT_ALLOWED, "%s takes only %s", request->route->path,
                    route_methods(request->route));
    error->code = ERROR_NONE; /* These need no query, so a full budget does not stop them. */
    return false;
}

static enum MHD_Result answer(struct request *request)
{
    request->step = REQUEST_ANSWERED;
    free_uploads(request);
    if (request->result.error.code == ERROR_STOPPED)
        return MHD_NO;
    watch_enter(request->watch, PHASE_DOWNLOAD);
    const bool queued = reply_send(request);
    report_answer(request);
    return queued ? MHD_YES : MHD_NO;
}

static enum MHD_Result count_length_header(void *count, enum MHD_ValueKind kind, const char *name,
                                           const char *value)
{
    (void)kind, (void)value;
    *(unsigned *)count +=
        strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0;
    return MHD_YES;
}

/* If not, a proxy in front might see another end to the body, and so another next request. */
static bool has_plain_end(const struct request *request, const char *coding)
{
    unsigned count = 0;
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, count_length_header, &count);
    return count <= 1 && (!coding || strcasecmp(coding, "chunked") == 0);
}

static enum MHD_Result take_headers(struct request *request, const char *method, const char *path)
{
    struct error *error = &request->result.error;
    snprintf(request->method, sizeof request->method, "%s", method);
    report_choose_id(request);
    const char *type = request_header(request, "Content-Type");
    const char *length = request_header(request, "Content-Length");
    const char *coding = request_header(request, "Transfer-Encoding");
    const char *expect = request_header(request, "Expect");
    request->content_type = type ? type : "";
    request->body.limit = request->service->max_body;
    request->body.announced = length && !coding ? strtoull(length, NULL, 10) : 0;

    if (!has_plain_end(request, coding)) {
        fail(error, ERROR_BAD_REQUEST,
             "send either one Content-Length or Transfer-Encoding: chunked");
        return answer(request);
    }
    if (route_request(request, path, error)) {
        request->step = REQUEST_RECEIVING;
        return MHD_YES;
    }
    request->step = REQUEST_SKIPPING;
    const bool waits = expect && text_is(text_of(expect), "100-continue");
    return waits || request->body.announced > MOST_SKIPPED ? answer(request) : MHD_YES;
}

static enum MHD_Result take_piece(struct request *request, struct bytes piece)
{
    struct error *error = &request->result.error;
    request->received += piece.size;
    if (request->step == REQUEST_RECEIVING) {
        if (upload_append(&request->body, piece, error))
            return MHD_YES;
        request->step = REQUEST_SKIPPING;
        free_uploads(request);
    }
    /* A chunked body may turn out to be one that no retry could help. */
    if (error->code == ERROR_OVERLOADED)
        upload_check_size(&request->body, request->received, error);
    /* An announced body has an end that was found acceptable; a chunked one may have none. */
    request->skipped += piece.size;
    return request->skipped <= MAX(MOST_SKIPPED, request->body.announced) ? MHD_YES : MHD_NO;
}

enum MHD_Result request_continue(void *unused, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *piece,
                                 size_t *piece_size, void **context)
{
    (void)unused, (void)connection, (void)version;
    struct request *request = *context;
    if (!request || request->step == REQUEST_ANSWERED)
        return MHD_NO;
    if (request->step == REQUEST_NEW)
        return take_headers(request, method, path);
    if (*piece_size) {
        const struct bytes bytes = {(const uint8_t *)piece, *piece_size};
        *piece_size = 0;
        return take_piece(request, bytes);
    }
    if (request->step != REQUEST_RECEIVING)
        return answer(request);
    submit(request);
    return MHD_YES;
}

void request_end(void *unused, struct MHD_Connection *connection, void **context,
                 enum MHD_RequestTerminationCode reason)
{
    (void)unused, (void)connection;
    struct request *request = *context;
    if (!request)
        return;
    *context = NULL;
    free_uploads(request);
    reply_discard(&request->result.file);
    report_end(request, reason == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    watch_enter(request->watch, PHASE_IDLE);
    free(request);
}
