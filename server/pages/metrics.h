/* Counts requests, and writes all metrics as Prometheus text. Any thread. No label can hold a
 * caller's text, since each is an index into a fixed table. */
#pragma once

#include "server/http/routes.h"

struct metrics;

struct metrics *metrics_create(void); /* NULL without memory. */
void metrics_destroy(struct metrics *metrics);

/* `route` is NULL for a path that has none. Stage times count only for a job that succeeded. */
void metrics_record(struct metrics *metrics, const struct route *route, unsigned status,
                    double seconds, const struct job_result *result);

void metrics_write(struct metrics *metrics, const struct engine_status *engine, FILE *out);
