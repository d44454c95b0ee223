/* A thread that waits in some queue, for tests of who is served when. */
#pragma once

#include <pthread.h>

#include "tests/unit/support.h"

struct waiting {
    struct test_work work; /* The routine passes this to whatever it waits in. */
    bool (*routine)(struct waiting *waiting);
    pthread_t thread;
    _Atomic bool returned;
    bool served; /* What the routine returned. */
};

/* Starts the routine. True once it is standing in line, or false if it returned without waiting. */
bool waiting_start(struct waiting *waiting, bool (*routine)(struct waiting *waiting));

/* Whether it is still in line: it is seen to wake up, look and sleep again. */
bool waiting_goes_on(struct waiting *waiting);

/* Both wait for the routine to return, and give its result. */
bool waiting_finish(struct waiting *waiting);
bool waiting_stop(struct waiting *waiting);
