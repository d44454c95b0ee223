/* Confines a worker to computing: no files, no new sockets, no processes, and bounded memory. */
#pragma once

#include "core/base.h"

/* Call once in the supervisor, with the libraries loaded. False, with errno set, on failure. */
bool sandbox_prepare(void);

/* Call in a worker before it reads any input. It closes every descriptor but HELPER_SOCKET. The
 * worker may then map `memory_bytes` more, and compute for `seconds`, or without limit if that is
 * 0. After a failure the worker must exit. */
bool sandbox_enter(size_t memory_bytes, unsigned seconds);
