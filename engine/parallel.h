/* Spreads one job's pieces over the cores that nobody is waiting for. */
#pragma once

#include "core/work.h"

/* The `parallel` of a `struct schedule`'s work. Only the job's own thread calls it. */
bool parallel_run(struct work *work, size_t count, unsigned threads, work_task *task,
                  void *context);
