/* Time in seconds, and waiting by it. Any thread. */
#pragma once

#include <pthread.h>

#include "core/base.h"

double clock_now(void); /* Monotonic. */
double clock_since_1970(void);

/* Initialises a condition variable for clock_wait_until(). */
void clock_cond_init(pthread_cond_t *cond);

/* pthread_cond_timedwait() until a clock_now() value; false once that time has come. */
bool clock_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, double until);
