/* Runs one of the helper's readers in this process, on a channel that is only memory. */
#pragma once

#include "codec/helper/program/supervisor.h"

/* Describes the file, and decodes it and any first few pages if they are small.
 * Aborts if the reader breaks its contract. */
void check_helper_reader(format_task *read, struct bytes file);
