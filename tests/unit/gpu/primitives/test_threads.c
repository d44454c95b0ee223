/* Every primitive, launched from many threads at once, as brief jobs launch them. It shows any
 * state that launches share across the process, such as a kernel's limit on shared memory. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "gpu/runtime/check.h"
#include "tests/unit/colour_plans.h"
#include "tests/unit/gpu/device.h"

enum { THREADS = 16 };

/* A request with a size between `before` and `after`, which differs from thread to thread. */
static const struct kind {
    const char *before;
    int least, most;
    const char *after;
} KINDS[] = {
#define STEP(op) "{\"steps\":[{\"op\":\"" op "\","
#define BLUR(type) STEP("blur") "\"type\":\"" type "\","
#define RAMP "\"vary\":true,\"regions\":[{\"from\":[0,0],\"to\":[30,9]}],"
#define FOUR(text) text text text text
#define ONES FOUR(FOUR(",1")) FOUR(",2")
#define ROW(first) "[" first ONES "],"
    /* The first two take from under 48 KiB of shared memory to nearly 64. */
    {STEP("erode") "\"shape\":\"disk\",\"radius\":", 18, 33, "}]}"},
    {STEP("dilate") "\"radius\":", 46, 63, "}]}"},
    {BLUR("bilateral") "\"sigma\":", 7, 10, "}]}"},
    {BLUR("gaussian") "\"sigma\":", 1, 40, "}]}"},
    {BLUR("box") "\"radius\":", 1, 200, "}]}"},
    {BLUR("median") "\"radius\":", 1, 20, "}]}"},
    {BLUR("disk") "\"radius\":", 1, 25, "}]}"},
    {BLUR("motion") "\"angle\":20,\"length\":", 3, 90, "}]}"},
    {STEP("convolve") "\"kernel\":[[1,2,3],[4,5,6],[7,1,", 1, 99, "]]}]}"},
    {STEP("convolve") "\"kernel\":[" FOUR(ROW("9") FOUR(ROW("5"))) "[", 1, 99, ONES "]]}]}"},
    {STEP("resize") "\"fit\":\"stretch\",\"width\":", 3, 200, "}]}"},
    {STEP("pixelate") "\"block\":", 2, 50, "}]}"},
    {STEP("edges") "\"regions\":[{\"x\":0,\"y\":0,\"width\":20,\"height\":20,\"feather\":", 1, 16,
     "}]}]}"},
    {STEP("crop") "\"x\":1,\"height\":9,\"width\":", 1, 30, "}],\"depth\":16}"},
    {STEP("crop") "\"x\":1,\"height\":9,\"width\":", 1, 30, "}],\"format\":\"jpeg\"}"},
    {BLUR("gaussian") RAMP "\"sigma\":", 1, 40, "}]}"},
    {BLUR("disk") RAMP "\"radius\":", 1, 25, "}]}"},
    {BLUR("spin") "\"angle\":", 1, 360, "}]}"},
    {STEP("rotate") "\"angle\":", 1, 89, "}]}"},
    {STEP("redact") "\"style\":\"blur\",\"regions\":[{\"box\":[0,0,", 8, 30, ",9]}]}]}"},
    {NULL, 0, 0, NULL}, /* A colour map. */
};

struct job {
    struct plan *plan;
    struct device_plan on_device;
    struct image source, want, got;
    char json[1200];
    cudaStream_t stream;
    cudaError_t status;
    pthread_t thread;
};

/* Passes that claim mask slots take turns in one stream, as they do in the worker. */
static pthread_mutex_t worker_lock = PTHREAD_MUTEX_INITIALIZER;
static cudaStream_t worker_stream;
static pthread_barrier_t start;
static bool seen[PRIMITIVE_COUNT];

