/* A request's head, which is its first line and its headers, as libmicrohttpd holds it. On the
 * connection's HTTP thread.
 *
 * The library gives each connection one buffer. It holds the head, a record for each header, then
 * pieces of the body, and last the reply's headers. All of it becomes resident. */
#pragma once

#include <microhttpd.h>

#include "core/memory.h"

/* Room for a head of 60 KiB in 100 lines, and for the longest headers of a reply. */
#define CONNECTION_BUFFER (72 * KIB)

struct target {
    char path[128]; /* As sent, without a scheme or host, and cut to fit. */
    /* These two are borrowed from the connection's buffer until the request ends. */
    struct bytes whole; /* All of the path, and any query, as sent. */
    struct buffer query;
    uint8_t query_start; /* The query's first byte, between head_begin() and head_finish(). */
};

/* Call from the library's URI callback, with its `uri`, which may be NULL. */
void head_begin(struct target *target, struct MHD_Connection *connection, const char *uri);

/* The library's unescape callback. It would otherwise decode the path in place, but a signature
 * covers a URL as it was sent. */
size_t head_leave_escaped(void *unused, struct MHD_Connection *connection, char *text);

/* Call once the headers have come; only then can `whole` and `query` be read. False if the head
 * leaves too little of the buffer for a reply. */
bool head_finish(struct target *target, struct MHD_Connection *connection);

/* The path with its percent escapes decoded, to look up a route by. */
void head_decode_path(const struct target *target, char decoded[sizeof target->path]);

/* NULL if there is no such header. The library owns the value, until the request ends. */
const char *head_value(struct MHD_Connection *connection, const char *name);

/* Calls read() with each header of this name, in order. */
void head_for_each(struct MHD_Connection *connection, const char *name,
                   void (*read)(void *context, struct bytes value), void *context);

/* Whether an Accept header names this media type itself, with a weight above 0. */
bool head_accepts(struct MHD_Connection *connection, const char *media_type);

/* Whether the body has one Content-Length, or is chunked, or neither. With anything else, a proxy
 * in front might see the body end elsewhere, and take the rest for another request. */
bool head_has_plain_framing(struct MHD_Connection *connection);
