/* A stage is cut into chains, which are taken in the order of their inputs, so that only a few
 * hundred inputs are held at a time however many taps an output has. Down y, a chain sums whole
 * rows. Along x, bands of rows are transposed first, so that it sums whole columns of a band. */
#include "cpu/resample_stage.h"

#include <string.h>

#include "cpu/strips.h"

enum {
    /* Inputs held at once. Chains come out of order by less than SUM_RUN, and are no longer. */
    MOST_HELD = 2 * SUM_RUN,
    /* Outputs across a tile of an x stage; a multiple of ROW_GRAIN, so that tiles stay apart. */
    BAND_OUTPUTS = 128,
    /* Outputs down a tile of a y stage, if they take several chains and so must all be held. */
    HELD_OUTPUTS = 64,
};

#define STRIP_BYTES (96 * KIB)

size_t plane_pitch(struct rect area, int channels)
{
    return row_pitch(area.width * channels);
}

size_t plane_bytes(struct rect area, int channels)
{
    return (plane_pitch(area, channels) * (size_t)area.height + ROW_GRAIN) * sizeof(float);
}

struct stage_call {
    const struct resample_stage *stage;
    const struct plane *from, *to;
};

/* Yields the chains of some outputs. Starts do not wrap: they go on rising past the axis's end. */
struct chain_walk {
    const struct resample_stage *stage;
    int count;
    /* The first output that has chains to come, and the next to be looked at. */
    struct cursor {
        int output; /* From 0, as a chain has it. */
        int o;      /* As the stage has it. */
        int start;
    } oldest, next;
    /* No chain from the latest on starts before this. Outputs of several chains are swept again and
     * again, each time for the chain that starts within SUM_RUN of it. */
    int floor;
};

static struct chain_walk walk_chains(const struct resample_stage *stage, int first_output,
                                     int count)
{
    const int o = first_output % stage->out_size;
    const struct cursor first = {0, o, stage->first[o]};
    return (struct chain_walk){stage, count, first, first, first.start};
}

static inline void advance(struct cursor *cursor, const struct resample_stage *stage)
{
    cursor->start += stage_advance(stage, cursor->o);
    cursor->o = cursor->o + 1 < stage->out_size ? cursor->o + 1 : 0;
    cursor->output++;
}

static inline bool next_chain(struct chain_walk *walk, struct chain *chain)
{
    const struct resample_stage *stage = walk->stage;
    if (walk->oldest.output == walk->count)
        return false;
    if (stage->taps <= SUM_RUN) {
        walk->floor = walk->next.start;
    } else if (walk->next.output == walk->count || walk->next.start >= walk->floor + SUM_RUN) {
        walk->next = walk->oldest;
        walk->floor = MAX(walk->floor + SUM_RUN, walk->next.start);
    }
    const struct cursor at = walk->next;
    const int t = (walk->floor - at.start + SUM_RUN - 1) / SUM_RUN * SUM_RUN;
    *chain = (struct chain){
        .weights = stage->weights + (ptrdiff_t)at.o * stage->taps + t,
        .start = at.start + t,
        .taps = MIN(SUM_RUN, stage->taps - t),
        .output = at.output,
        .first = t == 0,
        .last = t + SUM_RUN >= stage->taps,
    };
    advance(&walk->next, stage);
    if (chain->last)
        walk->oldest = walk->next;
    return true;
}

/* Where input `i` is in a plane whose area starts at `start` on the stage's axis. */
static int plane_place(const struct resample_stage *stage, int i, int start)
{
    i += i < start ? stage->in_size - start : -start;
    return i < stage->in_size ? i : i % stage->in_size;
}

static float *plane_at(const struct plane *plane, int column, int row, int channels)
{
    return plane->values + (size_t)row * plane->pitch + (size_t)column * (size_t)channels;
}

/* Down y. */

struct strip {
    int held;     /* The most source rows in `inputs`, a power of two. */
    int sum_rows; /* Likewise, target rows in `sums`. */
    size_t pitch;
    float *inputs, *sums; /* Rings, for when the stage has no plane on that side. */
    uint8_t *spare;
    size_t bytes;
};

static int rows_held(const struct resample_stage *stage)
{
    int held = 2 * SUM_ROWS;
    while (held < MIN(2 * stage->taps, MOST_HELD))
        held *= 2;
    return held;
}

