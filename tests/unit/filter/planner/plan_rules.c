#include "tests/unit/filter/planner/plan_rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "filter/plan/mosaic.h"
#include "filter/plan/sweep.h"
#include "filter/plan/varying.h"

#define RULE(condition)        \
    do {                       \
        if (!(condition))      \
            return #condition; \
    } while (0)

static bool is_inside(struct rect part, struct shape shape)
{
    return part.x >= 0 && part.y >= 0 && part.width > 0 && part.height > 0 &&
           part.x + part.width <= shape.width && part.y + part.height <= shape.height;
}

static bool is_table(const struct plan *plan, const void *data, size_t bytes)
{
    for (int i = 0; i < plan->table_count; i++)
        if (plan->tables[i].data == data)
            return plan->tables[i].bytes == bytes;
    return false;
}

static bool is_float_table(const struct plan *plan, const float *weights, size_t count)
{
    if (!is_table(plan, weights, count * sizeof *weights))
        return false;
    for (size_t i = 0; i < count; i++)
        if (weights[i] != 0 && !isnormal(weights[i]))
            return false;
    return true;
}

static const char *windows_rule(const struct pass *pass)
{
    RULE(pass->window_count > 0);
    for (int i = 0; i < pass->window_count; i++) {
        RULE(is_inside(pass->windows[i], pass->target));
        for (int j = 0; j < i; j++) {
            const struct rect common = rect_overlap(pass->windows[i], pass->windows[j]);
            RULE(common.width <= 0 || common.height <= 0);
        }
    }
    return NULL;
}

static const char *levels_rule(const struct plan *plan, const struct pass *pass)
{
    const struct levels *levels = &pass->levels;
    RULE(shape_has_alpha(pass->source) || levels->alpha == ALPHA_STRAIGHT);
    RULE(!levels->to_linear == (!levels->from_linear || pass->primitive == PRIMITIVE_COLOUR_MAP));
    RULE(!levels->sharpen || (!levels->to_linear && shape_equals(pass->source, pass->target)));
    if (levels->to_linear && pass->source.depth != VALUE_DEPTH)
        RULE(is_table(plan, levels->to_linear, sizeof(float) << pass->source.depth));
    if (levels->from_linear)
        RULE(is_float_table(plan, levels->from_linear, FROM_LINEAR_STEPS + 2));
    return NULL;
}

static const char *resample_rule(const struct plan *plan, const struct pass *pass)
{
    int sizes[] = {[AXIS_X] = pass->source.width, [AXIS_Y] = pass->source.height};
    RULE(pass->resample.matrix_count > 0 && pass->resample.matrix_count <= RESAMPLE_MAX_MATRICES);
    for (int i = 0; i < pass->resample.matrix_count; i++) {
        const struct resample_matrix *matrix = &pass->resample.matrices[i];
        RULE(matrix->in_size == sizes[matrix->axis]);
        RULE(matrix->taps > 0 && matrix->taps <= matrix->in_size);
        RULE(is_table(plan, matrix->first, sizeof *matrix->first * matrix->out_size));
        RULE(is_float_table(plan, matrix->weights, (size_t)matrix->out_size * matrix->taps));
        for (int o = 0; o < matrix->out_size; o++) {
            RULE(matrix->first[o] >= 0 && matrix->first[o] < matrix->in_size);
            RULE(matrix->wraps || matrix->first[o] + matrix->taps <= matrix->in_size);
            RULE(matrix->wraps || o == 0 || matrix->first[o] >= matrix->first[o - 1]);
        }
        sizes[matrix->axis] = matrix->out_size;
    }
    RULE(sizes[AXIS_X] == pass->target.width && sizes[AXIS_Y] == pass->target.height);
    return NULL;
}

static const char *extreme_rule(const struct plan *plan, const struct pass *pass)
{
    const struct run *runs = pass->extreme.runs;
    RULE(is_table(plan, runs, sizeof *runs * pass->extreme.run_count));
    int covered = 0;
    for (int r = 0; r < pass->extreme.run_count; r++) {
        RULE(runs[r].length > 0 && runs[r].i + runs[r].length <= pass->footprint.width);
        RULE(runs[r].j < pass->footprint.height);
        RULE(r == 0 || runs[r].j * 256 + runs[r].i > runs[r - 1].j * 256 + runs[r - 1].i);
        covered += runs[r].length;
    }
    RULE(covered > 0);
    RULE(pass->extreme.rectangle == (covered == pass->footprint.width * pass->footprint.height));
    return NULL;
}

