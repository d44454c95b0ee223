/* The fake device's primitives and codecs. The primitives compute on the CPU, and misbehave as the
 * source's width says. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cpu/cpu.h"
#include "gpu/primitives/primitive.h"
#include "gpu/runtime/codec.h"

enum { WIDTH_THAT_FAILS = 11, WIDTH_TOO_LARGE = 12, WIDTH_THAT_LOSES = 13, WIDTH_THAT_HANGS = 14 };

struct launch {
    struct gpu_pass call;
    struct rect window;
};

static bool tables_have_arrived(const struct gpu_pass *call)
{
    for (int i = 0; i < call->plan->table_count; i++) {
        const struct plan_table *table = &call->plan->tables[i];
        if (memcmp(call->tables + table->offset, table->data, table->bytes) != 0)
            return false;
    }
    return true;
}

/* Runs the one pass as a plan of its own, whose buffers are all inputs so that none is freed. */
static cudaError_t pass_kernel(const void *arguments)
{
    const struct launch *launch = arguments;
    const struct gpu_pass *call = &launch->call;
    while (call->source.shape.width == WIDTH_THAT_HANGS)
        pause();
    if (call->source.shape.width == WIDTH_THAT_LOSES || !tables_have_arrived(call))
        return cudaErrorIllegalAddress;

    struct pass pass = *call->pass;
    pass.from = 0;
    pass.second = 1;
    pass.mask = 2;
    pass.to = 3;
    pass.windows = &launch->window;
    pass.window_count = 1;
    const struct plan plan = {
        .input_count = 4, .buffer_count = 4, .passes = &pass, .pass_count = 1};
    struct cpu_buffers buffers = {
        {call->source.pixels, call->second.pixels, call->mask.pixels, call->target.pixels}};
    struct error error;
    return cpu_run(&plan, &buffers, simd_best(), NULL, &error) ? cudaSuccess
                                                               : cudaErrorMemoryAllocation;
}

static bool claims_slots(const struct pass *pass)
{
    return pass->primitive == PRIMITIVE_DENSE;
}

static cudaError_t launch_pass(const struct gpu_pass *call, struct rect window)
{
    if (call->source.shape.width == WIDTH_THAT_FAILS ||
        (claims_slots(call->pass) && !call->may_claim_slots))
        return cudaErrorLaunchOutOfResources;
    return fake_launch(call->stream, pass_kernel, &(struct launch){*call, window},
                       sizeof(struct launch));
}

static size_t scratch_bytes(const struct pass *pass)
{
    return pass->source.width == WIDTH_TOO_LARGE ? 1024 * GIB : 0;
}

const struct gpu_primitive *gpu_primitive_of(const struct pass *pass)
{
    (void)pass;
    static const struct gpu_primitive on_the_cpu = {scratch_bytes, launch_pass, false,
                                                    claims_slots};
    return &on_the_cpu;
}

/* A decoder that takes every JPEG and then doubts it, so the host has to decode it after all. */

static size_t unpack_bytes(const struct reader *reader)
{
    (void)reader;
    return sizeof(struct gpu_file);
}

static struct gpu_file *unpack(const struct reader *reader, struct work *work)
{
    (void)work;
    return calloc(1, unpack_bytes(reader));
}

static void discard(struct gpu_file *file)
{
    free(file);
}

static cudaError_t doubt_kernel(const void *report)
{
    (*(struct stream_report *const *)report)->doubtful = 1;
    return cudaSuccess;
}

static cudaError_t decode(const struct gpu_file *file, struct image target,
                          struct job_stream *stream, uint8_t *working)
{
    (void)file, (void)target, (void)working;
    return fake_launch(stream->id, doubt_kernel, &stream->report, sizeof(void *));
}

static const struct device_decoder doubter = {"jpeg", unpack_bytes, unpack, discard, decode};
const struct device_decoder *const device_decoders[] = {&doubter, NULL};
const struct device_encoder *const device_encoders[] = {NULL};