static cudaError_t run_once(struct job *job, cudaStream_t stream)
{
    const struct device_plan *on_device = &job->on_device;
    const struct plan *plan = job->plan;
    RETURN_IF_FAILED(cudaMemcpyAsync(on_device->buffers[0], job->source.pixels,
                                     shape_bytes(job->source.shape), cudaMemcpyHostToDevice,
                                     stream));
    for (const struct pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
        for (int i = 0; i < pass->window_count; i++)
            RETURN_IF_FAILED(device_plan_launch(on_device, pass, pass->windows[i], stream,
                                                stream == worker_stream));
    RETURN_IF_FAILED(cudaMemcpyAsync(job->got.pixels, on_device->buffers[plan->results[0].buffer],
                                     shape_bytes(job->got.shape), cudaMemcpyDeviceToHost, stream));
    return cudaStreamSynchronize(stream);
}

static bool is_right(const struct job *job)
{
    const struct shape shape = job->want.shape;
    for (int y = 0; y < shape.height; y++)
        if (memcmp(image_row(&job->got, y), image_row(&job->want, y),
                   (size_t)shape.width * shape_pixel_bytes(shape)) != 0)
            return false;
    return true;
}

/* Stops at the first error or wrong result, which the main thread then reports. */
static void *run_rounds(void *argument)
{
    struct job *job = argument;
    const bool as_worker = device_plan_claims_slots(job->plan);
    pthread_barrier_wait(&start);
    for (int round = 0; round < SIZED(100, 1); round++) {
        if (as_worker)
            pthread_mutex_lock(&worker_lock);
        job->status = run_once(job, as_worker ? worker_stream : job->stream);
        if (as_worker)
            pthread_mutex_unlock(&worker_lock);
        if (job->status != cudaSuccess || !is_right(job))
            break;
    }
    return NULL;
}

static void prepare(struct job *job, const struct kind *kind, int thread, int channels)
{
    const struct shape shape = {random_between(32, SIZED(96, 40)),
                                random_between(10, SIZED(40, 12)), channels, 8};
    const int size = kind->least + (kind->most - kind->least) * thread / (THREADS - 1);
    if (kind->before)
        snprintf(job->json, sizeof job->json, "%s%d%s", kind->before, size, kind->after);
    else
        snprintf(job->json, sizeof job->json, "a colour map");
    job->plan = kind->before ? plan_from_json(job->json, shape, 1) : random_colour_plan(shape);
    for (int i = 0; i < job->plan->pass_count; i++)
        seen[job->plan->passes[i].primitive] = true;
    job->source = random_image(shape);
    job->want = result_on_cpu(job->plan, &job->source, simd_best(), NULL);
    assert_true(image_alloc(&job->got, job->want.shape, &(struct error){0}));
    job->on_device = device_plan_create(job->plan);
    job->on_device.scratch = poisoned_device_block(device_plan_scratch_bytes(job->plan));
    assert_cuda(cudaStreamCreateWithFlags(&job->stream, cudaStreamNonBlocking));
}

static void check_and_free(struct job *job)
{
    if (job->status != cudaSuccess)
        fail_msg("%s: %s", job->json, cudaGetErrorString(job->status));
    assert_images_match(&job->got, &job->want, 0, job->json);
    assert_cuda(cudaStreamDestroy(job->stream));
    device_plan_destroy(&job->on_device);
    image_free(&job->got);
    image_free(&job->want);
    image_free(&job->source);
    plan_destroy(job->plan);
}

/* Thread i runs the kind at `first + i * step`. */
static void run_together(size_t first, size_t step, int channels)
{
    static struct job jobs[THREADS];
    for (int i = 0; i < THREADS; i++)
        prepare(&jobs[i], &KINDS[(first + i * step) % COUNT_OF(KINDS)], i, channels);
    assert_cuda(cudaStreamCreateWithFlags(&worker_stream, cudaStreamNonBlocking));
    assert_cuda(cudaDeviceSynchronize());
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&jobs[i].thread, NULL, run_rounds, &jobs[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(jobs[i].thread, NULL);
    pthread_barrier_destroy(&start);
    assert_cuda(cudaStreamDestroy(worker_stream));
    for (int i = 0; i < THREADS; i++)
        check_and_free(&jobs[i]);
}

/* The threads have one layout, so that they launch the same instances of the kernels. */
static void one_kind_at_many_sizes(void **state)
{
    (void)state;
    require_gpu();
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
        for (int channels = SIZED(3, 4); channels <= 4; channels++)
            run_together(kind, 0, channels);
    /* A matte's two passes come only after a search, and have no shared memory. */
    for (int i = 0; i < PRIMITIVE_COUNT; i++)
        if (!seen[i] && i != PRIMITIVE_MATTE_FIT && i != PRIMITIVE_MATTE)
            fail_msg("no request uses primitive %d", i);
}

static void all_kinds_at_once(void **state)
{
    (void)state;
    require_gpu();
    for (size_t first = 0; first < COUNT_OF(KINDS); first += SIZED(2, 8))
        run_together(first, 1, (int)first / 2 % 4 + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_kind_at_many_sizes),
        cmocka_unit_test(all_kinds_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
