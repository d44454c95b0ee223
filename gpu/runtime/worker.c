#include "gpu/runtime/worker.h"

#include <math.h>

#include "core/clock.h"
#include "gpu/primitives/primitive.h"
#include "gpu/runtime/check.h"

#define SLICE_SECONDS 0.001
/* Bands are a multiple of this many rows or columns, so that they cut no kernel's tiles. */
enum { BAND_LINES = 64 };

/* Lives on the stack of the job's thread, which waits in the queue until its last slice is
 * launched. */
struct worker_task {
    struct waiter waiter;
    struct work stop_watch; /* See note_stop(). */
    struct work *work;
    const struct device_plan *on_device;
    cudaEvent_t done;
    _Atomic bool cancelled;

    /* Only the worker touches these: how far it has come. */
    int pass, window, line;
    double busy_seconds;
    cudaError_t status;
};

/* Launches the task's next band, sized to run for about `*seconds` at most, and subtracts its
 * estimated time from that. */
static cudaError_t launch_band(struct worker *worker, struct worker_task *task, double *seconds)
{
    const struct device_plan *on_device = task->on_device;
    const struct pass *pass = &on_device->plan->passes[task->pass];
    const struct gpu_primitive *primitive = gpu_primitive_of(pass);
    const struct rect window = pass->windows[task->window];
    /* With a tall separable kernel, each band of rows would repeat the sums along x of the rows
     * above and below it. So such a pass is cut into bands of columns. */
    const bool upright =
        pass->primitive == PRIMITIVE_SEPARABLE && pass->footprint.height > BAND_LINES;
    struct rect band = window;
    int *start = upright ? &band.x : &band.y, *lines = upright ? &band.width : &band.height;
    const double line_seconds = pass_pixel_cost(pass, BACKEND_GPU) *
                                (upright ? window.height : window.width) /
                                worker->multiply_adds_per_second;
    const int left = *lines - task->line;
    *start += task->line;
    *lines = left;
    if (!primitive->whole_windows && left * line_seconds > *seconds)
        *lines = MIN(left, (int)round_up((size_t)(*seconds / line_seconds) + 1, BAND_LINES));
    *seconds -= *lines * line_seconds + LAUNCH_SECONDS;

    task->line += *lines;
    if (*lines == left) {
        task->line = 0;
        task->window = (task->window + 1) % pass->window_count;
        task->pass += task->window == 0;
    }
    return device_plan_launch(on_device, pass, band, worker->stream, true);
}

static bool has_more(const struct worker_task *task)
{
    return task->status == cudaSuccess && !task->cancelled &&
           task->pass < task->on_device->plan->pass_count;
}

/* False if that was the task's last slice. */
static bool launch_slice(struct worker *worker, struct worker_task *task)
{
    for (double seconds = SLICE_SECONDS; seconds > 0 && has_more(task);)
        task->status = launch_band(worker, task, &seconds);
    if (has_more(task))
        return true;
    const cudaError_t recorded = cudaEventRecord(task->done, worker->stream);
    if (task->status == cudaSuccess)
        task->status = recorded;
    return false;
}

/* A cancelled task if there is one, or else that of the lowest rank. NULL to quit. */
static struct worker_task *wait_for_task(struct worker *worker)
{
    pthread_mutex_lock(&worker->queue.lock);
    while (!worker->queue.first && !worker->quit)
        pthread_cond_wait(&worker->wake, &worker->queue.lock);
    struct waiter *chosen = worker->queue.first;
    for (struct waiter *waiter = chosen; waiter; waiter = waiter->next)
        if (((struct worker_task *)waiter)->cancelled)
            chosen = waiter;
    pthread_mutex_unlock(&worker->queue.lock);
    return (struct worker_task *)chosen;
}

static void hand_back(struct worker *worker, struct worker_task *task)
{
    pthread_mutex_lock(&worker->queue.lock);
    queue_serve(&worker->queue, &task->waiter);
    pthread_mutex_unlock(&worker->queue.lock);
}

