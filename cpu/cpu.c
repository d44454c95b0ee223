#include "cpu/cpu.h"

#include "core/memory.h"
#include "cpu/primitives/primitive.h"

static const struct cpu_primitive *const primitives[PRIMITIVE_COUNT] = {
    [PRIMITIVE_SEPARABLE] = &cpu_separable,
    [PRIMITIVE_DENSE] = &cpu_dense,
    [PRIMITIVE_BOX] = &cpu_box,
    [PRIMITIVE_RESAMPLE] = &cpu_resample,
    [PRIMITIVE_BLOCK_MEAN] = &cpu_block_mean,
    [PRIMITIVE_MEDIAN] = &cpu_median,
    [PRIMITIVE_EXTREME] = &cpu_extreme,
    [PRIMITIVE_BILATERAL] = &cpu_bilateral,
    [PRIMITIVE_GRADIENT] = &cpu_gradient,
    [PRIMITIVE_MIX] = &cpu_mix,
    [PRIMITIVE_REMAP] = &cpu_remap,
    [PRIMITIVE_DEPTH] = &cpu_depth,
    [PRIMITIVE_FLATTEN] = &cpu_flatten,
};

static size_t pass_scratch_bytes(const struct pass *pass, unsigned threads)
{
    const struct cpu_primitive *primitive = primitives[pass->primitive];
    return primitive->scratch_bytes ? primitive->scratch_bytes(pass, threads) : 0;
}

/* As many threads as keep the scratch within the size of one image. */
static unsigned pass_threads(const struct pass *pass, unsigned threads)
{
    const size_t allowed = MAX(shape_bytes(pass->source), shape_bytes(pass->target));
    while (threads > 1 && pass_scratch_bytes(pass, threads) > allowed)
        threads--;
    return threads;
}

static size_t plan_scratch_bytes(const struct plan *plan, unsigned threads)
{
    size_t most = 0;
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        const size_t bytes = pass_scratch_bytes(pass, pass_threads(pass, threads));
        most = MAX(most, bytes);
    }
    return most;
}

size_t cpu_run_bytes(const struct plan *plan, unsigned threads)
{
    size_t bytes = plan_scratch_bytes(plan, threads);
    for (int i = 1; i < PLAN_BUFFERS; i++)
        bytes += plan->buffer_bytes[i];
    return bytes;
}

static bool run_passes(const struct plan *plan, void *const buffers[PLAN_BUFFERS], void *scratch,
                       enum simd_level simd, struct work *work)
{
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        const struct cpu_pass call = {
            .pass = pass,
            .source = image_at(buffers[pass->from], pass->source),
            .target = image_at(buffers[pass->to], pass->target),
            .simd = simd,
            .work = work,
            .threads = pass_threads(pass, work_threads(work)),
            .scratch = scratch,
        };
        for (int w = 0; w < pass->window_count; w++)
            if (!primitives[pass->primitive]->run(&call, pass->windows[w]))
                return false;
    }
    return true;
}

bool cpu_run(const struct plan *plan, struct image *image, enum simd_level simd, struct work *work,
             struct error *error)
{
    void *scratch = memory_alloc(plan_scratch_bytes(plan, work_threads(work)));
    void *buffers[PLAN_BUFFERS] = {image->pixels};
    bool allocated = scratch != NULL;
    for (int i = 1; i < PLAN_BUFFERS; i++) {
        buffers[i] = memory_alloc(plan->buffer_bytes[i]);
        allocated = allocated && buffers[i];
    }
    const bool ok = allocated
                        ? run_passes(plan, buffers, scratch, simd, work) || fail_stopped(error)
                        : fail_out_of_memory(error);

    memory_free(scratch);
    for (int i = 0; i < PLAN_BUFFERS; i++)
        if (i != plan->result_buffer)
            memory_free(buffers[i]);
    *image = image_at(buffers[plan->result_buffer], plan->result);
    return ok;
}
