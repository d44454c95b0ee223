#include "server/http/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/random.h>

#include "core/clock.h"
#include "core/text.h"
#include "server/http/listener.h"
#include "server/http/problem.h"
#include "server/pages/metrics.h"

static void make_id(struct request *request)
{
    uint64_t bits[2] = {(uintptr_t)request, (uint64_t)(request->began_at * 1e9)};
    /* If the kernel has no randomness yet, the address and the time still make a unique id. */
    (void)!getrandom(bits, sizeof bits, GRND_NONBLOCK);
    snprintf(request->id, sizeof request->id, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
}

static void choose_id(struct request *request)
{
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";
    const char *id = head_value(request->connection->mhd, "X-Request-Id");
    const size_t size = id ? strspn(id, allowed) : 0;
    if (size > 0 && size <= LONGEST_REQUEST_ID && id[size] == '\0')
        memcpy(request->id, id, size + 1);
    else
        make_id(request);
}

/* `field` is part of a string, and ends before a character that is no digit. */
static bool is_hex(struct bytes field, size_t digits)
{
    return field.size == digits && strspn((const char *)field.data, "0123456789abcdef") == digits;
}

static bool is_id(struct bytes field, size_t digits)
{
    return is_hex(field, digits) && strspn((const char *)field.data, "0") < digits;
}

/* By W3C Trace Context: VERSION-TRACE-PARENT-FLAGS. No id is all zeros, and no version is ff. Only
 * versions after 00 may have more fields. */
static void read_trace_id(struct request *request)
{
    const char *header = head_value(request->connection->mhd, "traceparent");
    if (!header)
        return;
    struct bytes rest = text_trim(text_of(header));
    const struct bytes version = text_cut(&rest, '-'), trace = text_cut(&rest, '-'),
                       parent = text_cut(&rest, '-');
    const struct bytes flags = text_is(version, "00") ? rest : text_cut(&rest, '-');
    if (is_hex(version, 2) && !text_is(version, "ff") && is_id(trace, TRACE_ID_DIGITS) &&
        is_id(parent, 16) && is_hex(flags, 2))
        memcpy(request->trace_id, trace.data, TRACE_ID_DIGITS);
}

static const struct sockaddr *peer_of(const struct request *request)
{
    return MHD_get_connection_info(request->connection->mhd, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
        ->client_addr;
}

static void read_forwarded_for(void *search, struct bytes value)
{
    client_search_add(search, value);
}

static void find_client(struct request *request)
{
    struct client_search search = {.proxies = &request->connection->service->proxies};
    if (search.proxies->count > 0)
        head_for_each(request->connection->mhd, "X-Forwarded-For", read_forwarded_for, &search);
    client_search_end(&search, peer_of(request), request->client);
}

void report_read_head(struct request *request)
{
    choose_id(request);
    read_trace_id(request);
    find_client(request);
}

void report_answer(const struct request *request)
{
    struct metrics *metrics = request->connection->service->metrics;
    metrics_record(metrics, route_index(request->route), request->status,
                   clock_now() - request->began_at, &request->result);
    if (request->image.fetch_seconds > 0)
        metrics_record_fetch(metrics, request->image.fetch_seconds);
    metrics_record_caller(metrics, &request->caller, request->status);
}

/* Sets the status of a request that blurd never answered, and returns its code for the log. */
static const char *explain_silence(struct request *request, enum request_end end, enum cut cut)
{
    /* libmicrohttpd answers malformed HTTP by itself. */
    const union MHD_ConnectionInfo *own_reply =
        MHD_get_connection_info(request->connection->mhd, MHD_CONNECTION_INFO_HTTP_STATUS);
    if (own_reply) {
        request->status = own_reply->http_status;
        const bool too_large = request->status == problem_kind(ERROR_BODY_TOO_LARGE)->status;
        return problem_kind(too_large ? ERROR_BODY_TOO_LARGE : ERROR_BAD_REQUEST)->code;
    }
    if (cut) {
        request->status = MHD_HTTP_REQUEST_TIMEOUT;
        return cut == CUT_EVICTED ? "evicted" : "upload_timeout";
    }
    enum error_code code = request->result.error.code;
    if (code == ERROR_NONE)
        code = end == END_CLOSED ? ERROR_STOPPED : ERROR_BAD_REQUEST;
    request->status = problem_kind(code)->status;
    return problem_kind(code)->code;
}

static double milliseconds(double seconds)
{
    return round(seconds * 1e6) / 1e3;
}

/* An error's detail may quote the caller's values, so it is logged only where the fault is
 * not the caller's. */
static void log_request(const struct request *request, const char *code)
{
    const struct job_result *result = &request->result;
    const bool internal = result->error.code == ERROR_INTERNAL;
    const bool is_told = internal || result->error.code == ERROR_SOURCE_UNAVAILABLE;
    const bool has_picture = result->file_count > 0 && result->error.code == ERROR_NONE;
    const char *unless_picture = has_picture ? NULL : ""; /* An empty text omits the field. */
    char peer[ADDRESS_TEXT_SIZE];
    address_describe(peer_of(request), peer);
    const struct caller *caller = &request->caller;
    const struct log_field fields[] = {
        {"request_id", .text = request->id},
        {"method", .text = request->method},
        {"path", .text = request->target.path},
        {"status", .number = request->status},
        {"code", .text = code},
        {"detail", .text = is_told ? result->error.detail : ""},
        {"duration_ms", .number = milliseconds(clock_now() - request->began_at)},
        {"bytes_in", .number = (double)request->received},
        {"bytes_out", .number = (double)request->reply_size},
        {"backend", .text = result->backend == BACKEND_AUTO ? "" : backend_name(result->backend)},
        {"width", unless_picture, result->files[0].width},
        {"height", unless_picture, result->files[0].height},
        {"fetch_ms", request->image.fetch_seconds > 0 ? NULL : "",
         milliseconds(request->image.fetch_seconds)},
        {"queue_ms", unless_picture, milliseconds(result->seconds[STAGE_QUEUE])},
        {"decode_ms", unless_picture, milliseconds(result->seconds[STAGE_DECODE])},
        {"filter_ms", unless_picture, milliseconds(result->seconds[STAGE_FILTER])},
        {"encode_ms", unless_picture, milliseconds(result->seconds[STAGE_ENCODE])},
        {"peer", .text = peer},
        {"client", .text = request->client},
        {"caller", .text = caller->subject[0] ? caller->subject : caller->name},
        {"trace_id", .text = request->trace_id},
    };
    log_event(internal ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, "request", fields, COUNT_OF(fields));
}

void report_end(struct request *request, enum request_end end)
{
    const char *code = problem_kind(request->result.error.code)->code;
    const enum cut cut = end == END_DELIVERED ? CUT_NONE : watch_cut(request->connection->watch);
    if (!request->id[0])
        make_id(request);
    if (!request->status) {
        code = explain_silence(request, end, cut);
        report_answer(request);
    } else if (end != END_DELIVERED && !code[0]) {
        code = cut == CUT_EVICTED ? "evicted" : cut ? "download_timeout" : "client_left";
    }
    if (cut == CUT_EVICTED)
        metrics_count_eviction(request->connection->service->metrics);
    log_request(request, code);
}
