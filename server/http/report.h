/* What an operator learns of a request: its id, its metrics and its one log line. On the request's
 * HTTP thread. */
#pragma once

#include "server/http/request.h"

/* Takes what the log needs from the headers: the client, the trace's id, and the request's id. That
 * is the caller's X-Request-Id if it is safe to repeat, else a new one. */
void report_read_head(struct request *request);

/* Counts a request that has its status. This comes before the reply is sent, so that a client never
 * reads metrics that lack its own request. */
void report_answer(const struct request *request);

enum request_end {
    END_DELIVERED,  /* The whole reply went out. */
    END_CLOSED,     /* The connection closed first. */
    END_UNREADABLE, /* libmicrohttpd gave up on the request without saying why. */
};

/* Logs the request, and counts it if report_answer() has not. Reads none of its headers, which may
 * be gone. */
void report_end(struct request *request, enum request_end end);
