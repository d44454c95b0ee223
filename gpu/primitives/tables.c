/* Finds the device's copies of a plan's tables, for the primitives' launchers. */
#include "gpu/primitives/primitive.h"

const void *gpu_table(const struct gpu_pass *call, const void *host_table)
{
    for (int i = 0; host_table && i < call->plan->table_count; i++)
        if (call->plan->tables[i].data == host_table)
            return call->tables + call->plan->tables[i].offset;
    return NULL;
}

struct levels gpu_levels(const struct gpu_pass *call)
{
    struct levels levels = call->pass->levels;
    levels.to_linear = gpu_table(call, levels.to_linear);
    levels.from_linear = gpu_table(call, levels.from_linear);
    return levels;
}
