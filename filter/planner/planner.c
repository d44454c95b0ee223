#include "filter/planner/planner.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/host_arena.h"
#include "filter/planner/buffers.h"
#include "filter/planner/short_weights.h"
#include "filter/planner/srgb.h"
#include "filter/planner/windows.h"

/* Tables are made before a job is admitted, so their size has a limit of its own beside the
 * budget's. One step on the longest side takes under 16 MiB. */
#define MAX_TABLE_BYTES (64 * MIB)

/* A plan, and the writable side of what it points to. */
struct plan_store {
    struct plan plan;
    struct pass *passes;
    struct plan_table *tables;
    struct host_arena arena;
};

static struct plan_store *store_of(struct plan *plan)
{
    return (struct plan_store *)plan;
}

bool planner_start(struct planner *planner, size_t max_pixels, struct work *work,
                   struct error *error)
{
    struct plan_store *store = calloc(1, sizeof *store);
    if (!store)
        return fail_out_of_memory(error);
    store->arena.work = work;
    *planner = (struct planner){.plan = &store->plan, .max_pixels = max_pixels, .work = work};
    return true;
}

bool planner_continue(const struct planner *planner, struct error *error)
{
    return work_continue(planner->work) || fail_stopped(error);
}

struct picture planner_current(const struct planner *planner)
{
    return (struct picture){planner->picture, planner->shape};
}

void planner_return_to(struct planner *planner, struct picture picture)
{
    planner->picture = picture.number;
    planner->shape = picture.shape;
}

void planner_add_input(struct planner *planner, struct plan_input input)
{
    struct plan *plan = planner->plan;
    assert(plan->input_count < PLAN_MAX_INPUTS);
    planner_return_to(planner, (struct picture){plan->input_count, input.shape});
    plan->inputs[plan->input_count++] = input;
}

void planner_add_result(struct planner *planner)
{
    struct plan *plan = planner->plan;
    assert(plan->result_count < PLAN_MAX_RESULTS);
    plan->results[plan->result_count++] =
        (struct plan_result){.shape = planner->shape, .buffer = planner->picture};
}

void planner_add_marks(struct planner *planner)
{
    struct plan_result *result = &planner->plan->results[planner->plan->result_count - 1];
    result->has_marks = true;
    result->marks = planner->picture;
}

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    struct plan_store *store = store_of(plan);
    host_arena_free(&store->arena);
    free(store->passes);
    free(store->tables);
    free(store);
}

struct pass planner_pass(const struct planner *planner, enum primitive primitive)
{
    return (struct pass){.primitive = primitive,
                         .second = NO_BUFFER,
                         .mask = NO_BUFFER,
                         .source = planner->shape,
                         .target = planner->shape};
}

static bool set_windows(struct plan_store *store, struct pass *pass, const struct rect *windows,
                        int count, struct error *error)
{
    struct rect *copy = host_arena_alloc(&store->arena, (size_t)count * sizeof *copy, error);
    if (!copy)
        return false;
    pass->windows = memcpy(copy, windows, (size_t)count * sizeof *copy);
    pass->window_count = count;
    return true;
}

static bool set_whole_window(struct plan_store *store, struct pass *pass, struct error *error)
{
    const struct rect whole = shape_rect(pass->target);
    return set_windows(store, pass, &whole, 1, error);
}

bool planner_add(struct planner *planner, const struct pass *pass, struct error *error)
{
    struct plan *plan = planner->plan;
    struct plan_store *store = store_of(plan);
    struct pass *passes = reallocarray(store->passes, (size_t)plan->pass_count + 1, sizeof *passes);
    if (!passes)
        return fail_out_of_memory(error);
    plan->passes = store->passes = passes;

    const int index = plan->pass_count++;
    passes[index] = *pass;
    passes[index].from = planner->picture;
    if (!pass->exact_products)
        shorten_weights(&passes[index]);
    planner_return_to(planner, (struct picture){picture_of_pass(index), pass->target});
    return set_whole_window(store, &passes[index], error);
}

bool planner_set_size(const struct planner *planner, struct pass *pass, int64_t width,
                      int64_t height, struct error *error)
{
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the result would be %" PRId64 "x%" PRId64
                    ", over the limit of %d pixels a side",
                    width, height, IMAGE_MAX_SIDE);
    pass->target.width = (int)width;
    pass->target.height = (int)height;
    if (shape_pixels(pass->target) > planner->max_pixels)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the result would be %dx%d, over the limit of %zu pixels", pass->target.width,
                    pass->target.height, planner->max_pixels);
    return true;
}

bool planner_crop(struct planner *planner, struct rect part, struct error *error)
{
    if (part.width == planner->shape.width && part.height == planner->shape.height)
        return true;
    struct pass pass = planner_pass(planner, PRIMITIVE_REMAP);
    pass.target.width = part.width;
    pass.target.height = part.height;
    pass.remap.origin_x = part.x;
    pass.remap.origin_y = part.y;
    pass.remap.step_x = pass.remap.step_y = 1;
    return planner_add(planner, &pass, error);
}

