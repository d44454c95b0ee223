#include "gpu/runtime/worker.h"

#include "core/clock.h"
#include "gpu/primitives/primitive.h"
#include "gpu/runtime/check.h"

#define SLICE_SECONDS 0.001
#define POLL_SECONDS 0.05
/* A job lets shorter ones pass for this many times its own length. */
#define PATIENCE 50.0
/* Bands are a multiple of this many rows or columns, so that they cut no kernel's tiles. */
enum { BAND_LINES = 64 };

/* Lives on the stack of the job's thread, which waits until `launched`. */
struct worker_task {
    const struct device_plan *on_device;
    cudaEvent_t done;
    double rank;
    _Atomic bool cancelled;

    /* The worker's own: how far it has come. */
    int pass, window, line;
    cudaError_t status;

    bool launched; /* Under the lock, as is `next`. */
    pthread_cond_t wake;
    struct worker_task *next;
};

size_t worker_scratch_bytes(const struct plan *plan)
{
    size_t most = 0;
    for (int i = 0; i < plan->pass_count; i++) {
        const struct gpu_primitive *primitive = gpu_primitive_of(&plan->passes[i]);
        const size_t bytes =
            primitive->scratch_bytes ? primitive->scratch_bytes(&plan->passes[i]) : 0;
        most = MAX(most, bytes);
    }
    return most;
}

double worker_estimate_seconds(const struct worker *worker, const struct plan *plan)
{
    return plan_cost(plan) / worker->multiply_adds_per_second;
}

/* Launches the task's next band, of about `*seconds` at most, and takes its length off those. */
static cudaError_t launch_band(struct worker *worker, struct worker_task *task, double *seconds)
{
    const struct device_plan *on_device = task->on_device;
    const struct pass *pass = &on_device->plan->passes[task->pass];
    const struct gpu_primitive *primitive = gpu_primitive_of(pass);
    const struct rect window = pass->windows[task->window];
    /* Each band of rows would repeat a tall separable mask's row sums, so that is cut upright. */
    const bool upright =
        pass->primitive == PRIMITIVE_SEPARABLE && pass->footprint.height > BAND_LINES;
    struct rect band = window;
    int *start = upright ? &band.x : &band.y, *lines = upright ? &band.width : &band.height;
    const double line_seconds = pass_pixel_cost(pass) * (upright ? window.height : window.width) /
                                worker->multiply_adds_per_second;
    const int left = *lines - task->line;
    *start += task->line;
    *lines = left;
    if (!primitive->whole_windows && left * line_seconds > *seconds)
        *lines = MIN(left, (int)round_up((size_t)(*seconds / line_seconds) + 1, BAND_LINES));
    *seconds -= *lines * line_seconds + 5e-6; /* No launch is free. */

    task->line += *lines;
    if (*lines == left) {
        task->line = 0;
        task->window = (task->window + 1) % pass->window_count;
        task->pass += task->window == 0;
    }
    const struct gpu_pass call = {
        .plan = on_device->plan,
        .pass = pass,
        .source = image_at(on_device->buffers[pass->from], pass->source),
        .target = image_at(on_device->buffers[pass->to], pass->target),
        .tables = on_device->tables,
        .scratch = on_device->scratch,
        .stream = worker->stream,
    };
    return primitive->launch(&call, band);
}

static bool has_more(const struct worker_task *task)
{
    return task->status == cudaSuccess && !task->cancelled &&
           task->pass < task->on_device->plan->pass_count;
}

/* False if that was the task's last. */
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

/* The most urgent task, or NULL when it is time to quit. */
static struct worker_task *wait_for_task(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (!worker->tasks && !worker->quit)
        pthread_cond_wait(&worker->wake, &worker->lock);
    struct worker_task *chosen = worker->tasks;
    for (struct worker_task *task = chosen; task; task = task->next)
        if (task->cancelled)
            chosen = task;
    pthread_mutex_unlock(&worker->lock);
    return chosen;
}

static void hand_back(struct worker *worker, struct worker_task *task)
{
    pthread_mutex_lock(&worker->lock);
    struct worker_task **link = &worker->tasks;
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
    task->launched = true;
    pthread_cond_signal(&task->wake);
    pthread_mutex_unlock(&worker->lock);
}

/* Errors in pacing are passed over: they are sticky, so each job meets them in its own wait. */
static void *worker_main(void *argument)
{
    struct worker *worker = argument;
    pthread_setname_np(pthread_self(), "blurd-gpu");
    cudaSetDevice(worker->device);
    for (int turn = 0;; turn = !turn) {
        cudaEventSynchronize(worker->slice_done[turn]);
        struct worker_task *task = wait_for_task(worker);
        if (!task)
            return NULL;
        if (!launch_slice(worker, task))
            hand_back(worker, task);
        cudaEventRecord(worker->slice_done[turn], worker->stream);
    }
}

cudaError_t worker_start(struct worker *worker, int device, int multiprocessors)
{
    worker->device = device;
    worker->multiply_adds_per_second = multiprocessors * 1.2e11;
    RETURN_IF_FAILED(cudaStreamCreateWithFlags(&worker->stream, cudaStreamNonBlocking));
    for (int turn = 0; turn < 2; turn++)
        RETURN_IF_FAILED(cudaEventCreateWithFlags(&worker->slice_done[turn],
                                                  cudaEventBlockingSync | cudaEventDisableTiming));
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->wake, NULL);
    worker->started = pthread_create(&worker->thread, NULL, worker_main, worker) == 0;
    return worker->started ? cudaSuccess : cudaErrorOperatingSystem;
}

void worker_stop(struct worker *worker)
{
    if (worker->started) {
        pthread_mutex_lock(&worker->lock);
        worker->quit = true;
        pthread_cond_signal(&worker->wake);
        pthread_mutex_unlock(&worker->lock);
        pthread_join(worker->thread, NULL);
        pthread_cond_destroy(&worker->wake);
        pthread_mutex_destroy(&worker->lock);
    }
    for (int turn = 0; turn < 2; turn++)
        if (worker->slice_done[turn])
            cudaEventDestroy(worker->slice_done[turn]);
    if (worker->stream)
        cudaStreamDestroy(worker->stream);
}

cudaError_t worker_run(struct worker *worker, const struct device_plan *plan, cudaEvent_t done,
                       struct work *work)
{
    if (plan->plan->pass_count == 0)
        return cudaSuccess;
    struct worker_task task = {
        .on_device = plan,
        .done = done,
        .rank = clock_now() + PATIENCE * worker_estimate_seconds(worker, plan->plan),
    };
    clock_cond_init(&task.wake);

    pthread_mutex_lock(&worker->lock);
    struct worker_task **link = &worker->tasks;
    while (*link && (*link)->rank <= task.rank)
        link = &(*link)->next;
    task.next = *link;
    *link = &task;
    pthread_cond_signal(&worker->wake);
    while (!task.launched)
        if (!clock_wait_until(&task.wake, &worker->lock, clock_now() + POLL_SECONDS))
            task.cancelled = !work_continue(work);
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_destroy(&task.wake);

    const cudaError_t finished = cudaEventSynchronize(done);
    return task.status != cudaSuccess ? task.status : finished;
}
