/* The separable filter. Each vertical strip of the target is made top to bottom. Source rows are
 * summed along x into a ring buffer, and its rows are summed along y for SUM_ROWS target rows at a
 * time. */
#include "cpu/primitives/folded.h"
#include "cpu/primitives/strips.h"
#include "filter/plan/arithmetic.h"

/* The ring rows that SUM_ROWS target rows need, beyond the kernel's height. */
enum { OVERHANG = SUM_ROWS - 1 };

#define RING_BYTES (96 * KIB)

struct scratch {
    const struct folded_kernel *folded;
    uint8_t *spare;
    float *line;          /* One source row's values. */
    const float **shifts; /* For each x weight i, `line` shifted by i pixels. */
    int reach;            /* The source rows behind SUM_ROWS target rows. */
    /* Pointers to those rows' sums along x. The ring is stored twice in a row, so that `reach`
     * entries can be read from any start without wrapping. */
    const float **ring;
    float *rows; /* What the ring points to. */
    /* If the image is no taller than `reach`, each of its rows is summed once however often the
     * border repeats it, and these flags say which have been. One extra row stands for the zero
     * border. */
    bool *summed;
    float *sums[SUM_ROWS];
    size_t pitch, line_bytes, bytes;
};

static int tile_width(const struct pass *pass)
{
    return strip_width(pass, MAX(pass->footprint.height + OVERHANG, 16), RING_BYTES);
}

static bool keeps_every_row(const struct pass *pass)
{
    return pass->source.height <= pass->footprint.height + OVERHANG;
}

static struct scratch scratch_at(const struct pass *pass, void *block)
{
    const struct footprint *footprint = &pass->footprint;
    const int width = tile_width(pass), line_width = width + footprint->width - 1;
    struct carver carver = {block, 0};
    struct scratch scratch = {
        .reach = footprint->height + OVERHANG,
        .pitch = row_pitch(width * pass->source.channels + ROW_SLACK),
        .line_bytes =
            (size_t)(line_width * pass->source.channels + ROW_GRAIN + ROW_SLACK) * sizeof(float),
    };
    const size_t rows = (size_t)(keeps_every_row(pass) ? pass->source.height + 1 : scratch.reach);
    scratch.spare = carve(&carver, bordered_bytes(pass->source, line_width));
    scratch.line = carve(&carver, scratch.line_bytes);
    scratch.shifts = carve(&carver, (size_t)footprint->width * sizeof *scratch.shifts);
    scratch.ring = carve(&carver, 2 * (size_t)scratch.reach * sizeof *scratch.ring);
    scratch.summed = carve(&carver, rows * sizeof(bool));
    scratch.rows = carve(&carver, rows * scratch.pitch * sizeof(float));
    for (int r = 0; r < SUM_ROWS; r++)
        scratch.sums[r] = carve(&carver, scratch.pitch * sizeof(float));
    scratch.bytes = carver.used;
    return scratch;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * scratch_at(pass, NULL).bytes;
}

static void prepare_scratch(const struct scratch *scratch, const struct pass *pass)
{
    memset(scratch->line, 0, scratch->line_bytes);
    for (int i = 0; i < pass->footprint.width; i++)
        scratch->shifts[i] = scratch->line + (ptrdiff_t)i * pass->source.channels;
    if (keeps_every_row(pass))
        memset(scratch->summed, 0, (size_t)(pass->source.height + 1) * sizeof(bool));
}

static void sum_source_row(const struct cpu_pass *call, const struct scratch *scratch, float *sums,
                           struct rect tile, int y)
{
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    const int channels = pass->source.channels, length = tile.width * channels;
    const int count = tile.width + footprint->width - 1;
    const uint8_t *pixels =
        source_row(call, tile.x + footprint->left, y, count, footprint->border, scratch->spare);
    if (scratch->folded->sum_along) {
        scratch->folded->sum_along(sums, length, pixels, scratch->folded, scratch->line);
        return;
    }
    const struct float_routines *routines = source_routines(call->simd, pass);
    const struct terms terms = {scratch->shifts, footprint->width, pass->separable.x_weights, 0};
    routines->load(scratch->line, pixels, count, pass);
    if (terms.count <= SUM_RUN)
        routines->sum_along(sums, length, &terms, channels);
    else
        weighted_sums(call, &sums, 1, length, &terms, 0);
}