static const char *whole_dense_rule(const struct plan *plan, const struct pass *pass)
{
    const size_t count = (size_t)pass->footprint.width * (size_t)pass->footprint.height;
    RULE(is_table(plan, pass->whole_dense.weights, count * sizeof *pass->whole_dense.weights));
    RULE(pass->footprint.height <= WHOLE_DENSE_MAX_HEIGHT);
    RULE(whole_dense_value_bytes(pass) <= 2);
    int64_t gain = 0;
    for (size_t i = 0; i < count; i++)
        gain += abs(pass->whole_dense.weights[i]);
    RULE(gain == pass->whole_dense.gain && gain <= WHOLE_DENSE_MAX_GAIN);
    RULE(isnormal(pass->whole_dense.scale));
    return NULL;
}

static const char *sparse_rule(const struct plan *plan, const struct pass *pass)
{
    const struct footprint *footprint = &pass->footprint;
    const struct stack *stacks = pass->sparse.stacks;
    RULE(is_table(plan, stacks, sizeof *stacks * pass->sparse.stack_count));
    RULE(footprint->width <= SPARSE_MAX_SIDE && footprint->height <= SPARSE_MAX_SIDE);
    int taps = 0;
    for (const struct stack *stack = stacks; stack < stacks + pass->sparse.stack_count; stack++) {
        RULE(stack->count > 0 && stack->count <= STACK_TAPS);
        RULE(stack->i >= 0 && stack->i < footprint->width + pass->sparse.flat);
        RULE(stack->j >= 0 && stack->j + stack->count <= footprint->height);
        taps += stack->count;
    }
    RULE(taps > 0 && taps == pass->sparse.tap_count);
    return NULL;
}

static const char *strength_rule(const struct pass *pass)
{
    const struct shape strengths = {pass->target.width, pass->target.height, 1, 16};
    RULE(pass->mask == NO_BUFFER || shape_equals(pass->mask_shape, strengths));
    return NULL;
}

static const char *varying_gaussian_rule(const struct pass *pass)
{
    const struct varying_gaussian *gaussian = &pass->varying_gaussian;
    const bool shrinks = pass->target.depth == VALUE_DEPTH;
    RULE(shrinks == (pass->mask == NO_BUFFER));
    RULE(pass->second == NO_BUFFER || pass->second == pass->to);
    /* The device's shared memory holds a tile's source pixels. */
    RULE(MAX(gaussian->x.step, gaussian->y.step) <= (shrinks ? 2 : 1) * POSITION_UNIT);
    return strength_rule(pass);
}

static const char *varying_disk_rule(const struct plan *plan, const struct pass *pass)
{
    const struct varying_disk *disk = &pass->varying_disk;
    const size_t shapes = (size_t)disk->radius + 1;
    RULE(disk->radius >= 1 && disk->radius <= DISK_MAX_RADIUS);
    RULE(is_table(plan, disk->chords, shapes * shapes * sizeof *disk->chords));
    RULE(is_float_table(plan, disk->inverse_areas, shapes));
    return strength_rule(pass);
}

static const char *remap_rule(const struct pass *pass)
{
    const int across = pass->remap.transpose ? pass->target.height : pass->target.width;
    const int down = pass->remap.transpose ? pass->target.width : pass->target.height;
    const struct rect read = {pass->remap.origin_x - (pass->remap.step_x < 0 ? across - 1 : 0),
                              pass->remap.origin_y - (pass->remap.step_y < 0 ? down - 1 : 0),
                              across, down};
    RULE(is_inside(read, pass->source));
    return NULL;
}

static const char *mask_rule(const struct plan *plan, const struct mask_tap *taps, int count,
                             int size)
{
    RULE(is_table(plan, taps, sizeof *taps * count));
    for (const struct mask_tap *tap = taps; tap < taps + count; tap++)
        RULE(tap->index >= 0 && tap->next < size && (unsigned)(tap->next - tap->index) <= 1);
    return NULL;
}

