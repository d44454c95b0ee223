/* The helper's first process. It holds the libraries ready, and forks a worker for each call. It
 * never sees a file or a pixel, so a worker inherits none. */
#pragma once

#include "codec/helper/protocol.h"

/* What the helper can do with one format. Each function runs in a worker of its own, through
 * channel.h, and may be NULL. */
typedef bool format_task(const struct helper_request *request, struct error *error);
struct format {
    format_task *read;  /* HELPER_DESCRIBE and HELPER_DECODE. */
    format_task *write; /* HELPER_ENCODE. */
};

/* Follows blurd's orders until blurd is gone, and returns the exit status. The process must have
 * only one thread. */
int supervise(const struct format formats[static HELPER_FORMAT_COUNT]);
