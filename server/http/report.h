/* What an operator learns of a request: its id, its metrics and its one log line. On the request's
 * HTTP thread. */
#pragma once

#include "server/http/request.h"

/* The caller's X-Request-Id if it is safe to repeat, else a new one. */
void report_choose_id(struct request *request);

/* Counts a request that has its status. This comes before the reply is sent, so that a client never
 * reads metrics that lack its own request. */
void report_answer(const struct request *request);

/* Logs the request, and counts it if it never had an answer. `delivered` tells whether the whole
 * reply went out. */
void report_end(struct request *request, bool delivered);
