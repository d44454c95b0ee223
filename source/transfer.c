#include "source/transfer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/text.h"

/* An error's page is read and dropped, which keeps the connection usable, up to this size. */
#define LONGEST_ERROR_PAGE (64 * KIB)

struct transfer {
    CURL *handle;
    struct source_read *read;
    size_t received;
    struct error refusal; /* Why a callback ended it. */
    char error_page[256]; /* Its start, as a string. */
};

static long status_of(const struct transfer *transfer)
{
    long status = 0;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

/* Only a strong ETag promises the same bytes. Last-Modified misses a change within its second. */
static size_t take_header(char *line, size_t one, size_t size, void *context)
{
    (void)one;
    struct file_version *version = &((struct transfer *)context)->read->version;
    struct bytes value = {(const uint8_t *)line, size};
    const struct bytes name = text_cut(&value, ':');
    value = text_trim(value);
    if (text_is(name, "ETag") && value.size > 2 && value.size < sizeof version->text &&
        value.data[0] == '"')
        snprintf(version->text, sizeof version->text, "%.*s", (int)value.size, value.data);
    return size;
}

/* Both must say so, since some origins call every file HTML, and an SVG starts with '<' too. */
static bool is_web_page(const struct transfer *transfer, struct bytes start)
{
    const char *type = NULL;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_CONTENT_TYPE, &type);
    struct bytes media_type = text_of(type ? type : "");
    text_skip(&start, "\xef\xbb\xbf");
    start = text_trim(start);
    return text_skip(&media_type, "text/html") && text_skip(&start, "<");
}

static bool begin_file(struct transfer *transfer, struct bytes start)
{
    if (is_web_page(transfer, start))
        return fail(&transfer->refusal, ERROR_SOURCE_UNAVAILABLE,
                    "the source answered with an HTML page, not a picture");
    curl_off_t size = -1;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    return size < 0 || transfer->read->expect(transfer->read, (size_t)size, &transfer->refusal);
}

static bool skip_error_page(struct transfer *transfer, const char *data, size_t size)
{
    const size_t kept = strlen(transfer->error_page);
    memcpy(transfer->error_page + kept, data, MIN(size, sizeof transfer->error_page - 1 - kept));
    return transfer->received <= LONGEST_ERROR_PAGE;
}

/* Returning 0 ends the transfer. */
static size_t take_piece(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct transfer *transfer = context;
    const bool is_first = transfer->received == 0;
    transfer->received += size;
    if (status_of(transfer) != 200)
        return skip_error_page(transfer, data, size) ? size : 0;
    if (size == 0 || (is_first && !begin_file(transfer, (struct bytes){(uint8_t *)data, size})))
        return 0;
    uint8_t *place = transfer->read->extend(transfer->read, size, &transfer->refusal);
    if (!place)
        return 0;
    memcpy(place, data, size);
    return size;
}

static int should_stop(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return !work_continue(((struct transfer *)context)->read->work);
}

/* The operator's usual mistakes, which S3 tells apart only by the <Code> in its error page. The
 * rest of that page names the bucket and the key, so none of it is quoted. */
static const char *s3_mistake(const char *page)
{
    static const struct {
        const char *code, *meaning;
    } mistakes[] = {
        {"<Code>NoSuchBucket<", "the bucket does not exist"},
        {"<Code>PermanentRedirect<", "AWS_REGION is not the bucket's region"},
        {"<Code>AuthorizationHeaderMalformed<", "AWS_REGION is not the bucket's region"},
        {"<Code>InvalidAccessKeyId<", "AWS_ACCESS_KEY_ID is unknown, or needs AWS_SESSION_TOKEN"},
        {"<Code>SignatureDoesNotMatch<", "AWS_SECRET_ACCESS_KEY is wrong"},
        {"<Code>ExpiredToken<", "AWS_SESSION_TOKEN has expired; start blurd with a new one"},
        {"<Code>RequestTimeTooSkewed<", "this machine's clock is wrong"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        if (strstr(page, mistakes[i].code))
            return mistakes[i].meaning;
    return NULL;
}

static bool fail_status(long status, const char *page, struct error *error)
{
    const char *cause = s3_mistake(page);
    if (!cause && (status == 404 || status == 410))
        return fail_no_such_file(error);
    if (!cause && status / 100 == 3)
        cause = "blurd follows no redirect";
    if (!cause && status == 403)
        cause = "blurd may not read the file, or it is missing and blurd may not list files";
    return fail(error, ERROR_SOURCE_UNAVAILABLE, "the source answered with status %ld%s%s", status,
                cause ? ": " : "", cause ? cause : "");
}

/* libcurl's fuller messages name the host, so only its fixed texts are used. */
static bool fail_transfer(CURLcode code, struct error *error)
{
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
        return fail_stopped(error);
    case CURLE_OPERATION_TIMEDOUT:
        return fail_source_too_slow(error);
    case CURLE_PARTIAL_FILE:
        return fail(error, ERROR_SOURCE_UNAVAILABLE, "the source sent only part of the file");
    case CURLE_UNSUPPORTED_PROTOCOL:
        return fail(error, ERROR_SOURCE_UNAVAILABLE, "the source's answer is not HTTP");
    default:
        return fail(error, ERROR_SOURCE_UNAVAILABLE, "the source failed: %s",
                    libcurl.easy_strerror(code));
    }
}

/* An origin that sent more than it announced has left the rest on the connection, where it reads as
 * an answer that is not HTTP. libcurl then closes that connection, so a retry has a new one. */
static CURLcode perform(struct transfer *transfer)
{
    const CURLcode code = libcurl.easy_perform(transfer->handle);
    const bool is_garbled = code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY;
    return is_garbled && status_of(transfer) == 0 ? libcurl.easy_perform(transfer->handle) : code;
}

#define SET(option, value) libcurl.easy_setopt(handle, CURLOPT_##option, value)

bool transfer_run(CURL *handle, enum transfer_method method, const char *url,
                  struct source_read *read, struct error *error)
{
    struct transfer transfer = {.handle = handle, .read = read};
    read->version = (struct file_version){""};
    if (SET(URL, url) != CURLE_OK)
        return fail_out_of_memory(error);
    SET(NOBODY, (long)(method == TRANSFER_HEAD));
    SET(TIMEOUT_MS, (long)fmax(1, (read->deadline - clock_now()) * 1e3));
    SET(HEADERFUNCTION, take_header);
    SET(HEADERDATA, &transfer);
    SET(WRITEFUNCTION, take_piece);
    SET(WRITEDATA, &transfer);
    SET(XFERINFOFUNCTION, should_stop);
    SET(XFERINFODATA, &transfer);
    SET(NOPROGRESS, 0L);
    const CURLcode code = perform(&transfer);
    const long status = status_of(&transfer);
    /* Closing the handle's connection later must not call back into this stack frame. */
    SET(NOPROGRESS, 1L);

    if (transfer.refusal.code != ERROR_NONE) {
        *error = transfer.refusal;
        return false;
    }
    if (status <= 200 && code != CURLE_OK)
        return fail_transfer(code, error);
    if (status == 200)
        return true;
    /* Some origins refuse HEAD, so only the answer to a GET counts as a failure. */
    read->version = (struct file_version){""};
    return method == TRANSFER_HEAD || fail_status(status, transfer.error_page, error);
}
