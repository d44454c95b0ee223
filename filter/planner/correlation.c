#include "filter/planner/correlation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/host_arena.h"
#include "filter/planner/sparse.h"
#include "filter/planner/whole_dense.h"

/* A kernel counts as separable if its total difference from an outer product is at most this share
 * of its gain (the sum of its weights' magnitudes). At a gain of 16, above which the API's
 * tolerance grows too, that is one level at 16 bits. */
#define RANK_ONE_TOLERANCE 1e-6

/* Up to this many weights, a dense pass is quicker than a separable one. */
enum { SMALL_KERNEL = 9 };

/* Trims one axis of a footprint to the lines (rows or columns) that hold a non-zero weight or the
 * anchor, and returns how many it cut from the start. A line is `depth` weights, `across` apart;
 * lines are `along` apart. */
static int trim_axis(int *start, int *length, int *anchor, const double *weights, size_t along,
                     int depth, size_t across)
{
    int first = *anchor, last = *anchor;
    for (int i = 0; i < *length; i++) {
        for (int j = 0; j < depth && (i < first || i > last); j++) {
            if (table_weight(weights[i * along + j * across]) != 0) {
                first = MIN(first, i);
                last = MAX(last, i);
            }
        }
    }
    *start += first;
    *anchor -= first;
    *length = last - first + 1;
    return first;
}

struct rect footprint_trim(struct footprint *footprint, const double *weights)
{
    const int width = footprint->width, height = footprint->height;
    const int x = trim_axis(&footprint->left, &footprint->width, &footprint->anchor_x, weights, 1,
                            height, (size_t)width);
    const int y = trim_axis(&footprint->top, &footprint->height, &footprint->anchor_y, weights,
                            (size_t)width, width, 1);
    return (struct rect){x, y, footprint->width, footprint->height};
}

static const float *table_of(struct planner *planner, struct weight_grid weights,
                             struct error *error)
{
    float *table =
        planner_table(planner, (size_t)weights.width * weights.height, sizeof *table, error);
    for (int j = 0; table && j < weights.height; j++)
        for (int i = 0; i < weights.width; i++)
            table[j * weights.width + i] = weight_at(weights, i, j);
    return table;
}

static bool changes_nothing(const struct pass *pass, double weight)
{
    const struct footprint *footprint = &pass->footprint;
    return footprint->width == 1 && footprint->height == 1 && (float)weight == 1 &&
           footprint->left == 0 && footprint->top == 0 && pass->levels.offset == 0 &&
           pass->target.width == pass->source.width && pass->target.height == pass->source.height;
}

static bool lower_separable(struct planner *planner, struct pass *pass, const double *x,
                            const double *y, struct error *error)
{
    struct footprint *footprint = &pass->footprint;
    x += trim_axis(&footprint->left, &footprint->width, &footprint->anchor_x, x, 1, 1, 0);
    y += trim_axis(&footprint->top, &footprint->height, &footprint->anchor_y, y, 1, 1, 0);
    if (changes_nothing(pass, x[0] * y[0]))
        return true;
    pass->primitive = PRIMITIVE_SEPARABLE;
    pass->separable.x_weights =
        table_of(planner, (struct weight_grid){x, footprint->width, 1, 0}, error);
    if (!pass->separable.x_weights)
        return false;
    pass->separable.y_weights =
        table_of(planner, (struct weight_grid){y, footprint->height, 1, 0}, error);
    return pass->separable.y_weights && planner_add(planner, pass, error);
}

/* Whether the kernel is the outer product of `x` and `y`. It tries the row and the column through
 * the largest weight, scaled so that `x` has a gain of 1. */
static bool factorise(const struct kernel *kernel, double *x, double *y)
{
    const int width = kernel->width, count = width * kernel->height;
    const double *weights = kernel->weights;
    int pivot = 0;
    double gain = 0;
    for (int i = 0; i < count; i++) {
        gain += fabs(weights[i]);
        if (fabs(weights[i]) > fabs(weights[pivot]))
            pivot = i;
    }
    if (table_weight(weights[pivot]) == 0)
        return false;

    const int column = pivot % width;
    const double *row = weights + pivot - column;
    double row_gain = 0;
    for (int i = 0; i < width; i++)
        row_gain += fabs(row[i]);
    for (int i = 0; i < width; i++)
        x[i] = row[i] / row_gain;
    double residue = 0;
    for (int j = 0; j < kernel->height; j++) {
        y[j] = weights[j * width + column] / x[column];
        for (int i = 0; i < width; i++)
            residue += fabs(weights[j * width + i] - y[j] * x[i]);
    }
    return residue <= RANK_ONE_TOLERANCE * gain;
}

/* `weights` are those of the pass's footprint. */
static bool lower_matrix(struct planner *planner, struct pass *pass, struct weight_grid weights,
                         struct error *error)
{
    const struct sparse_form sparse = sparse_form_of(pass, weights);
    const double unit = whole_dense_weight_unit(pass, weights);
    if (sparse_pays(pass, &sparse, unit > 0))
        return sparse_lower(planner, pass, weights, &sparse, error);
    if (unit > 0)
        return whole_dense_lower(planner, pass, weights, unit, error);
    pass->primitive = PRIMITIVE_DENSE;
    pass->dense.weights = table_of(planner, weights, error);
    return pass->dense.weights && planner_add(planner, pass, error);
}

