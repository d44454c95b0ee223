/* The median, by the method that suits the footprint and the depth. */
#include "cpu/primitives/median.h"

static const struct cpu_primitive *method_for(const struct pass *pass)
{
    if (pass->footprint.width <= NETWORK_MAX_SIDE)
        return pass->source.depth == 8 ? &cpu_median_by_network_8 : &cpu_median_by_network_16;
    return pass->source.depth == 8 ? &cpu_median_by_columns : &cpu_median_by_sliding;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return method_for(pass)->scratch_bytes(pass, threads);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    return method_for(call->pass)->run(call, window);
}

const struct cpu_primitive cpu_median = {.scratch_bytes = scratch_bytes, .run = run};