/* Keeps at most two slices in the stream, by waiting for the older before it launches another.
 * Errors from that wait are ignored: they are sticky, so each job's own wait reports them. */
static void *worker_main(void *argument)
{
    struct worker *worker = argument;
    pthread_setname_np(pthread_self(), "blurd-gpu");
    cudaSetDevice(worker->device);
    for (int turn = 0;; turn = !turn) {
        const double start = clock_now();
        cudaEventSynchronize(worker->slice_done[turn]);
        const double waited = clock_now() - start;
        struct worker_task *task = wait_for_task(worker);
        if (!task)
            return NULL;
        /* While the device is the bottleneck, that wait is the length of one slice. */
        task->busy_seconds += waited;
        if (!launch_slice(worker, task))
            hand_back(worker, task);
        cudaEventRecord(worker->slice_done[turn], worker->stream);
    }
}

/* It is the worker that serves this queue, so a change to it need only wake the worker. */
static void wake_worker(struct queue *queue)
{
    if (queue->first)
        pthread_cond_signal(&CONTAINER_OF(queue, struct worker, queue)->wake);
}

cudaError_t worker_start(struct worker *worker, int device, double multiply_adds_per_second)
{
    worker->device = device;
    worker->multiply_adds_per_second = multiply_adds_per_second;
    RETURN_IF_FAILED(cudaStreamCreateWithFlags(&worker->stream, cudaStreamNonBlocking));
    for (int turn = 0; turn < 2; turn++)
        RETURN_IF_FAILED(cudaEventCreateWithFlags(&worker->slice_done[turn],
                                                  cudaEventBlockingSync | cudaEventDisableTiming));
    worker->queue = (struct queue)QUEUE_INITIALIZER(wake_worker);
    pthread_cond_init(&worker->wake, NULL);
    worker->started = pthread_create(&worker->thread, NULL, worker_main, worker) == 0;
    return worker->started ? cudaSuccess : cudaErrorOperatingSystem;
}

void worker_stop(struct worker *worker)
{
    if (worker->started) {
        pthread_mutex_lock(&worker->queue.lock);
        worker->quit = true;
        pthread_cond_signal(&worker->wake);
        pthread_mutex_unlock(&worker->queue.lock);
        pthread_join(worker->thread, NULL);
        pthread_cond_destroy(&worker->wake);
    }
    for (int turn = 0; turn < 2; turn++)
        if (worker->slice_done[turn])
            cudaEventDestroy(worker->slice_done[turn]);
    if (worker->stream)
        cudaStreamDestroy(worker->stream);
}

/* A stopped job may not just leave the queue, since the worker could be launching its slice. So it
 * tells the worker, and goes on waiting to be handed back. */
static bool note_stop(struct work *stop_watch)
{
    struct worker_task *task = CONTAINER_OF(stop_watch, struct worker_task, stop_watch);
    task->cancelled = !work_continue(task->work);
    return true;
}

cudaError_t worker_run(struct worker *worker, const struct device_plan *plan, cudaEvent_t done,
                       struct work *work, double *busy_seconds)
{
    *busy_seconds = 0;
    if (plan->plan->pass_count == 0)
        return cudaSuccess;
    const double seconds = plan_cost(plan->plan, BACKEND_GPU) / worker->multiply_adds_per_second;
    struct worker_task task = {
        .waiter.rank = rank_of(clock_now(), seconds),
        .stop_watch.proceed = note_stop,
        .work = work,
        .on_device = plan,
        .done = done,
    };
    queue_lock(&worker->queue);
    queue_wait(&worker->queue, &task.waiter, &task.stop_watch, INFINITY);
    pthread_mutex_unlock(&worker->queue.lock);

    const double launched = clock_now();
    const cudaError_t finished = cudaEventSynchronize(done);
    /* This wait may include another job's slice, so it counts for no more than the estimate. */
    *busy_seconds = task.busy_seconds + MIN(clock_now() - launched, seconds);
    return task.status != cudaSuccess ? task.status : finished;
}