bool planner_orient(struct planner *planner, int orientation, struct error *error)
{
    if (orientation < 2 || orientation > 8)
        return true;
    /* Which of the stored axes each EXIF orientation reads backwards. */
    static const struct {
        bool x, y;
    } backwards[] = {[2] = {true, false}, [3] = {true, true}, [4] = {false, true},
                     [6] = {false, true}, [7] = {true, true}, [8] = {true, false}};
    const struct shape stored = planner->shape;
    struct pass pass = planner_pass(planner, PRIMITIVE_REMAP);
    pass.remap.origin_x = backwards[orientation].x ? stored.width - 1 : 0;
    pass.remap.origin_y = backwards[orientation].y ? stored.height - 1 : 0;
    pass.remap.step_x = backwards[orientation].x ? -1 : 1;
    pass.remap.step_y = backwards[orientation].y ? -1 : 1;
    pass.remap.transpose = orientation_swaps_axes(orientation);
    if (pass.remap.transpose) {
        pass.target.width = stored.height;
        pass.target.height = stored.width;
    }
    return planner_add(planner, &pass, error);
}

bool planner_set_depth(struct planner *planner, int depth, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_DEPTH);
    pass.target.depth = depth;
    return depth == pass.source.depth || planner_add(planner, &pass, error);
}

/* `data` must outlive the plan. */
static bool list_table(struct plan *plan, const void *data, size_t bytes, struct error *error)
{
    for (int i = 0; i < plan->table_count; i++)
        if (plan->tables[i].data == data)
            return true;
    struct plan_store *store = store_of(plan);
    struct plan_table *tables =
        reallocarray(store->tables, (size_t)plan->table_count + 1, sizeof *tables);
    if (!tables)
        return fail_out_of_memory(error);
    plan->tables = store->tables = tables;
    tables[plan->table_count++] = (struct plan_table){data, bytes, plan->table_bytes};
    plan->table_bytes += round_up(bytes, 16);
    return true;
}

void *planner_host_block(struct planner *planner, size_t bytes, struct error *error)
{
    return host_arena_alloc(&store_of(planner->plan)->arena, bytes, error);
}

void *planner_table(struct planner *planner, size_t count, size_t item_size, struct error *error)
{
    const size_t bytes = count * item_size;
    if (!planner_continue(planner, error))
        return NULL;
    if (planner->plan->table_bytes + bytes > MAX_TABLE_BYTES) {
        fail(error, ERROR_IMAGE_TOO_LARGE,
             "the steps need over %zu MiB of weights at this image size; use fewer at a time",
             MAX_TABLE_BYTES / MIB);
        return NULL;
    }
    void *table = host_arena_alloc(&store_of(planner->plan)->arena, bytes, error);
    return table && list_table(planner->plan, table, bytes, error) ? table : NULL;
}

bool planner_levels_from_light(struct planner *planner, enum alpha_rule alpha,
                               struct levels *levels, struct error *error)
{
    *levels = (struct levels){.alpha = shape_has_alpha(planner->shape) ? alpha : ALPHA_STRAIGHT,
                              .from_linear = srgb_curve(planner->shape.depth).from_linear};
    return list_table(planner->plan, levels->from_linear, sizeof(float) * FROM_LINEAR_COUNT, error);
}

bool planner_levels(struct planner *planner, enum alpha_rule alpha, bool linear,
                    struct levels *levels, struct error *error)
{
    *levels = (struct levels){.alpha = shape_has_alpha(planner->shape) ? alpha : ALPHA_STRAIGHT};
    if (!linear)
        return true;
    const struct srgb_curve curve = srgb_curve(planner->shape.depth);
    levels->to_linear = curve.to_linear;
    levels->from_linear = curve.from_linear;
    return list_table(planner->plan, curve.to_linear, sizeof(float) << planner->shape.depth,
                      error) &&
           list_table(planner->plan, curve.from_linear, sizeof(float) * FROM_LINEAR_COUNT, error);
}

bool planner_confine(struct planner *planner, int first, struct error *error)
{
    struct plan_store *store = store_of(planner->plan);
    const int last = store->plan.pass_count - 1;
    struct pass *passes = store->passes;
    const struct coverage *coverage = &passes[last].mix.coverage;
    struct windows windows;
    /* Whether windows are better joined depends on the pass that does the work. */
    windows_cover(&windows, &passes[MAX(last - 1, first)], coverage->regions,
                  coverage->region_count);
    bool ok = set_windows(store, &passes[last], windows.rects, windows.count, error);
    for (int i = last - 1; ok && i >= first; i--) {
        windows.count = 0;
        for (const struct pass *reader = &passes[i + 1]; reader <= &passes[last]; reader++)
            if (reader->from == picture_of_pass(i) || reader->second == picture_of_pass(i) ||
                reader->mask == picture_of_pass(i))
                windows_feed(&windows, &passes[i], reader, reader->from == picture_of_pass(i));
        ok = set_windows(store, &passes[i], windows.rects, windows.count, error);
    }
    return ok;
}

bool planner_finish(struct planner *planner, struct error *error)
{
    struct plan_store *store = store_of(planner->plan);
    if (!buffers_assign(&store->plan, store->passes, error))
        return false;
    /* A mix that does not work in place has to copy all that is not covered. */
    for (int i = 0; i < store->plan.pass_count; i++) {
        struct pass *pass = &store->passes[i];
        if (pass->primitive == PRIMITIVE_MIX && blend_keeps_base(pass->mix.blend) &&
            pass->to != pass->second && !set_whole_window(store, pass, error))
            return false;
    }
    return true;
}
