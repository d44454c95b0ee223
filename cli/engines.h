/* Chooses between the CPU and the GPU for each of a command's files.
 *
 * A GPU takes a second or more to start. So unless a back end is forced, files begin on the CPU at
 * once. If their pace shows that the rest would take longer than that, a thread starts the GPU, and
 * the files that begin once it is ready go there. Any thread, between the start and the stop. */
#pragma once

#include <pthread.h>

#include "front/engine_options.h"

/* Starts zeroed. */
struct engines {
    struct engine_options options;
    struct engine *first;
    struct engine *_Atomic current; /* The first, or else the one that has the GPU. */
    pthread_mutex_t lock;           /* Guards the rest. */
    bool may_try_gpu;
    bool tried_gpu; /* If so, exit without engines_stop(): that thread may still be running. */
    double seconds; /* That the files so far took, not counting their waits. */
    size_t files;
};

/* `asked` is the spec's own back end. At most `most_jobs` are submitted at once. */
bool engines_start(struct engines *engines, const struct settings *settings, enum backend asked,
                   unsigned most_jobs, struct error *error);
void engines_stop(struct engines *engines);

/* Call it after each job, with the number of files that have not begun. */
void engines_learn(struct engines *engines, const struct job_result *result, size_t files_left);
