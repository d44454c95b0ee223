#include "filter/planner/resize.h"

/* The relative cost of resampling one axis and then the other. A tap along a row counts for more
 * than one down a column, since it does not vectorise as well. */
static double cost_in_order(const struct resample_matrix *first,
                            const struct resample_matrix *second)
{
    static const double per_tap[] = {[AXIS_X] = 3, [AXIS_Y] = 1};
    return first->out_size * (per_tap[first->axis] * first->taps * second->in_size +
                              per_tap[second->axis] * second->taps * second->out_size);
}

static bool add_matrices(struct planner *planner, struct pass *pass, const struct scaling axes[2],
                         struct error *error)
{
    struct resample_matrix *matrices = pass->resample.matrices;
    int count = 0;
    for (const struct scaling *axis = axes; axis < axes + 2; axis++) {
        const bool changes = axis->scaled_size != axis->in_size || axis->out_size != axis->in_size;
        if (changes && !lanczos_matrix(planner, axis, &matrices[count++], error))
            return false;
    }
    if (count == 2 &&
        cost_in_order(&matrices[1], &matrices[0]) < cost_in_order(&matrices[0], &matrices[1])) {
        const struct resample_matrix first = matrices[0];
        matrices[0] = matrices[1];
        matrices[1] = first;
    }
    pass->resample.matrix_count = count;
    return planner_add(planner, pass, error);
}

struct extent resize_extent(const struct planner *planner, enum axis axis)
{
    const int size = axis == AXIS_X ? planner->shape.width : planner->shape.height;
    return planner->shrunk ? planner->shrunk[axis] : (struct extent){size, .factor = 1};
}

bool resize_lower(struct planner *planner, const struct resizing *resizing, struct error *error)
{
    const int sizes[] = {[AXIS_X] = planner->shape.width, [AXIS_Y] = planner->shape.height};
    const int64_t *scaled = resizing->scaled, *kept = resizing->kept, *offset = resizing->offset;
    struct pass pass = planner_pass(planner, PRIMITIVE_RESAMPLE);
    if (!planner_set_size(planner, &pass, kept[AXIS_X], kept[AXIS_Y], error))
        return false;
    if (scaled[AXIS_X] == sizes[AXIS_X] && scaled[AXIS_Y] == sizes[AXIS_Y]) {
        const struct rect part = {(int)offset[AXIS_X], (int)offset[AXIS_Y], pass.target.width,
                                  pass.target.height};
        return planner_crop(planner, part, error);
    }
    struct scaling axes[2];
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++)
        axes[axis] = (struct scaling){axis,         sizes[axis],  resize_extent(planner, axis),
                                      scaled[axis], offset[axis], (int)kept[axis]};
    return planner_levels(planner, ALPHA_PREMULTIPLY, resizing->linear, &pass.levels, error) &&
           add_matrices(planner, &pass, axes, error);
}

bool resize_lower_side(struct planner *planner, enum axis axis, int64_t size, struct error *error)
{
    const int sizes[] = {[AXIS_X] = planner->shape.width, [AXIS_Y] = planner->shape.height};
    struct resizing resizing = {0};
    for (enum axis each = AXIS_X; each <= AXIS_Y; each++)
        resizing.scaled[each] = resizing.kept[each] =
            side_in_proportion(size, sizes[axis], sizes[each]);
    return resize_lower(planner, &resizing, error);
}
