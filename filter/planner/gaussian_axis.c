/* A wide Gaussian is computed on a coarse grid, whose *nodes* are a third to two thirds of sigma
 * (one *step*) apart. A cubic B-spline shrinks the axis to the grid, a short blur runs there, and
 * the same spline enlarges it again. A B-spline is close to a Gaussian itself, and costs 4 taps for
 * each pixel whatever the step.
 *
 * The border rule must still apply at full resolution. Clamp and zero are folded exactly into the
 * shrinking weights, because the grid extends until its outermost nodes read only what lies beyond
 * the edge. The other rules repeat the image at offsets that fall between nodes. With those, a node
 * sums only pixels inside the image, and the blur adds up every repeated copy of that node. */
#include "filter/planner/gaussian_axis.h"

#include <math.h>
#include <stdlib.h>

enum {
    SPLINE_RADIUS = 2, /* In steps. */
    /* The blur reaches at most 5 sigma, and a step is at least sigma / 6. */
    MAX_RADIUS = 30,
    MAX_SEAM = 2 * SPLINE_RADIUS + 2,
    MAX_TAPS = 2 * (MAX_RADIUS + MAX_SEAM) + 1,
};

/* Node k lies on pixel (k - SPLINE_RADIUS) * step. `sigma` and `radius` are measured in steps. */
struct grid {
    const struct gaussian_axis *axis;
    int step, nodes;
    double sigma; /* What is left for the blur to do. */
    int radius;
    double weights[2 * MAX_RADIUS + 1]; /* blur_weight() at whole offsets, normalised. */
};

static double cubic_spline(double x)
{
    x = fabs(x);
    return x < 1 ? (4 + x * x * (3 * x - 6)) / 6 : (2 - x) * (2 - x) * (2 - x) / 6;
}

/* A Gaussian, with a Hermite term that cancels the two splines' fourth cumulant of -1/15. */
static double blur_weight(const struct grid *grid, double offset)
{
    const double variance = grid->sigma * grid->sigma, z2 = offset * offset / variance;
    const double correction = (z2 * z2 - 6 * z2 + 3) / (360 * variance * variance);
    return exp(-z2 / 2) * (1 + correction) / sqrt(2 * M_PI * variance);
}

static struct grid grid_of(const struct gaussian_axis *axis)
{
    struct grid grid = {.axis = axis, .step = (int)(axis->sigma / axis->precision->nodes)};
    grid.nodes = (int)div_up((size_t)axis->size - 1, (size_t)grid.step) + 2 * SPLINE_RADIUS + 1;
    /* Each spline has a variance of 1/3. */
    const double steps = axis->sigma / grid.step;
    grid.sigma = sqrt(steps * steps - 2.0 / 3);
    grid.radius = (int)ceil(grid.sigma * axis->precision->grid_reach);

    double sum = 0;
    for (int i = 0; i <= 2 * grid.radius; i++)
        sum += grid.weights[i] = blur_weight(&grid, i - grid.radius);
    for (int i = 0; i <= 2 * grid.radius; i++)
        grid.weights[i] /= sum;
    return grid;
}

/* A mirror border reflects about the edge pixel, so that pixel and its copy coincide. Halving its
 * weight keeps it from counting twice. */
static void halve_edge_pixels(const struct matrix_draft *shrink)
{
    const struct resample_matrix *matrix = &shrink->matrix;
    for (int k = 0; k < matrix->out_size; k++) {
        if (matrix->first[k] == 0)
            matrix_row(shrink, k)[0] /= 2;
        if (matrix->first[k] + matrix->taps == matrix->in_size)
            matrix_row(shrink, k)[matrix->taps - 1] /= 2;
    }
}

static bool plan_shrink(struct planner *planner, const struct grid *grid,
                        struct matrix_draft *shrink, struct error *error)
{
    const struct gaussian_axis *axis = grid->axis;
    const int radius = SPLINE_RADIUS * grid->step - 1;
    double *weights = malloc(sizeof *weights * (2 * radius + 1));
    if (!weights)
        return fail_out_of_memory(error);
    for (int d = -radius; d <= radius; d++)
        weights[radius + d] = cubic_spline((double)d / grid->step) / grid->step;
    const struct sliding_kernel kernel = {
        .axis = axis->axis,
        .in_size = axis->size,
        .out_size = grid->nodes,
        .origin = -SPLINE_RADIUS * grid->step,
        .stride = grid->step,
        .weights = weights,
        .radius = radius,
        .border = axis->border == BORDER_CLAMP ? BORDER_CLAMP : BORDER_ZERO,
    };
    const bool ok = matrix_of_sliding_kernel(planner, &kernel, shrink, error);
    free(weights);
    if (ok && axis->border == BORDER_MIRROR)
        halve_edge_pixels(shrink);
    return ok;
}

