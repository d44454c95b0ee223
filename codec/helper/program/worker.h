/* A worker's life: it enters the sandbox, and does one task for one caller. */
#pragma once

#include "codec/helper/protocol.h"

/* What the helper can do with one format. Each function runs in a worker of its own, through
 * channel.h, and may be NULL. */
typedef bool format_task(const struct helper_request *request, struct error *error);
struct format {
    format_task *read;  /* HELPER_DESCRIBE and HELPER_DECODE. */
    format_task *write; /* HELPER_ENCODE. */
};

/* Call in a new process, which must then exit. Takes the call's two descriptors. */
void worker_run(int socket, int window, const struct format *formats);
