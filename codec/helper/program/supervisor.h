/* The helper's first process. It holds the libraries ready, and forks a worker for each call. It
 * never sees a file or a pixel, so a worker inherits none. */
#pragma once

#include "codec/helper/program/worker.h"

/* Follows blurd's orders until blurd is gone, and returns the exit status. The process must have
 * only one thread. */
int supervise(const struct format formats[static HELPER_FORMAT_COUNT]);
