/* The engine's networks. Each is loaded when it is first wanted, so that a run which finds nothing
 * does not pay for that, and then stays until the engine ends. Any thread. */
#pragma once

#include <pthread.h>

#include "find/network.h"
#include "gpu/gpu.h"

struct networks {
    const char *folder;   /* Borrowed. NULL for the one beside the program, or under its prefix. */
    pthread_mutex_t lock; /* Guards the rest. */
    bool tried[FIND_TARGET_COUNT];
    struct network *loaded[FIND_TARGET_COUNT];
};

/* With a `gpu`, it loads them all now and gives them to that. */
bool networks_open(struct networks *networks, const char *folder, struct gpu *gpu,
                   struct error *error);

/* Fails with ERROR_MODEL_MISSING. The reason is logged, the first time. */
const struct network *networks_get(struct networks *networks, enum find_target target,
                                   struct error *error);

void networks_close(struct networks *networks);
