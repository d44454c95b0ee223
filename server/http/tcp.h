/* What the kernel knows of a connected socket, and how to end it. Any thread. */
#pragma once

#include "core/base.h"

/* Totals since the connection began; zero if the kernel will not say. */
struct tcp_totals {
    uint64_t received;  /* The peer's close counts as one byte. */
    uint64_t delivered; /* Sent, and acknowledged by the peer. */
};

struct tcp_totals tcp_totals(int fd);

/* Whether the peer has closed at least its sending half, or the socket is shut down. */
bool tcp_is_closed(int fd);

/* Wakes whoever polls the socket and fails their reads and writes; they still have to close it.
 * With `discard_unsent`, that close frees what the kernel has not yet sent. */
void tcp_shut_down(int fd, bool discard_unsent);
