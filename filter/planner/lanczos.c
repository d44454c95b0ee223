/* The kernel runs between pixel centres, is widened when shrinking, and is renormalised at the
 * edges. */
#include "filter/planner/lanczos.h"

#include <math.h>

enum { LOBES = 3 };

/* Positions are whole numbers in units of 1 / (2 * scaled_size) of the original's pixels, so that
 * which inputs an output reads never depends on rounding. */
struct geometry {
    const struct scaling *scaling;
    int64_t pixel;             /* One input pixel. */
    int64_t lobe;              /* One lobe of the kernel. */
    double turn_sin, turn_cos; /* Of the angle by which the window advances per input. */
};

struct reach {
    int64_t centre;  /* From the centre of input 0. */
    int first, last; /* The inputs nearer than LOBES. */
};

static struct reach reach_of(const struct geometry *geometry, int output)
{
    const struct scaling *scaling = geometry->scaling;
    const struct extent extent = scaling->extent;
    const int64_t centre = (2 * (output + scaling->offset) + 1) * extent.size -
                           (extent.factor - 2 * extent.missing) * scaling->scaled_size;
    const int64_t low = centre - LOBES * geometry->lobe, high = centre + LOBES * geometry->lobe;
    return (struct reach){
        .centre = centre,
        .first = low < 0 ? 0 : (int)(low / geometry->pixel) + 1,
        .last = (int)MIN((high - 1) / geometry->pixel, scaling->in_size - 1),
    };
}

/* How much of an input pixel lies inside the original. */
static float share_inside(struct extent extent, int input)
{
    const int start = input * extent.factor - extent.missing;
    return (float)(MIN(start + extent.factor, extent.size) - MAX(start, 0)) / (float)extent.factor;
}

/* sinc(d) sinc(d / 3), normalised. The window's sine goes from tap to tap by a rotation, and the
 * triple-angle formula gives the other sine from it, so that a row costs one sin() and one
 * cos(). */
static void fill_row(const struct geometry *geometry, struct reach reach, float *weights)
{
    const double per_unit = M_PI / LOBES / (double)geometry->lobe;
    int64_t offset = reach.first * geometry->pixel - reach.centre;
    double sine = sin((double)offset * per_unit), cosine = cos((double)offset * per_unit), sum = 0;
    const int count = reach.last - reach.first + 1;
    for (int t = 0; t < count; t++, offset += geometry->pixel) {
        const double angle = (double)offset * per_unit, squared = sine * sine;
        weights[t] =
            fabs(angle) < 1e-5 ? 1 : (float)(squared * (3 - 4 * squared) / (3 * angle * angle));
        weights[t] *= share_inside(geometry->scaling->extent, reach.first + t);
        sum += weights[t];
        const double turned = sine * geometry->turn_cos + cosine * geometry->turn_sin;
        cosine = cosine * geometry->turn_cos - sine * geometry->turn_sin;
        sine = turned;
    }
    const double scale = 1 / sum;
    for (int t = 0; t < count; t++)
        weights[t] = table_weight(weights[t] * scale);
}

/* An axis that is cut but not scaled. */
static bool copying_matrix(struct planner *planner, const struct scaling *scaling,
                           struct matrix_draft *draft, struct error *error)
{
    const double one = 1;
    const struct sliding_kernel kernel = {
        .axis = scaling->axis,
        .in_size = scaling->in_size,
        .out_size = scaling->out_size,
        .origin = (int)scaling->offset,
        .stride = 1,
        .weights = &one,
    };
    return matrix_of_sliding_kernel(planner, &kernel, draft, error);
}

static bool scaling_matrix(struct planner *planner, const struct scaling *scaling,
                           struct matrix_draft *draft, struct error *error)
{
    struct geometry geometry = {
        .scaling = scaling,
        .pixel = 2 * scaling->scaled_size * scaling->extent.factor,
        .lobe = 2 * MAX(scaling->scaled_size, scaling->extent.size),
    };
    const double turn = M_PI / LOBES * (double)geometry.pixel / (double)geometry.lobe;
    geometry.turn_sin = sin(turn);
    geometry.turn_cos = cos(turn);

    const int64_t most = (geometry.lobe * 2 * LOBES + geometry.pixel - 1) / geometry.pixel;
    const struct resample_matrix matrix = {scaling->axis, scaling->in_size, scaling->out_size,
                                           .taps = (int)MIN(most, scaling->in_size)};
    if (!matrix_allocate(planner, matrix, draft, error))
        return false;
    for (int o = 0; o < matrix.out_size; o++) {
        const struct reach reach = reach_of(&geometry, o);
        draft->first[o] = matrix_band_inside(&matrix, reach.first);
        fill_row(&geometry, reach, matrix_row(draft, o) + (reach.first - draft->first[o]));
    }
    return true;
}

bool lanczos_matrix(struct planner *planner, const struct scaling *scaling,
                    struct resample_matrix *matrix, struct error *error)
{
    struct matrix_draft draft;
    if (!(scaling->scaled_size == scaling->in_size
              ? copying_matrix(planner, scaling, &draft, error)
              : scaling_matrix(planner, scaling, &draft, error)))
        return false;
    *matrix = draft.matrix;
    return true;
}
