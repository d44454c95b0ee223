/* Zoom and spin: see filter/plan/sweep.h. Tiles near the centre take the short streaks. Then each
 * patch is one task, which sums its tracks and paints its own pixels.
 *
 * Loops come in pairs: one finds positions with a vector across pixels, and the next reads them
 * with a vector across channels. */
#include "filter/plan/sweep.h"

#include <limits.h>

#include "cpu/primitives/float_tile.h"

enum {
    PIECE = 64,        /* The most pixels of a row that are painted at once. */
    CHUNK_PIXELS = 32, /* How far along its tracks a patch is sampled from one float tile. */
    GRAIN = 8,         /* Loops that find positions run on to a multiple of this. */
};
_Static_assert(CHUNK_PIXELS + SWEEP_BAND_PIXELS + 8 <= FLOAT_TILE_SIDE, "a chunk must fit");
_Static_assert(PIECE + 2 * (SWEEP_SHORT + 1) <= FLOAT_TILE_SIDE, "short streaks must fit");

/* A thread's scratch memory. */
struct workspace {
    struct float_tile source;
    float xs[CHUNK_PIXELS][SWEEP_MAX_TRACKS], ys[CHUNK_PIXELS][SWEEP_MAX_TRACKS];
    pixel_words sums[];
};

static size_t thread_bytes(const struct pass *pass)
{
    return round_up(sizeof(struct workspace) + pass->sweep.most_sums * sizeof(pixel_words), 64);
}

/* Where bilinear() reads, for a row of places. */
struct row_taps {
    int first[PIECE];
    float right[PIECE], down[PIECE];
};

SPECIALISED void set_tap(struct row_taps *taps, int i, const struct float_tile *source,
                         struct point place)
{
    const int x = round_down(place.x), y = round_down(place.y);
    taps->first[i] = float_tile_index(source, x, y);
    taps->right[i] = place.x - (float)x;
    taps->down[i] = place.y - (float)y;
}

SPECIALISED pixel_floats read_tap(const struct row_taps *taps, int i, const float *values,
                                  ptrdiff_t channels, ptrdiff_t pitch)
{
    const float *upper = values + taps->first[i], *lower = upper + pitch;
    const pixel_floats corners[] = {read_pixel_floats(upper), read_pixel_floats(upper + channels),
                                    read_pixel_floats(lower), read_pixel_floats(lower + channels)};
    return bilinear(corners, taps->right[i], taps->down[i]);
}

/* Pixels with longer streaks come out black, for their patches to paint. */
SPECIALISED void short_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    enum { MARGIN = SWEEP_SHORT + 1 };
    const struct sweep sweep = call->pass->sweep;
    struct float_tile *source = thread_scratch(call, thread, thread_bytes(call->pass));
    float_tile_load(source, call,
                    (struct rect){tile.x - MARGIN, tile.y - MARGIN, tile.width + 2 * MARGIN,
                                  tile.height + 2 * MARGIN});
    const ptrdiff_t channels = source->channels, pitch = source->pitch;
    _Alignas(64) float means[4 * PIECE + ROW_GRAIN] = {0};
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        struct row_taps taps[SWEEP_TAPS];
        float radii[PIECE];
        for (int i = 0; i < PIECE; i++)
            radii[i] = sweep_polar(&sweep, tile.x + i, y).radius;
        for (int tap = 0; tap < SWEEP_TAPS; tap++)
            for (int i = 0; i < PIECE; i++)
                set_tap(&taps[tap], i, source, sweep_tap_place(&sweep, tap, tile.x + i, y));
        for (int i = 0; i < tile.width; i++) {
            pixel_floats sum = {0};
            for (int tap = 0; tap < SWEEP_TAPS && radii[i] < sweep.short_radius; tap++)
                sum += read_tap(&taps[tap], i, source->values, channels, pitch);
            write_pixel_floats(means + i * channels, sum * (1.0F / SWEEP_TAPS));
        }
        float_routines(call->simd)
            ->store(pixel_address(&call->target, tile.x, y), means, NULL, tile.width, call->pass);
    }
}

VECTORISED_TASK(short_task, short_tile)

