#include "filter/plan/plan.h"

bool plan_keeps_buffer(const struct plan *plan, int buffer)
{
    for (int i = 0; i < plan->result_count; i++)
        if (plan->results[i].buffer == buffer)
            return true;
    return buffer < plan->input_count && !plan->inputs[buffer].donated;
}
