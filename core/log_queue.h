/* Carries finished log lines to standard error on a thread of its own, so that only that thread
 * ever waits for a slow reader. For core/log.c alone. Any thread, unless a function says otherwise.
 *
 * O_NONBLOCK would not do: it has no effect on files, and it belongs to the open file description,
 * which the parent shell and other processes share. */
#pragma once

#include <limits.h>

#include "core/base.h"

/* Ends with its only newline. The kernel never mixes a write of up to PIPE_BUF bytes to a pipe with
 * another process's. */
struct log_line {
    char text[PIPE_BUF];
    size_t size;
};

/* Starts the thread, which runs until the process exits; false if the system refuses. Call it once,
 * before other threads start. The thread calls `describe_gap` for the line that reports a loss. */
bool log_queue_start(void (*describe_gap)(struct log_line *line, uint64_t dropped));

/* Copies the line, or drops it if the queue is full. A `vital` line may use the last part of the
 * queue, which others may not. Before log_queue_start() it writes the line itself, and may wait. */
void log_queue_add(const struct log_line *line, bool vital);

/* Waits until all lines so far are written or dropped, but for `seconds` at most. */
void log_queue_flush(double seconds);

uint64_t log_queue_dropped(void);
