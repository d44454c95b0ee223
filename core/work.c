#include "core/work.h"

bool work_continue(struct work *work)
{
    return !work || work->proceed(work);
}

unsigned work_threads(const struct work *work)
{
    return work ? work->threads : 1;
}

unsigned work_spare_cores(const struct work *work)
{
    return work && work->spare_cores ? work->spare_cores(work) : 0;
}

struct account *work_account(const struct work *work)
{
    return work ? work->account : NULL;
}

bool work_take_memory(struct work *work, size_t bytes, struct error *error)
{
    return !work || !work->take_memory || work->take_memory(work, bytes, error);
}

bool work_continue_elsewhere(struct work *work, work_rest *rest, void *context)
{
    if (!work)
        return true;
    work->rest = rest;
    work->rest_context = context;
    const bool goes_on = work->proceed(work);
    work->rest = NULL;
    return goes_on;
}

bool work_parallel(struct work *work, size_t count, unsigned threads, work_task *task,
                   void *context)
{
    threads = MIN(threads, work_threads(work));
    if (threads > 1 && count > 1)
        return work->parallel(work, count, threads, task, context);
    for (size_t index = 0; index < count && work_continue(work); index++)
        task(context, index, 0);
    return work_continue(work);
}
