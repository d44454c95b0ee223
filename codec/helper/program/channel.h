/* A worker's input and output, which pass through the window. One thread at a time. If blurd has
 * gone, these end the process. */
#pragma once

#include "codec/helper/protocol.h"

void channel_open(struct helper_window *window, size_t input_bytes);

/* Copies input from `offset`. Returns how much, which is less than `size` only at its end. */
size_t channel_read(uint64_t offset, void *out, size_t size);

/* The final piece of output is not sent until channel_flush(). So blurd never has a whole
 * picture from a task that fails after writing its last row. */
void channel_write(const void *bytes, size_t size);
void channel_flush(void);

/* Reports a failure, and discards any output that has not been sent. */
void channel_fail(const struct error *error);