static const char *cell_means_rule(const struct pass *pass)
{
    const struct rect *boxes = pass->cell_means.boxes;
    RULE(pass->target.width == MOSAIC_CELLS);
    int64_t last = INT64_MAX;
    for (const struct rect *box = boxes; box < boxes + pass->target.height; box++) {
        const int64_t pixels = (int64_t)box->width * box->height;
        RULE(is_inside(*box, pass->source) && pixels >= MOSAIC_LEAST_PIXELS && pixels <= last);
        last = pixels;
    }
    return NULL;
}

static const char *mosaic_rule(const struct plan *plan, const struct pass *pass)
{
    const struct coverage *coverage = &pass->mix.coverage;
    const uint16_t *boxes = pass->mix.mosaic.box_of_region;
    RULE(coverage->region_count > 0 && !coverage->invert && pass->mask == NO_BUFFER);
    RULE(shape_equals(pass->second_source, pass->target));
    RULE(is_table(plan, boxes, sizeof *boxes * coverage->region_count));
    for (int i = 0; i < coverage->region_count; i++)
        RULE(boxes[i] < pass->source.height &&
             is_inside(coverage->regions[i].bounds, pass->target));
    return NULL;
}

static const char *mix_rule(const struct plan *plan, const struct pass *pass)
{
    const struct mix *mix = &pass->mix;
    const struct coverage *coverage = &mix->coverage;
    const struct rect source = {mix->left, mix->top, pass->source.width, pass->source.height};
    RULE(mix->blend == BLEND_OVER || mix->blend == BLEND_MARK ||
         (mix->left == 0 && mix->top == 0 && source.width == pass->target.width &&
          source.height == pass->target.height));
    RULE(coverage->region_count == 0 ||
         is_table(plan, coverage->regions, sizeof(struct region) * coverage->region_count));
    for (int i = 0; i < coverage->region_count; i++) {
        const struct rect bounds = coverage->regions[i].bounds, over = rect_overlap(bounds, source);
        RULE(is_inside(bounds, pass->target) && over.width == bounds.width &&
             over.height == bounds.height);
    }
    RULE((pass->mask != NO_BUFFER) == (coverage->mask_rows != NULL));
    if (pass->mask == NO_BUFFER)
        return NULL;
    RULE(pass->mask_shape.channels == 1);
    const char *broken =
        mask_rule(plan, coverage->mask_columns, pass->target.width, pass->mask_shape.width);
    return broken
               ? broken
               : mask_rule(plan, coverage->mask_rows, pass->target.height, pass->mask_shape.height);
}

static const char *primitive_rule(const struct plan *plan, const struct pass *pass)
{
    const struct footprint *footprint = &pass->footprint;
    const size_t width = (size_t)footprint->width, height = (size_t)footprint->height;
    if (width) {
        RULE(footprint->anchor_x >= 0 && footprint->anchor_x < footprint->width);
        RULE(footprint->anchor_y >= 0 && footprint->anchor_y < footprint->height);
    }
    switch (pass->primitive) {
    case PRIMITIVE_SEPARABLE:
        RULE(is_float_table(plan, pass->separable.x_weights, width));
        RULE(is_float_table(plan, pass->separable.y_weights, height));
        return NULL;
    case PRIMITIVE_DENSE:
        RULE(is_float_table(plan, pass->dense.weights, width * height));
        return NULL;
    case PRIMITIVE_WHOLE_DENSE:
        return whole_dense_rule(plan, pass);
    case PRIMITIVE_SPARSE:
        return sparse_rule(plan, pass);
    case PRIMITIVE_BILATERAL:
        RULE(is_float_table(plan, pass->bilateral.distance_terms, width * height));
        return NULL;
    case PRIMITIVE_MEDIAN:
        RULE(width == height && width % 2 == 1 && width >= 3 && width <= 63);
        return NULL;
    case PRIMITIVE_CELL_MEANS:
        return cell_means_rule(pass);
    case PRIMITIVE_MIX:
        return (pass->mix.blend == BLEND_MOSAIC ? mosaic_rule : mix_rule)(plan, pass);
    case PRIMITIVE_COLOUR_MAP:
        for (int c = 0; c < shape_colours(pass->source); c++)
            RULE(is_float_table(plan, pass->colour_map.curves[c], (size_t)1 << pass->source.depth));
        return NULL;
    case PRIMITIVE_MATTE_FIT:
        RULE(is_table(plan, pass->matte_fit.levels, shape_pixels(pass->source)));
        return NULL;
    case PRIMITIVE_MATTE:
        RULE(!mask_rule(plan, pass->matte.columns, pass->target.width, pass->second_source.width));
        return mask_rule(plan, pass->matte.rows, pass->target.height, pass->second_source.height);
    case PRIMITIVE_RESAMPLE:
        return resample_rule(plan, pass);
    case PRIMITIVE_VARYING_GAUSSIAN:
        return varying_gaussian_rule(pass);
    case PRIMITIVE_VARYING_DISK:
        return varying_disk_rule(plan, pass);
    case PRIMITIVE_EXTREME:
        return extreme_rule(plan, pass);
    case PRIMITIVE_SWEEP:
        RULE(is_table(plan, pass->sweep.patches,
                      sizeof(struct sweep_patch) * QUADRANTS * pass->sweep.band_count));
        return NULL;
    case PRIMITIVE_REMAP:
        return remap_rule(pass);
    default:
        return NULL;
    }
}