bool correlation_lower(struct planner *planner, struct pass *pass, const struct kernel *kernel,
                       struct error *error)
{
    if (!kernel->weights)
        return lower_separable(planner, pass, kernel->x, kernel->y, error);

    struct footprint trimmed = pass->footprint;
    const struct rect part = footprint_trim(&trimmed, kernel->weights);
    if (part.width == 1 || part.height == 1 || part.width * part.height > SMALL_KERNEL) {
        double *x = calloc((size_t)kernel->width + kernel->height, sizeof *x);
        if (!x)
            return fail_out_of_memory(error);
        double *y = x + kernel->width;
        const bool separable = factorise(kernel, x, y);
        const bool ok = separable && lower_separable(planner, pass, x, y, error);
        free(x);
        if (separable)
            return ok;
    }
    pass->footprint = trimmed;
    const double *corner = kernel->weights + (ptrdiff_t)part.y * kernel->width + part.x;
    const struct weight_grid weights = {corner, part.width, part.height, kernel->width};
    return lower_matrix(planner, pass, weights, error);
}

static void reverse(double *weights, int count)
{
    for (int i = 0, j = count - 1; i < j; i++, j--) {
        const double first = weights[i];
        weights[i] = weights[j];
        weights[j] = first;
    }
}

void kernel_flip(struct kernel *kernel)
{
    if (kernel->weights) {
        reverse(kernel->weights, kernel->width * kernel->height);
    } else {
        reverse(kernel->x, kernel->width);
        reverse(kernel->y, kernel->height);
    }
}

/* Copies the weights into `room`, flipped and divided. An outer product's `x` is scaled to a gain
 * of 1 and `y` takes the rest, which keeps both within the range of a float. */
static struct kernel apply_use(struct kernel_use use, double *room)
{
    const struct kernel *from = use.kernel;
    struct kernel kernel = {from->width, from->height, .weights = from->weights ? room : NULL};
    if (from->weights) {
        for (int i = 0; i < from->width * from->height; i++)
            room[i] = from->weights[i] / use.divisor;
    } else {
        kernel.x = room;
        kernel.y = room + from->width;
        double x_gain = 0;
        for (int i = 0; i < from->width; i++)
            x_gain += fabs(from->x[i]);
        for (int i = 0; i < from->width; i++)
            kernel.x[i] = x_gain > 0 ? from->x[i] / x_gain : 0;
        for (int j = 0; j < from->height; j++)
            kernel.y[j] = from->y[j] * x_gain / use.divisor;
    }
    if (use.flip)
        kernel_flip(&kernel);
    return kernel;
}

/* A pass that was added, and all that its primitive and its tables depended on. */
struct lowered_kernel {
    const struct lowered_kernel *next;
    struct kernel_use use;
    struct footprint footprint; /* Before it was trimmed. */
    int pass;
};

static const struct pass *find_lowered(const struct planner *planner, const struct pass *wanted,
                                       struct kernel_use use)
{
    for (const struct lowered_kernel *old = planner->kernels; old; old = old->next) {
        const struct pass *pass = &planner->plan->passes[old->pass];
        if (old->use.kernel->weights == use.kernel->weights &&
            old->use.kernel->x == use.kernel->x && old->use.flip == use.flip &&
            old->use.divisor == use.divisor &&
            memcmp(&old->footprint, &wanted->footprint, sizeof old->footprint) == 0 &&
            pass->source.depth == wanted->source.depth &&
            pass->levels.alpha == wanted->levels.alpha &&
            pass->levels.to_linear == wanted->levels.to_linear)
            return pass;
    }
    return NULL;
}

bool correlation_lower_shared(struct planner *planner, struct pass *pass, struct kernel_use use,
                              struct error *error)
{
    const struct pass *earlier = find_lowered(planner, pass, use);
    if (earlier) {
        struct pass again = *earlier;
        again.source = pass->source;
        again.target = pass->target;
        again.levels = pass->levels;
        return planner_add(planner, &again, error);
    }
    struct lowered_kernel *lowered = planner_host_block(planner, sizeof *lowered, error);
    if (!lowered)
        return false;
    *lowered =
        (struct lowered_kernel){planner->kernels, use, pass->footprint, planner->plan->pass_count};

    const size_t width = (size_t)use.kernel->width, height = (size_t)use.kernel->height;
    struct host_arena scratch = {.work = planner->work};
    double *room = host_arena_alloc(
        &scratch, sizeof *room * (use.kernel->weights ? width * height : width + height), error);
    if (!room)
        return false;
    const struct kernel kernel = apply_use(use, room);
    const bool ok = correlation_lower(planner, pass, &kernel, error);
    host_arena_free(&scratch);
    if (planner->plan->pass_count > lowered->pass)
        planner->kernels = lowered;
    return ok;
}