/* Places `count` samples of every track, and returns the source pixels that they read. */
SPECIALISED struct rect place_samples(struct workspace *restrict space, const struct sweep *sweep,
                                      const struct sweep_patch *patch, int quadrant, int first,
                                      int count)
{
    const int last_track = patch->across.count - 1;
    const int padded = (int)round_up((size_t)last_track + 1, GRAIN);
    float cosines[SWEEP_MAX_TRACKS], sines[SWEEP_MAX_TRACKS];
    for (int k = 0; k < (sweep->spins ? CHUNK_PIXELS : padded); k++) {
        const struct point direction =
            direction_of(sweep->spins ? sample_position(patch, first + k)
                                      : track_position(patch, MIN(k, last_track)));
        cosines[k] = direction.x;
        sines[k] = direction.y;
    }
    int left = INT_MAX, top = INT_MAX, right = INT_MIN, bottom = INT_MIN;
    for (int i = 0; i < count; i++) {
        for (int t = 0; t < padded; t++) {
            const float radius = sweep->spins ? track_position(patch, MIN(t, last_track))
                                              : sample_position(patch, first + i);
            const int k = sweep->spins ? i : t;
            const struct point place =
                sweep_place(sweep, quadrant, radius, (struct point){cosines[k], sines[k]});
            space->xs[i][t] = place.x;
            space->ys[i][t] = place.y;
            const int x = round_down(place.x), y = round_down(place.y);
            left = MIN(left, x), right = MAX(right, x);
            top = MIN(top, y), bottom = MAX(bottom, y);
        }
    }
    return (struct rect){left, top, right - left + 2, bottom - top + 2};
}

SPECIALISED void sum_tracks(struct workspace *space, const struct cpu_pass *call,
                            const struct sweep *sweep, const struct sweep_patch *patch,
                            int quadrant)
{
    const int tracks = patch->across.count, padded = (int)round_up((size_t)tracks, GRAIN);
    const double outer = patch->across.first + (double)tracks * patch->across.step;
    const double step_pixels = sweep->spins ? 2 * M_PI * outer * patch->along.step : 1;
    const int chunk = CLAMP((int)(CHUNK_PIXELS / step_pixels), 1, CHUNK_PIXELS);
    struct float_tile *source = &space->source;
    struct row_taps taps = {0};
    pixel_words *sums = memset(space->sums, 0, tracks * sizeof *sums);
    for (int first = 0; first < patch->along.count; first += chunk) {
        const int count = MIN(chunk, patch->along.count - first);
        float_tile_load(source, call, place_samples(space, sweep, patch, quadrant, first, count));
        const ptrdiff_t channels = source->channels, pitch = source->pitch;
        for (int i = 0; i < count; i++, sums += tracks) {
            for (int t = 0; t < padded; t++)
                set_tap(&taps, t, source, (struct point){space->xs[i][t], space->ys[i][t]});
            for (int t = 0; t < tracks; t++)
                sums[tracks + t] =
                    sums[t] +
                    sweep_term(read_tap(&taps, t, source->values, channels, pitch), patch->scales);
        }
    }
}

/* A struct sweep_reading for each pixel of a piece, member by member. */
struct row_readings {
    int is_own[PIECE], track[PIECE], start[PIECE], end[PIECE], laps[PIECE];
    float track_share[PIECE], start_share[PIECE], end_share[PIECE], per_length[PIECE];
};

SPECIALISED void read_piece(struct row_readings *restrict row, const struct sweep *sweep,
                            const struct sweep_patch *patch, int band, struct rect piece)
{
    for (int i = 0; i < (int)round_up((size_t)piece.width, GRAIN); i++) {
        const struct polar polar = sweep_polar(sweep, piece.x + i, piece.y);
        const struct sweep_reading reading = sweep_read(sweep, patch, polar);
        row->is_own[i] = (polar.band == band) & (polar.radius >= sweep->short_radius);
        row->track[i] = reading.track;
        row->start[i] = reading.start;
        row->end[i] = reading.end;
        row->laps[i] = reading.laps;
        row->track_share[i] = reading.track_share;
        row->start_share[i] = reading.start_share;
        row->end_share[i] = reading.end_share;
        row->per_length[i] = reading.per_length;
    }
}

/* Paints those pixels of `piece` that lie in the band. */
SPECIALISED void paint_piece(const struct cpu_pass *call, const struct sweep *sweep,
                             const struct sweep_patch *patch, int band, const pixel_words *sums,
                             struct rect piece, struct row_readings *row, float *means)
{
    const ptrdiff_t channels = call->target.shape.channels;
    read_piece(row, sweep, patch, band, piece);
    for (int i = 0; i < piece.width; i++) {
        const int first = i;
        for (; i < piece.width && row->is_own[i]; i++) {
            const struct sweep_reading reading = {
                row->track[i],       row->start[i],       row->end[i],       row->laps[i],
                row->track_share[i], row->start_share[i], row->end_share[i], row->per_length[i]};
            write_pixel_floats(means + (i - first) * channels, sweep_mean(sums, patch, reading));
        }
        if (i > first)
            float_routines(call->simd)
                ->store(pixel_address(&call->target, piece.x + first, piece.y), means, NULL,
                        i - first, call->pass);
    }
}

/* A ring's or a wedge's side: the points where dx^2 = constant + factor * dy^2. */
struct side {
    double constant, factor;
};

