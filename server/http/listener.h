/* Sockets at the `host` and `port` settings: the server's own, and the client's of --health-check.
 * Any thread. */
#pragma once

#include <sys/socket.h>

#include "config/settings.h"

/* A non-blocking listening socket that the caller closes, or -1. A host that does not name this
 * machine is ERROR_BAD_SPEC. */
int listener_open(const struct settings *settings, struct error *error);

/* Asks the server with these settings for /healthz. It connects only to this machine. */
bool listener_check_health(const struct settings *settings, struct error *error);

/* Writes an address as a URL has it, such as "[::1]:8080". */
enum { ADDRESS_TEXT_SIZE = 80 };
void address_describe(const struct sockaddr *address, char text[ADDRESS_TEXT_SIZE]);
