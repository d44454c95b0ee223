/* Applies a resample matrix along y, in vertical strips. A chain is a weighted sum of whole rows of
 * the strip. Neighbouring chains are padded with zero weights to the same inputs and summed
 * together, so that they share the loads. */
#include <string.h>

#include "cpu/primitives/resample_matrix.h"

/* The tallest tile when each output takes several chains, since all its partial sums must then be
 * kept. */
enum { HELD_OUTPUTS = 64 };

#define STRIP_BYTES (96 * KIB)

struct strip {
    int held;     /* The most source rows in `inputs`, a power of two. */
    int sum_rows; /* Likewise, target rows in `sums`. */
    size_t pitch;
    /* Ring buffers, used when the matrix reads the source or writes the target rather than a
     * plane. */
    float *inputs, *sums;
    uint8_t *spare;
    size_t bytes;
};

static int rows_held(const struct resample_matrix *matrix)
{
    int held = 2 * SUM_ROWS;
    while (held < MIN(2 * matrix->taps, CHAIN_REACH))
        held *= 2;
    return held;
}

static bool is_first(const struct pass *pass, const struct resample_matrix *matrix)
{
    return matrix == pass->resample.matrices;
}

static int matrix_strip_width(const struct pass *pass, const struct resample_matrix *matrix)
{
    const size_t rows = (size_t)CLAMP(rows_held(matrix), 16, 64);
    const size_t blocks = STRIP_BYTES / (rows * ROW_BLOCK * sizeof(float));
    return (int)blocks * ROW_BLOCK / pass->source.channels;
}

static struct strip strip_at(const struct pass *pass, const struct resample_matrix *matrix,
                             void *scratch)
{
    const int width = matrix_strip_width(pass, matrix);
    struct carver carver = {scratch, 0};
    struct strip strip = {
        .held = rows_held(matrix),
        .sum_rows = matrix->taps > SUM_RUN ? HELD_OUTPUTS : SUM_ROWS,
        .pitch = row_pitch(width * pass->source.channels),
    };
    const size_t row_bytes = strip.pitch * sizeof(float);
    strip.inputs = carve(&carver, is_first(pass, matrix) ? (size_t)strip.held * row_bytes : 0);
    strip.sums = carve(&carver, (size_t)strip.sum_rows * row_bytes);
    strip.spare = carve(&carver, bordered_bytes(pass->source, width));
    strip.bytes = carver.used;
    return strip;
}

static size_t thread_bytes(const struct pass *pass, const struct resample_matrix *matrix)
{
    return strip_at(pass, matrix, NULL).bytes;
}

/* Chains that are summed together, and the inputs that they cover. */
struct chain_group {
    struct chain chains[SUM_ROWS];
    int count, floor, begin, end;
};

static void sum_group(const struct cpu_pass *call, const struct matrix_job *job,
                      const struct strip *strip, struct rect tile, const struct chain_group *group)
{
    const struct plane *from = job->from, *to = job->to;
    const int channels = call->source.shape.channels, span = group->end - group->begin;
    const int column = tile.x - to->area.x, length = tile.width * channels;
    const bool several_chains = job->matrix->taps > SUM_RUN;

    const float *inputs[CHAIN_REACH];
    for (int t = 0, i = group->begin; t < span; t++, i++)
        inputs[t] = from->values ? plane_at(from, column, plane_place(job->matrix, i, from->area.y),
                                            channels)
                                 : strip->inputs + (size_t)(i & (strip->held - 1)) * strip->pitch;

    float weights[SUM_ROWS * CHAIN_REACH], *sums[SUM_ROWS];
    memset(weights, 0, (size_t)(group->count * span) * sizeof(float));
    for (int r = 0; r < group->count; r++) {
        const struct chain *chain = &group->chains[r];
        memcpy(&weights[r * span + chain->start - group->begin], chain->weights,
               (size_t)chain->taps * sizeof(float));
        sums[r] = to->values ? plane_at(to, column, tile.y - to->area.y + chain->output, channels)
                             : strip->sums +
                                   (size_t)(chain->output & (strip->sum_rows - 1)) * strip->pitch;
        if (several_chains && chain->first)
            memset(sums[r], 0, round_up((size_t)length, ROW_GRAIN) * sizeof(float));
    }

    const struct terms terms = {inputs, span, weights, span};
    matrix_routines(call, job)->sum_terms(sums, group->count, length, &terms,
                                          several_chains ? SUM_ADD : SUM_SET);
    for (int r = 0; r < group->count && !to->values; r++)
        if (group->chains[r].last)
            store_row(call, sums[r], tile.x, tile.y + group->chains[r].output, tile.width,
                      strip->spare);
}

static void make_strip(const struct cpu_pass *call, struct rect tile, unsigned thread,
                       void *context)
{
    const struct matrix_job *job = context;
    void *scratch = thread_scratch(call, thread, thread_bytes(call->pass, job->matrix));
    const struct strip strip = strip_at(call->pass, job->matrix, scratch);
    struct pace pace = {call->work, 0};
    struct chain_walk walk = walk_chains(job->matrix, tile.y, tile.height);
    struct chain chain;
    int loaded = 0;
    for (bool more = next_chain(&walk, &chain); more;) {
        struct chain_group group = {.floor = walk.floor, .begin = chain.start};
        do {
            group.chains[group.count++] = chain;
            group.begin = MIN(group.begin, chain.start);
            group.end = MAX(group.end, chain.start + chain.taps);
            more = next_chain(&walk, &chain);
        } while (more && group.count < SUM_ROWS &&
                 chain.start + chain.taps <= group.floor + strip.held);

        for (loaded = MAX(loaded, group.floor); !job->from->values && loaded < group.end; loaded++)
            load_row(call, strip.inputs + (size_t)(loaded & (strip.held - 1)) * strip.pitch, tile.x,
                     loaded, tile.width, BORDER_WRAP, strip.spare);
        sum_group(call, job, &strip, tile, &group);
        if (!pace_continue(&pace, strip.pitch * SUM_ROWS * (size_t)(group.end - group.begin)))
            return;
    }
}

static bool run(const struct cpu_pass *call, struct matrix_job *job)
{
    const int width = matrix_strip_width(call->pass, job->matrix);
    int height = strip_height(call, job->to->area, width, 16);
    if (job->matrix->taps > SUM_RUN)
        height = MIN(height, HELD_OUTPUTS);
    return cpu_for_each_tile(call, job->to->area, width, height, make_strip, job);
}

const struct matrix_runner resample_y = {thread_bytes, run};