static bool is_first(const struct pass *pass, const struct resample_stage *stage)
{
    return stage == pass->resample.stages;
}

static int stage_strip_width(const struct pass *pass, const struct resample_stage *stage)
{
    const size_t rows = (size_t)CLAMP(rows_held(stage), 16, 64);
    const size_t blocks = STRIP_BYTES / (rows * ROW_BLOCK * sizeof(float));
    return (int)blocks * ROW_BLOCK / pass->source.channels;
}

static struct strip strip_at(const struct pass *pass, const struct resample_stage *stage,
                             void *scratch)
{
    const int width = stage_strip_width(pass, stage);
    struct arena arena = {scratch, 0};
    struct strip strip = {
        .held = rows_held(stage),
        .sum_rows = stage->taps > SUM_RUN ? HELD_OUTPUTS : SUM_ROWS,
        .pitch = row_pitch(width * pass->source.channels),
    };
    const size_t row_bytes = strip.pitch * sizeof(float);
    strip.inputs = arena_take(&arena, is_first(pass, stage) ? (size_t)strip.held * row_bytes : 0);
    strip.sums = arena_take(&arena, (size_t)strip.sum_rows * row_bytes);
    strip.spare = arena_take(&arena, bordered_bytes(pass->source, width));
    strip.bytes = arena.used;
    return strip;
}

/* Chains that are summed together, and the inputs that they cover. */
struct chain_group {
    struct chain chains[SUM_ROWS];
    int count, floor, begin, end;
};

static void sum_group(const struct cpu_pass *call, const struct stage_call *job,
                      const struct strip *strip, struct rect tile, const struct chain_group *group)
{
    const struct plane *from = job->from, *to = job->to;
    const int channels = call->source.shape.channels, span = group->end - group->begin;
    const int column = tile.x - to->area.x, length = tile.width * channels;
    const bool several_chains = job->stage->taps > SUM_RUN;

    const float *inputs[MOST_HELD];
    for (int t = 0, i = group->begin; t < span; t++, i++)
        inputs[t] = from->values
                        ? plane_at(from, column, plane_place(job->stage, i, from->area.y), channels)
                        : strip->inputs + (size_t)(i & (strip->held - 1)) * strip->pitch;

    float weights[SUM_ROWS * MOST_HELD], *sums[SUM_ROWS];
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
    float_routines(call->simd)
        ->sum_terms(sums, group->count, length, &terms, several_chains ? SUM_ADD : SUM_SET);
    for (int r = 0; r < group->count && !to->values; r++)
        if (group->chains[r].last)
            store_row(call, sums[r], tile.x, tile.y + group->chains[r].output, tile.width,
                      strip->spare);
}

