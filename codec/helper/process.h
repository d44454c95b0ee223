/* The helper's supervisor, as blurd sees it. For use inside codec/helper/. Any thread. */
#pragma once

#include "core/error.h"

/* Has a worker started for a call, with copies of the two descriptors. Starts the supervisor first
 * if it is not running, as after something has killed it. */
bool process_start_worker(uint64_t call, int socket, int window, struct error *error);

/* Does nothing if the call's worker has ended. */
void process_signal_worker(uint64_t call, int signal);

/* Ends the supervisor and its workers. */
void process_stop(void);
