#include "filter/plan/plan.h"

bool plan_keeps_buffer(const struct plan *plan, int buffer)
{
    for (int i = 0; i < plan->result_count; i++)
        if (plan->results[i].buffer == buffer ||
            (plan->results[i].has_marks && plan->results[i].marks == buffer))
            return true;
    return buffer < plan->input_count && !plan->inputs[buffer].donated;
}

size_t plan_picture_bytes(const struct plan *plan)
{
    size_t bytes = 0;
    for (int i = 1; i < plan->input_count; i++)
        bytes += plan->buffer_bytes[i];
    return bytes;
}

bool plans_start_alike(const struct plan *a, const struct plan *b, int count)
{
    bool alike = count <= MIN(a->pass_count, b->pass_count);
    for (int i = 0; alike && i < count; i++)
        alike = a->passes[i].primitive == b->passes[i].primitive &&
                a->passes[i].to == b->passes[i].to &&
                shape_equals(a->passes[i].target, b->passes[i].target);
    return alike;
}