/* Puts the tile's source row `index`, summed along x, in the ring. */
static void sum_across(const struct cpu_pass *call, const struct scratch *scratch, struct rect tile,
                       int index)
{
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    const int y = tile.y + footprint->top + index, place = index % scratch->reach;
    int slot = place;
    bool summed = false;
    if (keeps_every_row(pass)) {
        slot = border_index(y, pass->source.height, footprint->border);
        slot = slot < 0 ? pass->source.height : slot;
        summed = scratch->summed[slot];
        scratch->summed[slot] = true;
    }
    float *row = scratch->rows + (size_t)slot * scratch->pitch;
    scratch->ring[place] = scratch->ring[place + scratch->reach] = row;
    if (!summed)
        sum_source_row(call, scratch, row, tile, y);
}

/* Makes `rows` of the tile's target rows, from row `index`. */
static void sum_down(const struct cpu_pass *call, const struct scratch *scratch, struct rect tile,
                     int index, int rows)
{
    const int height = call->pass->footprint.height;
    const int length = tile.width * call->source.shape.channels;
    const float *const *inputs = scratch->ring + index % scratch->reach;
    const struct float_routines *routines = copies_rows(call->pass)
                                                ? source_routines(call->simd, call->pass)
                                                : float_routines(call->simd);
    for (int j = 0; j < height; j += SUM_RUN) {
        const enum sum_mode mode = j == 0 ? SUM_SET : SUM_ADD;
        struct terms terms = {inputs + j, MIN(SUM_RUN, height - j),
                              call->pass->separable.y_weights + j, 0};
        if (rows == SUM_ROWS && terms.count >= SUM_ROWS)
            routines->sum_down(scratch->sums, length, &terms, mode);
        else
            for (int r = 0; r < rows; r++, terms.inputs++)
                routines->sum_terms(&scratch->sums[r], 1, length, &terms, mode);
    }
    for (int r = 0; r < rows; r++)
        store_row(call, scratch->sums[r], tile.x, tile.y + index + r, tile.width, scratch->spare);
}

static void filter_tile(const struct cpu_pass *call, struct rect tile, unsigned thread,
                        void *context)
{
    const struct pass *pass = call->pass;
    struct scratch scratch =
        scratch_at(pass, (uint8_t *)call->scratch + scratch_bytes(pass, thread));
    scratch.folded = context;
    const size_t row_cost =
        scratch.pitch * (size_t)(pass->footprint.width + pass->footprint.height);
    struct pace pace = {call->work, 0};
    prepare_scratch(&scratch, pass);
    for (int done = 0, loaded = 0; done < tile.height; done += SUM_ROWS) {
        const int rows = MIN(SUM_ROWS, tile.height - done);
        for (; loaded < done + rows + pass->footprint.height - 1; loaded++) {
            if (!pace_continue(&pace, row_cost))
                return;
            sum_across(call, &scratch, tile, loaded);
        }
        sum_down(call, &scratch, tile, done, rows);
    }
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    const int width = tile_width(call->pass);
    /* Neighbouring tiles both sum their halo rows along x, so a tile should be several times the
     * kernel's height. */
    const int height = strip_height(call, window, width, 4 * call->pass->footprint.height + 16);
    struct folded_kernel folded = fold_kernel(call->pass, call->simd);
    return cpu_for_each_tile(call, window, width, height, filter_tile, &folded);
}

const struct cpu_primitive cpu_separable = {scratch_bytes, run};
