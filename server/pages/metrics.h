/* Counts requests, and writes all metrics as Prometheus text. Any thread. No label can hold a
 * caller's text, since each is an index into a fixed table. */
#pragma once

#include "server/http/routes.h"

struct metrics;

/* Labels requests with the paths of `table`, which must outlive it. NULL without memory. */
struct metrics *metrics_create(const struct route *table, size_t count);
void metrics_destroy(struct metrics *metrics); /* Accepts NULL. */

/* `route` is an index into that table, or its count for any other path. Stage times count only for
 * a job that succeeded. */
void metrics_record(struct metrics *metrics, size_t route, unsigned status, double seconds,
                    const struct job_result *result);

void metrics_count_eviction(struct metrics *metrics);

/* A failure to write shows in ferror(out). */
void metrics_write(struct metrics *metrics, const struct engine_status *engine, FILE *out);
