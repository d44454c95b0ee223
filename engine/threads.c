#include "engine/threads.h"

#include <stdlib.h>

#include "core/clock.h"

#define LINGER_SECONDS 1.0

struct spare_thread {
    struct threads *threads;
    pthread_cond_t wanted;
    void (*routine)(void *); /* NULL while it is in the spare list. */
    void *argument;
    struct spare_thread *next;
};

void threads_init(struct threads *threads)
{
    *threads = (struct threads){0};
    pthread_mutex_init(&threads->lock, NULL);
    pthread_cond_init(&threads->all_gone, NULL);
}

void threads_destroy(struct threads *threads)
{
    pthread_mutex_lock(&threads->lock);
    threads->closing = true;
    for (struct spare_thread *spare = threads->spare; spare; spare = spare->next)
        pthread_cond_signal(&spare->wanted);
    while (threads->alive > 0)
        pthread_cond_wait(&threads->all_gone, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
    pthread_cond_destroy(&threads->all_gone);
    pthread_mutex_destroy(&threads->lock);
}

/* False if no routine came in time. */
static bool wait_for_routine(struct spare_thread *self)
{
    struct threads *threads = self->threads;
    const double until = clock_now() + LINGER_SECONDS;
    pthread_mutex_lock(&threads->lock);
    self->routine = NULL;
    self->next = threads->spare;
    threads->spare = self;
    while (!self->routine && !threads->closing &&
           clock_wait_until(&self->wanted, &threads->lock, until))
        continue;

    const bool wanted = self->routine != NULL;
    if (!wanted) {
        struct spare_thread **link = &threads->spare;
        while (*link != self)
            link = &(*link)->next;
        *link = self->next;
    }
    pthread_mutex_unlock(&threads->lock);
    return wanted;
}

static void retire(struct threads *threads, struct spare_thread *thread)
{
    if (thread)
        pthread_cond_destroy(&thread->wanted);
    free(thread);
    pthread_mutex_lock(&threads->lock);
    if (--threads->alive == 0)
        pthread_cond_signal(&threads->all_gone);
    pthread_mutex_unlock(&threads->lock);
}

static void *thread_main(void *argument)
{
    struct spare_thread *self = argument;
    pthread_setname_np(pthread_self(), "blurd-job");
    do
        self->routine(self->argument);
    while (wait_for_routine(self));
    retire(self->threads, self);
    return NULL;
}

static bool start_thread(struct threads *threads, void (*routine)(void *), void *argument)
{
    struct spare_thread *thread = malloc(sizeof *thread);
    if (thread) {
        *thread =
            (struct spare_thread){.threads = threads, .routine = routine, .argument = argument};
        clock_cond_init(&thread->wanted);
        pthread_t id;
        if (pthread_create(&id, NULL, thread_main, thread) == 0) {
            pthread_detach(id);
            return true;
        }
    }
    retire(threads, thread);
    return false;
}

bool threads_run(struct threads *threads, void (*routine)(void *), void *argument)
{
    pthread_mutex_lock(&threads->lock);
    struct spare_thread *spare = threads->spare;
    if (spare) {
        threads->spare = spare->next;
        spare->routine = routine;
        spare->argument = argument;
        pthread_cond_signal(&spare->wanted);
    } else {
        threads->alive++;
    }
    pthread_mutex_unlock(&threads->lock);
    return spare || start_thread(threads, routine, argument);
}
