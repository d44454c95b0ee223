#include "cpu/cpu.h"

#include "core/memory.h"
#include "cpu/primitives/primitive.h"

static const struct cpu_primitive *const primitives[PRIMITIVE_COUNT] = {
    [PRIMITIVE_SEPARABLE] = &cpu_separable,
    [PRIMITIVE_DENSE] = &cpu_dense,
    [PRIMITIVE_WHOLE_DENSE] = &cpu_whole_dense,
    [PRIMITIVE_SPARSE] = &cpu_sparse,
    [PRIMITIVE_BOX] = &cpu_box,
    [PRIMITIVE_RESAMPLE] = &cpu_resample,
    [PRIMITIVE_VARYING_GAUSSIAN] = &cpu_varying_gaussian,
    [PRIMITIVE_VARYING_DISK] = &cpu_varying_disk,
    [PRIMITIVE_BLOCK_MEAN] = &cpu_block_mean,
    [PRIMITIVE_CELL_MEANS] = &cpu_cell_means,
    [PRIMITIVE_MEDIAN] = &cpu_median,
    [PRIMITIVE_EXTREME] = &cpu_extreme,
    [PRIMITIVE_BILATERAL] = &cpu_bilateral,
    [PRIMITIVE_GRADIENT] = &cpu_gradient,
    [PRIMITIVE_MIX] = &cpu_mix,
    [PRIMITIVE_REMAP] = &cpu_remap,
    [PRIMITIVE_ROTATE] = &cpu_rotate,
    [PRIMITIVE_SWEEP] = &cpu_sweep,
    [PRIMITIVE_DEPTH] = &cpu_depth,
    [PRIMITIVE_FLATTEN] = &cpu_flatten,
    [PRIMITIVE_COLOUR_MAP] = &cpu_colour_map,
    [PRIMITIVE_MATTE_FIT] = &cpu_matte_fit,
    [PRIMITIVE_MATTE] = &cpu_matte,
};

static size_t pass_scratch_bytes(const struct pass *pass, unsigned threads)
{
    const struct cpu_primitive *primitive = primitives[pass->primitive];
    return primitive->scratch_bytes ? primitive->scratch_bytes(pass, threads) : 0;
}

/* The most threads, up to `threads`, whose scratch together is no larger than the pass's image; at
 * least one. */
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
    for (int i = 0; i < plan->buffer_count; i++)
        bytes += plan->buffer_bytes[i];
    return bytes;
}

static bool run_passes(const struct plan *plan, void *const *blocks, void *scratch,
                       enum simd_level simd, struct work *work)
{
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        const struct cpu_pass call = {
            .pass = pass,
            .source = image_at(blocks[pass->from], pass->source),
            .second = image_at(pass->second == NO_BUFFER ? NULL : blocks[pass->second],
                               pass->second_source),
            .mask = image_at(pass->mask == NO_BUFFER ? NULL : blocks[pass->mask], pass->mask_shape),
            .target = image_at(blocks[pass->to], pass->target),
            .simd = simd,
            .work = work,
            .threads = pass_threads(pass, work_threads(work)),
            .scratch = scratch,
        };
        for (int w = 0; w < pass->window_count; w++)
            if (!primitives[pass->primitive]->run(&call, pass->windows[w]))
                return false;
    }
    return work_continue(work); /* A tile that was stopped part-way may have been the last. */
}

static bool allocate(struct cpu_buffers *buffers, const struct plan *plan, int buffer,
                     struct error *error)
{
    const size_t bytes = plan->buffer_bytes[buffer];
    void *block = buffers->blocks[buffer];
    if (block && bytes <= buffers->bytes[buffer])
        return true;
    block = block ? memory_grow(block, bytes) : memory_alloc(bytes);
    if (!block)
        return fail_out_of_memory(error);
    buffers->blocks[buffer] = block;
    buffers->bytes[buffer] = bytes;
    return true;
}

void cpu_buffer_free(struct cpu_buffers *buffers, int buffer)
{
    memory_free(buffers->blocks[buffer]);
    buffers->blocks[buffer] = NULL;
    buffers->bytes[buffer] = 0;
}

void cpu_buffers_free(struct cpu_buffers *buffers)
{
    for (int i = 0; i < PLAN_MAX_BUFFERS; i++)
        cpu_buffer_free(buffers, i);
}

void cpu_buffers_trim(struct cpu_buffers *buffers, const struct plan *plan)
{
    for (int i = 0; i < plan->buffer_count; i++) {
        if (buffers->bytes[i] > plan->buffer_bytes[i]) {
            buffers->bytes[i] = plan->buffer_bytes[i];
            memory_shrink(buffers->blocks[i], buffers->bytes[i]);
        }
    }
}

bool cpu_input(struct cpu_buffers *buffers, const struct plan *plan, int index, struct image *input,
               struct error *error)
{
    if (!allocate(buffers, plan, index, error))
        return false;
    *input = image_at(buffers->blocks[index], plan->inputs[index].shape);
    return true;
}

bool cpu_run_part(const struct plan *plan, struct cpu_buffers *buffers, enum simd_level simd,
                  struct work *work, struct error *error)
{
    for (int i = 0; i < plan->pass_count; i++)
        if (!allocate(buffers, plan, plan->passes[i].to, error))
            return false;
    void *scratch = memory_alloc(plan_scratch_bytes(plan, work_threads(work)));
    if (!scratch)
        return fail_out_of_memory(error);
    const bool done = run_passes(plan, buffers->blocks, scratch, simd, work);
    memory_free(scratch);
    return done || fail_stopped(error);
}

bool cpu_run(const struct plan *plan, struct cpu_buffers *buffers, enum simd_level simd,
             struct work *work, struct error *error)
{
    const bool done = cpu_run_part(plan, buffers, simd, work, error);
    for (int i = 0; i < plan->buffer_count; i++)
        if (!plan_keeps_buffer(plan, i))
            cpu_buffer_free(buffers, i);
    return done;
}

struct image cpu_result(const struct cpu_buffers *buffers, const struct plan *plan, int index)
{
    return image_at(buffers->blocks[plan->results[index].buffer], plan->results[index].shape);
}

struct image cpu_marks(const struct cpu_buffers *buffers, const struct plan *plan, int index)
{
    const struct plan_result *result = &plan->results[index];
    return image_at(buffers->blocks[result->marks], marks_shape(result->shape));
}
