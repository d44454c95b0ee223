/* Resizes and wide Gaussians. A pass's matrices are applied one after another, each spread over all
 * the threads, with planes of floats between them. A window is halved until its planes fit a memory
 * budget. A wide Gaussian's planes are so small that it is never halved, and so its wide halo is
 * computed only once. */
#include "cpu/primitives/resample_matrix.h"

/* The budget is half the image, within these bounds. */
#define LEAST_BUDGET MIB
#define GREATEST_BUDGET (16 * MIB)

/* The planes before and after each matrix, for one block of the target. */
struct block {
    struct plane planes[RESAMPLE_MAX_MATRICES + 1];
    size_t bytes; /* The most that two neighbouring planes take. */
};

static const struct matrix_runner *const runners[] = {
    [AXIS_X] = &resample_x, [AXIS_Y] = &resample_y};

size_t plane_size(struct rect area, int channels)
{
    return (row_pitch(area.width * channels) * (size_t)area.height + ROW_GRAIN) * sizeof(float);
}

struct rect area_behind(const struct resample_matrix *matrix, struct rect area)
{
    int *start = matrix->axis == AXIS_X ? &area.x : &area.y;
    int *count = matrix->axis == AXIS_X ? &area.width : &area.height;
    int inputs = matrix->taps;
    for (int i = 0, o = *start; i < *count - 1 && inputs < matrix->in_size; i++) {
        inputs += matrix_advance(matrix, o);
        o = o + 1 < matrix->out_size ? o + 1 : 0;
    }
    *start = inputs < matrix->in_size ? matrix->first[*start] : 0;
    *count = MIN(inputs, matrix->in_size);
    return area;
}

struct rect largest_area_behind(const struct resample_matrix *matrix, struct rect area)
{
    int *count = matrix->axis == AXIS_X ? &area.width : &area.height;
    int64_t longest = 0;
    for (int o = 0; o < matrix->out_size - 1; o++)
        longest = MAX(longest, matrix_advance(matrix, o));
    const int64_t round_the_end = *count > 1 ? matrix_advance(matrix, matrix->out_size - 1) : 0;
    *count = (int)MIN((*count - 1) * longest + round_the_end + matrix->taps, matrix->in_size);
    return area;
}

static struct block measure_block(const struct pass *pass, struct rect target,
                                  struct rect (*behind)(const struct resample_matrix *,
                                                        struct rect))
{
    const int count = pass->resample.matrix_count;
    struct block block = {0};
    size_t later_bytes = 0;
    block.planes[count].area = target;
    for (int i = count - 1; i >= 0; i--) {
        const struct rect area = behind(&pass->resample.matrices[i], block.planes[i + 1].area);
        const size_t bytes = i > 0 ? plane_size(area, pass->source.channels) : 0;
        block.planes[i].area = area;
        block.bytes = MAX(block.bytes, bytes + later_bytes);
        later_bytes = bytes;
    }
    return block;
}

/* Room for a block's planes: always enough for a block of one pixel, and never more than the whole
 * target could use. */
static size_t plane_budget(const struct pass *pass)
{
    const size_t half = MAX(shape_bytes(pass->source), shape_bytes(pass->target)) / 2;
    const size_t least = measure_block(pass, (struct rect){0, 0, 1, 1}, largest_area_behind).bytes;
    const size_t most = measure_block(pass, shape_rect(pass->target), area_behind).bytes;
    return MAX(least, MIN(most, CLAMP(half, LEAST_BUDGET, GREATEST_BUDGET)));
}

static size_t thread_bytes(const struct pass *pass)
{
    size_t most = 0;
    for (int i = 0; i < pass->resample.matrix_count; i++) {
        const struct resample_matrix *matrix = &pass->resample.matrices[i];
        const size_t bytes = runners[matrix->axis]->thread_bytes(pass, matrix);
        most = MAX(most, bytes);
    }
    return most;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    const size_t general = threads * thread_bytes(pass) + plane_budget(pass);
    const size_t shrink =
        resample_is_plain_shrink(pass) ? resample_shrink.scratch_bytes(pass, threads) : 0;
    return MAX(general, shrink);
}

/* Applies the matrices to one block. Only two planes are live at a time, so they alternate between
 * the start and the end of the `budget` bytes that follow the threads' scratch. */
static bool run_matrices(const struct cpu_pass *call, struct block *block, size_t budget)
{
    const struct pass *pass = call->pass;
    const int count = pass->resample.matrix_count, channels = pass->source.channels;
    uint8_t *room = (uint8_t *)call->scratch + call->threads * thread_bytes(pass);
    for (int i = 1; i < count; i++) {
        struct plane *plane = &block->planes[i];
        plane->pitch = row_pitch(plane->area.width * channels);
        plane->values = (float *)(i % 2 ? room : room + budget - plane_size(plane->area, channels));
    }
    for (int i = 0; i < count; i++) {
        struct matrix_job job = {&pass->resample.matrices[i], &block->planes[i],
                                 &block->planes[i + 1]};
        if (!runners[job.matrix->axis]->run(call, &job))
            return false;
    }
    return true;
}

static void halve(struct rect halves[2], struct rect whole, enum axis axis)
{
    halves[0] = halves[1] = whole;
    if (axis == AXIS_X) {
        halves[0].width /= 2;
        halves[1].x += halves[0].width;
        halves[1].width -= halves[0].width;
    } else {
        halves[0].height /= 2;
        halves[1].y += halves[0].height;
        halves[1].height -= halves[0].height;
    }
}

/* How many source pixels the two halves of an area read in all, counting their shared halo twice.
 */
static double halving_cost(const struct pass *pass, struct rect whole, enum axis axis)
{
    struct rect halves[2];
    halve(halves, whole, axis);
    double pixels = 0;
    for (int i = 0; i < 2; i++) {
        const struct rect read = measure_block(pass, halves[i], area_behind).planes[0].area;
        pixels += (double)read.width * read.height;
    }
    return pixels;
}

static enum axis axis_to_halve(const struct pass *pass, struct rect area)
{
    if (area.width == 1 || area.height == 1)
        return area.width == 1 ? AXIS_Y : AXIS_X;
    return halving_cost(pass, area, AXIS_X) < halving_cost(pass, area, AXIS_Y) ? AXIS_X : AXIS_Y;
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    enum { MOST_HALVINGS = 32 }; /* Sixteen on each axis leave one pixel. */
    const struct pass *pass = call->pass;
    if (float_routines(call->simd)->sum_bytes && resample_is_plain_shrink(pass))
        return resample_shrink.run(call, window);

    const size_t budget = plane_budget(pass);
    struct rect pending[MOST_HALVINGS + 1] = {window};
    for (int count = 1; count > 0;) {
        const struct rect area = pending[--count];
        struct block block = measure_block(pass, area, area_behind);
        if (block.bytes > budget) {
            halve(&pending[count], area, axis_to_halve(pass, area));
            count += 2;
        } else if (!run_matrices(call, &block, budget)) {
            return false;
        }
    }
    return true;
}

const struct cpu_primitive cpu_resample = {scratch_bytes, run};