static void make_strip(const struct cpu_pass *call, struct rect tile, unsigned lane, void *context)
{
    const struct stage_call *job = context;
    const size_t offset = lane * stage_lane_bytes(call->pass, job->stage);
    const struct strip strip = strip_at(call->pass, job->stage, (uint8_t *)call->scratch + offset);
    struct pace pace = {call->work, 0};
    struct chain_walk walk = walk_chains(job->stage, tile.y, tile.height);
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

/* Along x. */

struct band {
    int held; /* The most pixels in `inputs`. */
    float *inputs, *sums;
    float *staging[BAND_ROWS]; /* BAND_OUTPUTS pixels of source or target rows. */
    uint8_t *spare;
    size_t sums_bytes, bytes;
};

static struct band band_at(const struct pass *pass, const struct resample_stage *stage,
                           void *scratch)
{
    const int channels = pass->source.channels;
    struct arena arena = {scratch, 0};
    struct band band = {
        .held = CLAMP(8 * stage->taps, BAND_OUTPUTS, 2 * MOST_HELD),
        .sums_bytes = (size_t)channels * BAND_OUTPUTS * BAND_ROWS * sizeof(float),
    };
    band.inputs =
        arena_take(&arena, (size_t)(band.held * channels + ROW_GRAIN) * BAND_ROWS * sizeof(float));
    band.sums = arena_take(&arena, band.sums_bytes);
    for (int r = 0; r < BAND_ROWS; r++)
        band.staging[r] = arena_take(&arena, row_pitch(BAND_OUTPUTS * channels) * sizeof(float));
    band.spare = arena_take(&arena, bordered_bytes(pass->source, BAND_OUTPUTS));
    band.bytes = arena.used;
    return band;
}

/* A band that is short of rows repeats its last. */
static void band_rows(float **rows, const struct band *band, const struct plane *plane, int column,
                      struct rect tile, int channels)
{
    for (int r = 0; r < BAND_ROWS; r++) {
        const int row = MIN(r, tile.height - 1);
        rows[r] = plane->values ? plane_at(plane, column, tile.y - plane->area.y + row, channels)
                                : band->staging[row];
    }
}

/* Transposes the tile's rows of inputs `begin` to `end`. */
static void fill_band(const struct cpu_pass *call, const struct stage_call *job,
                      const struct band *band, struct rect tile, int begin, int end)
{
    const struct plane *from = job->from;
    const int channels = call->source.shape.channels;
    for (int i = begin; i < end;) {
        const int column = plane_place(job->stage, i, from->area.x);
        const int count = MIN(end - i, from->values ? from->area.width - column : BAND_OUTPUTS);
        for (int r = 0; r < tile.height && !from->values; r++)
            load_row(call, band->staging[r], i, tile.y + r, count, BORDER_WRAP, band->spare);
        float *rows[BAND_ROWS];
        band_rows(rows, band, from, column, tile, channels);
        float_routines(call->simd)
            ->rows_to_band(band->inputs + (ptrdiff_t)(i - begin) * channels * BAND_ROWS, rows,
                           count * channels);
        i += count;
    }
}

static void make_band(const struct cpu_pass *call, struct rect tile, unsigned lane, void *context)
{
    const struct stage_call *job = context;
    const struct float_routines *routines = float_routines(call->simd);
    const size_t offset = lane * stage_lane_bytes(call->pass, job->stage);
    const struct band band = band_at(call->pass, job->stage, (uint8_t *)call->scratch + offset);
    const int channels = call->source.shape.channels, length = tile.width * channels;
    struct pace pace = {call->work, 0};
    struct chain_walk walk = walk_chains(job->stage, tile.x, tile.width);
    struct chain chains[BAND_OUTPUTS], chain;
    for (bool more = next_chain(&walk, &chain); more;) {
        const int begin = walk.floor;
        int count = 0, end = begin;
        do {
            end = MAX(end, chain.start + chain.taps);
            chain.start -= begin;
            chains[count++] = chain;
            more = next_chain(&walk, &chain);
        } while (more && count < BAND_OUTPUTS && chain.start + chain.taps <= begin + band.held);

        fill_band(call, job, &band, tile, begin, end);
        routines->sum_chains(band.sums, band.inputs, channels, chains, count);
        if (!pace_continue(&pace, (size_t)count * (size_t)(chains[0].taps * channels * BAND_ROWS)))
            return;
    }

    /* What lands in a plane's padding is summed by later stages, so it must be harmless. */
    const size_t padding = round_up((size_t)length, ROW_GRAIN) - (size_t)length;
    memset(band.sums + (ptrdiff_t)length * BAND_ROWS, 0, padding * BAND_ROWS * sizeof(float));
    float *rows[BAND_ROWS];
    band_rows(rows, &band, job->to, tile.x - job->to->area.x, tile, channels);
    routines->band_to_rows(rows, band.sums, (int)round_up((size_t)length, ROW_GRAIN));
    for (int r = 0; r < tile.height && !job->to->values; r++)
        store_row(call, rows[r], tile.x, tile.y + r, tile.width, band.spare);
}

size_t stage_lane_bytes(const struct pass *pass, const struct resample_stage *stage)
{
    return stage->axis == AXIS_X ? band_at(pass, stage, NULL).bytes
                                 : strip_at(pass, stage, NULL).bytes;
}

bool stage_run(const struct cpu_pass *call, const struct resample_stage *stage,
               const struct plane *from, const struct plane *to)
{
    struct stage_call job = {stage, from, to};
    if (stage->axis == AXIS_X)
        return cpu_for_each_tile(call, to->area, BAND_OUTPUTS, BAND_ROWS, make_band, &job);
    const int width = stage_strip_width(call->pass, stage);
    int height = strip_height(call, to->area, width, 16);
    if (stage->taps > SUM_RUN)
        height = MIN(height, HELD_OUTPUTS);
    return cpu_for_each_tile(call, to->area, width, height, make_strip, &job);
}
