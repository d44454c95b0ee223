#include "tests/unit/waiting.h"

#include <limits.h>
#include <unistd.h>

static void *waiting_main(void *argument)
{
    struct waiting *waiting = argument;
    waiting->served = waiting->routine(waiting);
    waiting->returned = true;
    return NULL;
}

bool waiting_start(struct waiting *waiting, bool (*routine)(struct waiting *waiting))
{
    test_work_init(&waiting->work, 1, LONG_MAX);
    waiting->routine = routine;
    waiting->returned = false;
    assert_int_equal(pthread_create(&waiting->thread, NULL, waiting_main, waiting), 0);
    return waiting_goes_on(waiting);
}

/* A waiter calls work_continue() each time it wakes. The first call may have been under way. */
bool waiting_goes_on(struct waiting *waiting)
{
    const long checks = waiting->work.checks_left;
    while (!waiting->returned && waiting->work.checks_left > checks - 2)
        usleep(1000);
    return !waiting->returned;
}

bool waiting_finish(struct waiting *waiting)
{
    pthread_join(waiting->thread, NULL);
    return waiting->served;
}

bool waiting_stop(struct waiting *waiting)
{
    waiting->work.checks_left = 0;
    return waiting_finish(waiting);
}
