#include "core/work.h"

bool work_continue(struct work *work)
{
    return !work || work->proceed(work);
}

unsigned work_lanes(const struct work *work)
{
    return work ? work->lanes : 1;
}

bool work_parallel(struct work *work, size_t count, unsigned lanes, work_task *task, void *context)
{
    lanes = MIN(lanes, work_lanes(work));
    if (lanes > 1 && count > 1)
        return work->parallel(work, count, lanes, task, context);
    for (size_t index = 0; index < count && work_continue(work); index++)
        task(context, index, 0);
    return work_continue(work);
}
