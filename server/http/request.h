/* One request, from its first line to the last byte of its reply.
 *
 * Its connection's HTTP thread owns it, except while the connection is suspended: then the job's
 * thread does, until it resumes the connection. */
#pragma once

#include <microhttpd.h>

#include "server/body/upload.h"
#include "server/http/routes.h"
#include "server/http/watchdog.h"

enum { LONGEST_REQUEST_ID = 128 };

enum request_step {
    REQUEST_NEW,       /* The headers have not all come. */
    REQUEST_RECEIVING, /* Keeping the body, for a job. */
    REQUEST_SKIPPING,  /* Passing over the body, since a reply can only be sent at its end. */
    REQUEST_SUBMITTED,
    REQUEST_ANSWERED,
};

struct request {
    struct service *service;
    struct MHD_Connection *connection;
    struct watch *watch;
    int fd;
    double began_at;
    enum request_step step;

    char id[LONGEST_REQUEST_ID + 1];
    char method[16], path[128]; /* As sent, and cut to fit. */
    const struct route *route;  /* NULL if the path has none. */
    const char *content_type;   /* libmicrohttpd's. */
    struct upload query, body;
    size_t received, skipped; /* Bytes of the body: all, and those passed over. */

    struct job_result result; /* Its error also holds a refusal that came before any job. */
    unsigned status;          /* 0 until there is one. */
    size_t reply_size;
};

/* libmicrohttpd's callbacks. A connection's socket context must be its watch. */
void *request_begin(void *service, const char *target, struct MHD_Connection *connection);
enum MHD_Result request_continue(void *unused, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *piece,
                                 size_t *piece_size, void **context);
void request_end(void *unused, struct MHD_Connection *connection, void **context,
                 enum MHD_RequestTerminationCode reason);

/* NULL if the request has no such header. */
static inline const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}
