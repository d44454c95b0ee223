/* Turns a request's outcome into a response, with its headers. On the request's HTTP thread. */
#pragma once

#include "server/http/request.h"

/* Queues the request's error, else its job's files, else what its route and method ask for, and
 * sets its status and reply size. The parcel is freed, and the caller's place given back, as the
 * reply is sent; whoever ends the request sees to what is left. False if nothing was queued. */
bool reply_send(struct request *request);

/* Writes a bare 431 straight to the socket, since libmicrohttpd may have no room left in which to
 * build one, and sets the status. The caller then has the connection closed. */
void reply_refuse_head(struct request *request);
