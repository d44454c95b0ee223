#include "filter/planner/buffers.h"

#include <limits.h>

/* What one buffer holds at some point of the plan. */
struct tenant {
    int picture;
    int last_read; /* The last pass that reads it; INT_MAX if it must outlive the plan. */
};

/* The last pass that reads the picture. It looks only at those from `first` on, whose picture
 * numbers have not yet been replaced by buffers. */
static int last_read(const struct plan *plan, int picture, int first)
{
    if (plan_keeps_buffer(plan, picture)) /* The results still name pictures. */
        return INT_MAX;
    for (int i = plan->pass_count - 1; i >= first; i--)
        if (plan->passes[i].from == picture || plan->passes[i].second == picture ||
            plan->passes[i].mask == picture)
            return i;
    return first - 1;
}

static int buffer_holding(const struct tenant *tenants, int picture)
{
    int buffer = 0;
    while (tenants[buffer].picture != picture)
        buffer++;
    return buffer;
}

/* Of the buffers that are free at pass `index`, the smallest that is large enough, or else the
 * largest. If none is free, the next new one. */
static int free_buffer(const struct plan *plan, const struct tenant *tenants, int index,
                       size_t bytes)
{
    int best = plan->buffer_count;
    for (int buffer = 0; buffer < plan->buffer_count; buffer++) {
        if (tenants[buffer].last_read >= index)
            continue;
        const size_t size = plan->buffer_bytes[buffer];
        if (best == plan->buffer_count ||
            (plan->buffer_bytes[best] < bytes ? size > plan->buffer_bytes[best]
                                              : size >= bytes && size < plan->buffer_bytes[best]))
            best = buffer;
    }
    return best;
}

bool buffers_assign(struct plan *plan, struct pass *passes, struct error *error)
{
    struct tenant tenants[PLAN_MAX_BUFFERS] = {0};
    for (int i = 0; i < plan->input_count; i++) {
        tenants[i] = (struct tenant){i, last_read(plan, i, 0)};
        plan->buffer_bytes[i] = shape_bytes(plan->inputs[i].shape);
    }
    plan->buffer_count = plan->input_count;

    for (int i = 0; i < plan->pass_count; i++) {
        struct pass *pass = &passes[i];
        const size_t bytes = shape_bytes(pass->target);
        pass->from = buffer_holding(tenants, pass->from);
        if (pass->second != NO_BUFFER)
            pass->second = buffer_holding(tenants, pass->second);
        if (pass->mask != NO_BUFFER)
            pass->mask = buffer_holding(tenants, pass->mask);
        const bool may_share =
            pass->primitive == PRIMITIVE_MIX || pass->primitive == PRIMITIVE_VARYING_GAUSSIAN;
        const bool in_place = may_share && pass->second != NO_BUFFER &&
                              tenants[pass->second].last_read == i &&
                              shape_equals(pass->second_source, pass->target);
        pass->to = in_place ? pass->second : free_buffer(plan, tenants, i, bytes);
        if (pass->to == PLAN_MAX_BUFFERS)
            return fail(error, ERROR_BAD_SPEC, "the steps need over %d pictures at once",
                        PLAN_MAX_BUFFERS);
        plan->buffer_count = MAX(plan->buffer_count, pass->to + 1);
        plan->buffer_bytes[pass->to] = MAX(plan->buffer_bytes[pass->to], bytes);
        const int picture = picture_of_pass(i);
        tenants[pass->to] = (struct tenant){picture, last_read(plan, picture, i + 1)};
    }
    for (int i = 0; i < plan->result_count; i++) {
        struct plan_result *result = &plan->results[i];
        result->buffer = buffer_holding(tenants, result->buffer);
        if (result->has_marks)
            result->marks = buffer_holding(tenants, result->marks);
    }
    return true;
}
