/* How long a job will take on this machine, learned from the jobs before it. Any thread.
 *
 * Each stage of a job has a *nominal* length, from its size and a fixed rough speed. That ranks
 * the job, so equal jobs always rank alike. It may be several times off, which is too rough for
 * telling who will miss a deadline, so the forecast keeps the ratio of real to nominal time for
 * each kind of decoding, filtering and encoding. */
#pragma once

#include <pthread.h>

#include "codec/codec.h"
#include "engine/engine.h"
#include "filter/plan/plan.h"

/* The recent jobs of one kind, added up. */
struct pace {
    double real_seconds, nominal_seconds;
};

/* Starts zeroed, but for the lock. The first index is whether the job is on the GPU. */
struct forecast {
    pthread_mutex_t lock;
    struct pace decoding[2][CODECS_MAX];
    struct pace filtering[2][PRIMITIVE_COUNT]; /* By the plan's costliest primitive. */
    struct pace finding[2];                    /* In its place, if searches cost the more. */
    struct pace encoding[2][CODECS_MAX][2];    /* The last: lossless or small. */
};

/* One job's stages, by `enum stage`. Filtering on the GPU is in the device's seconds, and the rest
 * in a core's. */
struct workload {
    double nominal_seconds[STAGE_COUNT];
    struct pace *paces[STAGE_COUNT];
    /* A stage with files of several kinds: its time tells of no one pace. */
    bool mixed[STAGE_COUNT];
};

/* There is a writer for each result. `device_speed` is in multiply-adds a second, or 0 for a job on
 * the CPU. */
struct workload forecast_workload(struct forecast *forecast, const struct reader *reader,
                                  const struct plan *plan, double search_multiply_adds,
                                  const struct writer *writers, double device_speed);

/* The nominal length of one run of the plan, with its searches, on one core. */
double forecast_filter_seconds(const struct plan *plan, double search_multiply_adds);

/* Fills `seconds`, by stage. */
void forecast_predict(struct forecast *forecast, const struct workload *workload,
                      double seconds[STAGE_COUNT]);

/* Takes note of what a job's stages really took. If it did not finish, those are lower bounds. */
void forecast_learn(struct forecast *forecast, const struct workload *workload,
                    const double seconds[STAGE_COUNT], bool finished);