/* The weight of `node` in output `centre`, summed over the border's copies of it. */
static double weight_of_copies(const struct grid *grid, int centre, int node)
{
    const struct gaussian_axis *axis = grid->axis;
    const double period = (double)border_period(axis->size, axis->border) / grid->step;
    const double reach = grid->radius + 0.5;
    /* A reflection is about pixel -1/2, and a mirror about pixel 0. */
    const double turned =
        2 * SPLINE_RADIUS - node - (axis->border == BORDER_REFLECT ? 1.0 / grid->step : 0);
    const double offsets[] = {node - centre, turned - centre};
    double sum = 0;
    for (int i = 0; i < (axis->border == BORDER_WRAP ? 1 : 2); i++) {
        const int last = (int)floor((reach - offsets[i]) / period);
        for (int copy = (int)ceil((-reach - offsets[i]) / period); copy <= last; copy++)
            sum += blur_weight(grid, offsets[i] + copy * period);
    }
    return sum;
}

/* A node's value for an image that is 1 everywhere. It is below 1 near the edges. */
static double node_mass(const struct matrix_draft *shrink, int node)
{
    const float *row = matrix_row(shrink, node);
    double mass = 0;
    for (int t = 0; t < shrink->matrix.taps; t++)
        mass += row[t];
    return mass;
}

/* Fills a row of the blur that is near enough to an edge to read the border's copies of the image.
 * It is normalised so that a flat image stays exactly flat. */
static void fill_edge_row(const struct grid *grid, const struct gaussian_matrices *matrices,
                          int centre)
{
    const struct matrix_draft *blur = &matrices->blur;
    double weights[MAX_TAPS], gain = 0;
    for (int t = 0; t < blur->matrix.taps; t++) {
        const int node = (blur->first[centre] + t) % grid->nodes;
        const bool whole = node >= MAX_SEAM && node < grid->nodes - MAX_SEAM;
        weights[t] = weight_of_copies(grid, centre, node);
        gain += weights[t] * (whole ? 1 : node_mass(&matrices->shrink, node));
    }
    for (int t = 0; t < blur->matrix.taps; t++)
        matrix_row(blur, centre)[t] = table_weight(weights[t] / gain);
}

static bool plan_repeating_blur(struct planner *planner, const struct grid *grid,
                                struct gaussian_matrices *matrices, struct error *error)
{
    /* The nodes at the two ends overlap those of the next copy by this many. A band that wraps
     * has to pass through both sets. */
    const int seam = grid->nodes - grid->axis->size / grid->step;
    const int length = 2 * grid->radius + 1, edge = grid->radius + seam;
    struct resample_matrix matrix = {grid->axis->axis, grid->nodes, grid->nodes,
                                     .taps = MIN(length, grid->nodes)};
    if (grid->axis->border == BORDER_WRAP) {
        matrix.wraps = grid->nodes > 2 * edge;
        matrix.taps = matrix.wraps ? length + seam : grid->nodes;
    }
    if (!matrix_allocate(planner, matrix, &matrices->blur, error))
        return false;

    for (int k = 0; k < grid->nodes; k++) {
        const int start = k - grid->radius;
        if (matrix.wraps)
            matrices->blur.first[k] = k < edge ? start - seam + grid->nodes : start;
        else
            matrices->blur.first[k] = matrix_band_inside(&matrix, start);
        if (k < edge || k >= grid->nodes - edge)
            fill_edge_row(grid, matrices, k);
        else
            for (int t = 0; t < length; t++)
                matrix_row(&matrices->blur, k)[t] = (float)grid->weights[t];
    }
    return true;
}

static bool plan_blur(struct planner *planner, const struct grid *grid,
                      struct gaussian_matrices *matrices, struct error *error)
{
    if (border_period(grid->axis->size, grid->axis->border))
        return plan_repeating_blur(planner, grid, matrices, error);
    const struct sliding_kernel kernel = {
        .axis = grid->axis->axis,
        .in_size = grid->nodes,
        .out_size = grid->nodes,
        .stride = 1,
        .weights = grid->weights,
        .radius = grid->radius,
        .border = grid->axis->border,
    };
    return matrix_of_sliding_kernel(planner, &kernel, &matrices->blur, error);
}

static bool plan_enlarge(struct planner *planner, const struct grid *grid,
                         struct matrix_draft *enlarge, struct error *error)
{
    enum { TAPS = 2 * SPLINE_RADIUS };
    const struct resample_matrix matrix = {grid->axis->axis, grid->nodes, grid->axis->size,
                                           .taps = TAPS};
    if (!matrix_allocate(planner, matrix, enlarge, error))
        return false;
    for (int x = 0; x < matrix.out_size; x++) {
        enlarge->first[x] = x / grid->step + 1;
        for (int t = 0; t < TAPS; t++)
            matrix_row(enlarge, x)[t] =
                x < grid->step ? table_weight(cubic_spline((double)x / grid->step + 1 - t))
                               : matrix_row(enlarge, x - grid->step)[t];
    }
    return true;
}

bool gaussian_axis_plan_coarse(struct planner *planner, const struct gaussian_axis *axis,
                               struct gaussian_matrices *matrices, struct error *error)
{
    const struct grid grid = grid_of(axis);
    return plan_shrink(planner, &grid, &matrices->shrink, error) &&
           plan_blur(planner, &grid, matrices, error) &&
           plan_enlarge(planner, &grid, &matrices->enlarge, error);
}
