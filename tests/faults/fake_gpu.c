/* Stands in for gpu/ in a test build of blurd. It computes on the CPU, and misbehaves as the
 * source's width says. */
#include <string.h>
#include <unistd.h>

#include "cpu/cpu.h"
#include "gpu/gpu.h"

enum { WIDTH_THAT_FAILS = 11, WIDTH_TOO_LARGE = 12, WIDTH_THAT_LOSES = 13, WIDTH_THAT_HANGS = 14 };

static enum gpu_outcome run(struct gpu *gpu, const struct gpu_job *job, struct gpu_result *result,
                            struct error *error)
{
    (void)gpu;
    static _Atomic bool lost;
    const struct shape source = job->plan->source;
    if (source.width == WIDTH_THAT_LOSES)
        lost = true;
    while (source.width == WIDTH_THAT_HANGS)
        pause();
    fail(error, ERROR_GPU_UNAVAILABLE, "an injected fault");
    if (lost)
        return GPU_LOST;
    if (source.width == WIDTH_THAT_FAILS)
        return GPU_FAILED;
    if (source.width == WIDTH_TOO_LARGE)
        return GPU_TOO_LARGE;
    if (job->jpeg)
        return GPU_DOUBTFUL_JPEG;

    result->pixels = image_at(memory_alloc(job->plan->buffer_bytes[0]), source);
    memcpy(result->pixels.pixels, job->pixels->pixels, shape_bytes(source));
    const bool done = cpu_run(job->plan, &result->pixels, simd_best(), job->work, error);
    if (done && !lost)
        return GPU_DONE;
    image_free(&result->pixels);
    return done ? GPU_LOST : GPU_STOPPED;
}

static void count_mask_slots(uint64_t *hits, uint64_t *misses)
{
    *hits = *misses = 0;
}

static void close_gpu(struct gpu *gpu)
{
    (void)gpu;
}

void gpu_prepare_process(void)
{
}

struct gpu *gpu_open(int number, size_t memory, struct error *error)
{
    (void)number, (void)memory, (void)error;
    static struct gpu gpu = {"a fake", MIB, run, count_mask_slots, close_gpu};
    return &gpu;
}
