/* The HTTP threads, each a libmicrohttpd daemon, and the thread that deals connections out to them.
 * Only the main thread calls these functions. */
#pragma once

#include "server/service.h"

struct http;

/* How much of the `memory` setting goes to connections' buffers, and so is not in the budget. */
size_t http_memory_share(size_t memory);

/* Serves at the `host` and `port` settings; NULL on failure. `service` must outlive the result. */
struct http *http_start(struct service *service, struct error *error);

/* Where it listens, such as "127.0.0.1:8080". */
const char *http_address(const struct http *http);

/* Accepts the connections in the kernel's backlog, and closes the listening socket. */
void http_stop_listening(struct http *http);

/* Whether no request is in progress or likely to be on its way. */
bool http_is_quiet(struct http *http);

/* Closes every connection and frees `http`. service->suspended must be 0: libmicrohttpd aborts the
 * process if it is stopped with a connection suspended. */
void http_stop(struct http *http);
