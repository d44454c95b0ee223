#include "gpu/runtime/busy_clock.h"

#include "core/clock.h"

void busy_clock_enter(struct busy_clock *clock)
{
    pthread_mutex_lock(&clock->lock);
    if (clock->jobs++ == 0)
        clock->since = clock_now();
    pthread_mutex_unlock(&clock->lock);
}

void busy_clock_leave(struct busy_clock *clock)
{
    pthread_mutex_lock(&clock->lock);
    if (--clock->jobs == 0)
        clock->seconds += clock_now() - clock->since;
    pthread_mutex_unlock(&clock->lock);
}

double busy_clock_read(struct busy_clock *clock)
{
    pthread_mutex_lock(&clock->lock);
    const double seconds = clock->seconds + (clock->jobs ? clock_now() - clock->since : 0);
    pthread_mutex_unlock(&clock->lock);
    return seconds;
}
