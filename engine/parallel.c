#include "engine/parallel.h"

#include <math.h>

enum { MAX_THREADS = 64 };

static bool run_next_piece(struct batch *batch, unsigned thread)
{
    if (!work_continue(&batch->schedule->work))
        return false;
    const size_t index = batch->next_index++;
    if (index < batch->count)
        batch->task(batch->context, index, thread);
    return index < batch->count;
}

/* Starts with a core that was idle, and keeps it only while no job waits for one. */
static void assist(void *argument)
{
    struct batch *batch = argument;
    schedule_join_as_assistant();
    pthread_mutex_lock(&batch->lock);
    const unsigned thread = (unsigned)__builtin_ctzll(~batch->numbers_in_use);
    batch->numbers_in_use |= UINT64_C(1) << thread;
    pthread_mutex_unlock(&batch->lock);

    while (!cores_wanted_before(&batch->schedule->scheduler->cores, INFINITY) &&
           run_next_piece(batch, thread))
        continue;
    schedule_leave_as_assistant(batch->schedule);

    pthread_mutex_lock(&batch->lock);
    batch->numbers_in_use &= ~(UINT64_C(1) << thread);
    batch->assistants--;
    pthread_cond_signal(&batch->assistant_left);
    pthread_mutex_unlock(&batch->lock);
}

static void recruit(struct batch *batch, size_t assistants)
{
    struct scheduler *scheduler = batch->schedule->scheduler;
    if (scheduler->cores.idle == 0)
        return;
    pthread_mutex_lock(&batch->lock);
    while (batch->assistants < assistants && cores_take_idle(&scheduler->cores)) {
        if (!threads_run(&scheduler->threads, assist, batch)) {
            cores_give_back(&scheduler->cores);
            break;
        }
        batch->assistants++;
    }
    pthread_mutex_unlock(&batch->lock);
}

/* Waits for the assistants without a core: an assistant may have lent its own in the middle of a
 * piece, and need this one to finish. */
static void end(struct batch *batch)
{
    pthread_mutex_lock(&batch->lock);
    const bool waits = batch->assistants > 0;
    if (waits)
        schedule_pause(batch->schedule);
    while (batch->assistants > 0)
        pthread_cond_wait(&batch->assistant_left, &batch->lock);
    pthread_mutex_unlock(&batch->lock);
    pthread_cond_destroy(&batch->assistant_left);
    pthread_mutex_destroy(&batch->lock);
    if (waits)
        schedule_resume(batch->schedule);
}

static void begin(struct batch *batch, struct schedule *schedule, size_t count, work_task *task,
                  void *context)
{
    *batch = (struct batch){
        .schedule = schedule,
        .task = task,
        .context = context,
        .count = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .assistant_left = PTHREAD_COND_INITIALIZER,
        .numbers_in_use = 1,
    };
}

bool parallel_run(struct work *work, size_t count, unsigned threads, work_task *task, void *context)
{
    struct batch batch;
    begin(&batch, (struct schedule *)work, count, task, context);
    do {
        const size_t started = batch.next_index, left = count - MIN(started, count);
        recruit(&batch, CLAMP(left, 1, MIN(threads, MAX_THREADS)) - 1);
    } while (run_next_piece(&batch, 0));
    end(&batch);
    return work_continue(work);
}

void parallel_start(struct batch *batch, struct schedule *schedule, work_task *task, void *context)
{
    begin(batch, schedule, 1, task, context);
    recruit(batch, 1);
}

void parallel_finish(struct batch *batch, bool wanted)
{
    if (wanted)
        run_next_piece(batch, 0);
    batch->next_index = batch->count;
    end(batch);
}
