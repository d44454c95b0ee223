/* Counts requests, and writes all metrics as Prometheus text. Any thread. No label can hold a
 * caller's text, since each comes from a fixed table or is a name that the operator gave. */
#pragma once

#include "server/callers/caller.h"
#include "server/http/routes.h"

struct metrics;

/* Labels requests with the paths of `table`, which must outlive it. NULL without memory. */
struct metrics *metrics_create(const struct route *table, size_t count);
void metrics_destroy(struct metrics *metrics); /* Accepts NULL. */

/* `route` is an index into that table, or its count for any other path. Stage times count only for
 * a job that succeeded. */
void metrics_record(struct metrics *metrics, size_t route, unsigned status, double seconds,
                    const struct job_result *result);

/* Does nothing unless the caller is known. */
void metrics_record_caller(struct metrics *metrics, const struct caller *caller, unsigned status);

void metrics_record_fetch(struct metrics *metrics, double seconds);
void metrics_count_eviction(struct metrics *metrics);
void metrics_count_failed_reload(struct metrics *metrics);

/* A failure to write shows in ferror(out). */
void metrics_write(struct metrics *metrics, const struct engine_status *engine,
                   const struct sources *sources, FILE *out);