/* Where a band starts, moved away from the y axis by `slack` pixels or a like angle. */
static struct side side_at(const struct sweep *sweep, int band, double slack)
{
    const double place = band / (double)sweep->per_band;
    if (sweep->spins)
        return (struct side){pow(fmax(place + slack, 0), 2), -1};
    const double turns = fmin(place - slack * 1e-5, 0.25);
    return turns <= 0 ? (struct side){1e12, 0} : (struct side){0, pow(tan(2 * M_PI * turns), -2)};
}

SPECIALISED double side_distance(struct side side, double dy)
{
    const double squared = side.constant + side.factor * dy * dy;
    return sqrt(CLAMP(squared, 0, 1e12));
}

/* The pixels of one quadrant, as sweep_polar() sorts them. */
static struct rect quadrant_rect(const struct sweep *sweep, struct shape shape, int quadrant)
{
    const int x = (int)ceilf(sweep->centre_x), y = (int)ceilf(sweep->centre_y);
    return (struct rect){quadrant & 1 ? 0 : x, quadrant & 2 ? 0 : y,
                         quadrant & 1 ? x : shape.width - x, quadrant & 2 ? y : shape.height - y};
}

SPECIALISED void paint_quadrant(const struct cpu_pass *call, const struct sweep *sweep,
                                const struct sweep_patch *patch, int band, int quadrant,
                                const pixel_words *sums, struct rect part)
{
    part = rect_overlap(part, quadrant_rect(sweep, call->target.shape, quadrant));
    const struct side inner = side_at(sweep, band + !sweep->spins, -0.1);
    const struct side outer = side_at(sweep, band + sweep->spins, 0.1);
    _Alignas(64) float means[4 * PIECE + ROW_GRAIN] = {0};
    struct row_readings row = {0};
    for (int y = part.y; y < part.y + part.height; y++) {
        const double dy = y - (double)sweep->centre_y;
        const double near = side_distance(inner, dy), far = side_distance(outer, dy);
        const double from = sweep->centre_x + (quadrant & 1 ? -far : near);
        const double to = sweep->centre_x + (quadrant & 1 ? -near : far);
        const int end = MIN((int)(to + 1.01), part.x + part.width);
        for (int x = MAX((int)(from + 0.99), part.x); x < end; x += PIECE)
            paint_piece(call, sweep, patch, band, sums, (struct rect){x, y, MIN(PIECE, end - x), 1},
                        &row, means);
    }
}

/* `spins` is a constant, and the copies show the compiler that no store changes them. */
SPECIALISED void run_patch(const struct cpu_pass *call, int index, struct rect part,
                           struct workspace *space, bool spins)
{
    struct sweep sweep = call->pass->sweep;
    sweep.spins = spins;
    const struct sweep_patch patch = sweep.patches[index];
    const int band = index / QUADRANTS, own = index % QUADRANTS;
    sum_tracks(space, call, &sweep, &patch, own);
    for (int quadrant = own; quadrant < (patch.circles ? QUADRANTS : own + 1); quadrant++)
        paint_quadrant(call, &sweep, &patch, band, quadrant, space->sums, part);
}

struct patch_tasks {
    const struct cpu_pass *call;
    struct rect window;
};

SPECIALISED void patch_task(const struct patch_tasks *tasks, size_t index, unsigned thread)
{
    const struct cpu_pass *call = tasks->call;
    const struct sweep *sweep = &call->pass->sweep;
    const struct rect part = rect_overlap(tasks->window, sweep->patches[index].bounds);
    struct workspace *space = thread_scratch(call, thread, thread_bytes(call->pass));
    if (rect_is_empty(part))
        return;
    if (sweep->spins)
        run_patch(call, (int)index, part, space, true);
    else
        run_patch(call, (int)index, part, space, false);
}

__attribute__((flatten)) static void patch_plain(void *tasks, size_t index, unsigned thread)
{
    patch_task(tasks, index, thread);
}

__attribute__((flatten AVX2_TARGET)) static void patch_avx2(void *tasks, size_t index,
                                                            unsigned thread)
{
    patch_task(tasks, index, thread);
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * thread_bytes(pass);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    const struct sweep *sweep = &call->pass->sweep;
    const struct rect middle = rect_overlap(window, sweep_short_bounds(sweep));
    struct patch_tasks tasks = {call, window};
    return (rect_is_empty(middle) ||
            cpu_for_each_tile(call, middle, PIECE, PIECE, short_task(call->simd), NULL)) &&
           work_parallel(call->work, (size_t)sweep->band_count * QUADRANTS, call->threads,
                         call->simd >= SIMD_AVX2 ? patch_avx2 : patch_plain, &tasks);
}

const struct cpu_primitive cpu_sweep = {.scratch_bytes = scratch_bytes, .run = run};
