#include "server/http/head.h"

#include <stdio.h>
#include <string.h>

#include "core/text.h"

#define RECORD_BYTES ((size_t)64) /* What the library takes from the buffer for each header. */
#define REPLY_HEADER_BYTES (5 * KIB)

/* Servers must accept a whole URL as the target (RFC 9112, 3.2.2). Its host is ignored. */
static struct bytes path_of(struct bytes url)
{
    if (!text_skip(&url, "http://") && !text_skip(&url, "https://"))
        return url;
    const uint8_t *slash = memchr(url.data, '/', url.size);
    return slash ? (struct bytes){slash, url.size - (size_t)(slash - url.data)} : text_of("/");
}

/* Left alone, the library would copy the Cookie header, and make a record for each cookie and each
 * key of the query. blurd uses none of these, yet a thousand keys or 35 KB of cookies would fill
 * the buffer. No option turns that off, so both are made to look empty. From version 1.0.5 on,
 * it finds the cookies anyway. */
void head_begin(struct target *target, struct MHD_Connection *connection, const char *uri)
{
    *target = (struct target){0};
    if (!uri)
        return;
    const struct bytes url = text_of(uri);
    struct bytes query = url;
    const struct bytes before_query = text_cut(&query, '?'), path = path_of(before_query);
    const size_t host_size = before_query.size - path.size;
    target->whole = (struct bytes){url.data + host_size, url.size - host_size};
    snprintf(target->path, sizeof target->path, "%.*s", (int)path.size, path.data);

    /* The library parses only the first Cookie header, and this one comes before any real one. Its
     * empty value has to lie in the buffer: version 1.0 finds the head's end from the last value.
     */
    const char *empty = (const char *)query.data + query.size;
    MHD_set_connection_value(connection, MHD_HEADER_KIND, "Cookie", empty);

    /* `uri` is the buffer itself, which the library is about to split in place. */
    if (before_query.size < url.size) {
        target->query = (struct buffer){(uint8_t *)query.data, query.size};
        target->query_start = query.data[0];
        target->query.data[0] = '\0';
    }
}

size_t head_leave_escaped(void *unused, struct MHD_Connection *connection, char *text)
{
    (void)unused, (void)connection;
    return strlen(text);
}

static void add_size(void *total, struct bytes value)
{
    *(size_t *)total += value.size;
}

bool head_finish(struct target *target, struct MHD_Connection *connection)
{
    if (target->query.data) {
        target->query.data[-1] = '?';
        target->query.data[0] = target->query_start;
    }
    size_t bytes =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    const int headers = MHD_get_connection_values(connection, MHD_HEADER_KIND, NULL, NULL);
    const int cookies = MHD_get_connection_values(connection, MHD_COOKIE_KIND, NULL, NULL);
    if (strverscmp(MHD_get_version(), "1.0.5") >= 0) /* It copies the cookies to parse them. */
        head_for_each(connection, "Cookie", add_size, &bytes);
    return bytes + (size_t)(headers + cookies) * RECORD_BYTES + REPLY_HEADER_BYTES <=
           CONNECTION_BUFFER;
}

void head_decode_path(const struct target *target, char decoded[sizeof target->path])
{
    memcpy(decoded, target->path, sizeof target->path);
    /* Decoded, a %00 would end the path early, and so slip it past a proxy's rule for a route. */
    if (!strstr(decoded, "%00"))
        MHD_http_unescape(decoded);
}

const char *head_value(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

struct header_reader {
    const char *name;
    void (*read)(void *context, struct bytes value);
    void *context;
};

static enum MHD_Result offer_header(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    const struct header_reader *reader = context;
    if (value && strcasecmp(name, reader->name) == 0)
        reader->read(reader->context, text_of(value));
    return MHD_YES;
}

void head_for_each(struct MHD_Connection *connection, const char *name,
                   void (*read)(void *context, struct bytes value), void *context)
{
    struct header_reader reader = {name, read, context};
    MHD_get_connection_values(connection, MHD_HEADER_KIND, offer_header, &reader);
}

struct acceptance {
    const char *media_type;
    bool accepted;
};

static void read_accept_header(void *context, struct bytes ranges)
{
    struct acceptance *acceptance = context;
    while (ranges.size) {
        struct bytes range = text_cut(&ranges, ',');
        if (!text_is(text_cut(&range, ';'), acceptance->media_type))
            continue;
        double weight = 1;
        while (range.size) {
            struct bytes parameter = text_cut(&range, ';');
            if (text_is(text_cut(&parameter, '='), "q"))
                text_to_number(parameter, &weight);
        }
        acceptance->accepted = weight > 0;
    }
}

bool head_accepts(struct MHD_Connection *connection, const char *media_type)
{
    struct acceptance acceptance = {.media_type = media_type};
    head_for_each(connection, "Accept", read_accept_header, &acceptance);
    return acceptance.accepted;
}

static enum MHD_Result count_framing_header(void *count, enum MHD_ValueKind kind, const char *name,
                                            const char *value)
{
    (void)kind, (void)value;
    *(unsigned *)count +=
        strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0;
    return MHD_YES;
}

bool head_has_plain_framing(struct MHD_Connection *connection)
{
    unsigned count = 0;
    MHD_get_connection_values(connection, MHD_HEADER_KIND, count_framing_header, &count);
    const char *coding = head_value(connection, "Transfer-Encoding");
    return count <= 1 && (!coding || strcasecmp(coding, "chunked") == 0);
}
