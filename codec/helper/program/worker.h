/* A worker's life: it enters the sandbox, and does one task for one caller. */
#pragma once

#include "codec/helper/program/supervisor.h"

/* Call in a new process, which must then exit. Takes the call's two descriptors. */
void worker_run(int socket, int window, const struct format *formats);