static const char *tables_rule(const struct plan *plan)
{
    size_t end = 0;
    for (int i = 0; i < plan->table_count; i++) {
        RULE(plan->tables[i].offset >= end && plan->tables[i].offset % 16 == 0);
        end = plan->tables[i].offset + plan->tables[i].bytes;
    }
    RULE(end <= plan->table_bytes);
    return NULL;
}

static const char *buffers_rule(const struct plan *plan, const struct pass *pass,
                                const struct shape *held)
{
    RULE(pass->from >= 0 && pass->from < plan->buffer_count);
    RULE(pass->from != pass->to ||
         (pass->primitive == PRIMITIVE_MIX && pass->from == pass->second));
    RULE(pass->to >= 0 && pass->to < plan->buffer_count);
    RULE(pass->to >= plan->input_count || plan->inputs[pass->to].donated);
    RULE(shape_equals(pass->source, held[pass->from]));
    RULE((pass->second == NO_BUFFER && pass->mask == NO_BUFFER) ||
         pass->primitive == PRIMITIVE_VARYING_GAUSSIAN ||
         pass->primitive == PRIMITIVE_VARYING_DISK || pass->primitive == PRIMITIVE_MATTE ||
         pass->primitive == PRIMITIVE_MIX);
    RULE(pass->second != pass->to || shape_equals(pass->second_source, pass->target));
    RULE(pass->mask == NO_BUFFER ||
         (pass->mask != pass->to && shape_equals(pass->mask_shape, held[pass->mask])));
    RULE(pass->second == NO_BUFFER || shape_equals(pass->second_source, held[pass->second]));
    return NULL;
}

const char *plan_broken_rule(const struct plan *plan)
{
    struct shape held[PLAN_MAX_BUFFERS] = {0};
    size_t most[PLAN_MAX_BUFFERS] = {0};
    for (int i = 0; i < plan->input_count; i++) {
        held[i] = plan->inputs[i].shape;
        most[i] = shape_bytes(held[i]);
    }
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        RULE(pass_pixel_cost(pass, BACKEND_CPU) > 0 && pass_pixel_cost(pass, BACKEND_GPU) > 0);
        const char *broken = buffers_rule(plan, pass, held);
        broken = broken ? broken : windows_rule(pass);
        broken = broken ? broken : levels_rule(plan, pass);
        broken = broken ? broken : primitive_rule(plan, pass);
        if (broken)
            return broken;
        held[pass->to] = pass->target;
        most[pass->to] = MAX(most[pass->to], shape_bytes(pass->target));
    }
    for (int i = 0; i < plan->result_count; i++)
        RULE(shape_equals(plan->results[i].shape, held[plan->results[i].buffer]));
    RULE(memcmp(most, plan->buffer_bytes, sizeof most) == 0);
    return tables_rule(plan);
}
