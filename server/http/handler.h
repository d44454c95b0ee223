/* libmicrohttpd's callbacks, which take a connection through its requests. On the connection's HTTP
 * thread. However a request ends, it is counted and logged once, and all that it held is freed. */
#pragma once

#include "server/http/request.h"

/* The result must become the library's socket context. NULL without memory, after shutting the
 * socket down. handler_close() frees it, and accepts NULL. */
struct connection *handler_open(struct service *service, struct watchdog *watchdog,
                                struct MHD_Connection *mhd);
void handler_close(struct connection *connection);

/* The URI callback, the access handler and the completion callback. */
void *handler_begin(void *unused, const char *uri, struct MHD_Connection *mhd);
enum MHD_Result handler_continue(void *unused, struct MHD_Connection *mhd, const char *path,
                                 const char *method, const char *version, const char *piece,
                                 size_t *piece_size, void **context);
void handler_end(void *unused, struct MHD_Connection *mhd, void **context,
                 enum MHD_RequestTerminationCode reason);
