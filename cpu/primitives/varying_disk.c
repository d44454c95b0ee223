/* A disk with a radius for each pixel. Each vertical strip of the target is made top to bottom,
 * from a ring buffer of the source rows' prefix sums. Neighbours mostly need the same shapes, so
 * each shape is summed for a whole block of pixels at once. */
#include "cpu/primitives/border.h"
#include "cpu/primitives/strips.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/varying.h"

enum { STRIP_WIDTH = 256, BLOCK = 8, MOST_ROWS = 2 * DISK_MAX_RADIUS + 1 };

struct scratch {
    uint32_t *ring;
    size_t pitch;
    float *values; /* A source row's, and then a target row's. */
    uint8_t *spare, *spare_strengths;
    size_t bytes;
};

static struct scratch scratch_at(const struct pass *pass, void *block)
{
    const int width = MIN(STRIP_WIDTH, pass->target.width) + BLOCK + pass->footprint.width;
    struct carver carver = {block, 0};
    struct scratch scratch = {.pitch = row_pitch(width * pass->source.channels)};
    scratch.ring =
        carve(&carver, (size_t)pass->footprint.height * scratch.pitch * sizeof(uint32_t));
    scratch.values = carve(&carver, scratch.pitch * sizeof(float));
    scratch.spare = carve(&carver, bordered_bytes(pass->source, width));
    scratch.spare_strengths = carve(&carver, bordered_bytes(pass->mask_shape, width));
    scratch.bytes = carver.used;
    return scratch;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * scratch_at(pass, NULL).bytes;
}

/* `strengths` is NULL if they are all full. */
SPECIALISED void sum_prefixes(uint32_t *restrict prefixes, const float *values,
                              const uint8_t *pixels, const uint16_t *strengths, int count,
                              struct varying_disk disk, int channels, int depth)
{
    float gains[STRIP_WIDTH + MOST_ROWS];
    for (ptrdiff_t x = 0; x < count; x++)
        gains[x] = 1;
    for (ptrdiff_t x = 0; disk.highlights > 0 && x < count; x++) {
        int samples[4];
        for (int c = 0; c < channels; c++)
            samples[c] = read_sample(pixels, x * channels + c, depth);
        gains[x] =
            highlight_gain(&disk, samples, channels, strengths ? strengths[x] : FULL_STRENGTH,
                           (float)((1 << depth) - 1));
    }
    uint32_t sums[4] = {0};
    for (ptrdiff_t x = 0; x < count; x++)
        for (int c = 0; c < channels; c++)
            prefixes[(x + 1) * channels + c] = sums[c] +=
                disk_whole(&disk, values[x * channels + c], gains[x], c, channels);
}

/* Loads the strip's source row `index` into its place in the ring. */
SPECIALISED void load_line(const struct cpu_pass *call, const struct scratch *scratch,
                           struct rect strip, int index)
{
    const struct footprint *footprint = &call->pass->footprint;
    const int x = strip.x + footprint->left, y = strip.y + footprint->top + index;
    const int count = strip.width + footprint->width - 1;
    const uint8_t *pixels = source_row(call, x, y, count, footprint->border, scratch->spare);
    const void *strengths = NULL;
    if (call->mask.pixels)
        strengths =
            bordered_pixels(&call->mask, x, y, count, footprint->border, scratch->spare_strengths);
    float_routines(call->simd)->load(scratch->values, pixels, count, call->pass);
    uint32_t *prefixes = scratch->ring + (size_t)(index % footprint->height) * scratch->pitch;
    WITH_LAYOUT(call->source.shape, sum_prefixes, prefixes, scratch->values, pixels, strengths,
                count, call->pass->varying_disk);
}

/* One shape's sums for the block that starts at value `at` of `rows`, which is indexed by dy. */
SPECIALISED void sum_shape(float *restrict sums, const uint32_t *const *rows, ptrdiff_t at,
                           const struct chord *chords, int whole, ptrdiff_t channels)
{
    typedef uint32_t wholes __attribute__((vector_size(BLOCK * sizeof(uint32_t))));
    typedef int32_t signed_wholes __attribute__((vector_size(sizeof(wholes))));
    typedef float floats __attribute__((vector_size(sizeof(wholes))));
    floats totals[4] = {0};
    for (int dy = -whole; dy <= whole; dy++) {
        const uint32_t *left = rows[dy] + at + chords[dy].left * channels;
        const uint32_t *right = rows[dy] + at + chords[dy].right * channels;
        for (ptrdiff_t v = 0; v < channels; v++) {
            wholes before, through;
            memcpy(&before, left + v * BLOCK, sizeof before);
            memcpy(&through, right + v * BLOCK, sizeof through);
            totals[v] += __builtin_convertvector((signed_wholes)(through - before), floats);
        }
    }
    memcpy(sums, totals, (size_t)channels * sizeof *totals);
}

/* `shapes` has a bit for each whole radius that the block needs. */
SPECIALISED void filter_block(float *restrict means, const uint32_t *const *rows, int x,
                              const float *radii, uint64_t shapes, const struct varying_disk *disk,
                              ptrdiff_t channels)
{
    float sums[4 * BLOCK], totals[4 * BLOCK] = {0};
    for (; shapes; shapes &= shapes - 1) {
        const int whole = __builtin_ctzll(shapes);
        sum_shape(sums, rows, x * channels, disk_chords(disk, whole), whole, channels);
        for (int i = 0; i < BLOCK; i++) {
            const float share = disk_share(disk, radii[i], whole);
            for (int c = 0; c < channels; c++)
                totals[i * channels + c] += sums[i * channels + c] * share;
        }
    }
    for (int i = 0; i < BLOCK; i++)
        for (int c = 0; c < channels; c++)
            means[i * channels + c] = totals[i * channels + c] / disk_unit(disk, c, (int)channels);
}

/* Pixels of strength 0 get some mean too, which nothing reads. */
SPECIALISED void filter_row(float *means, const uint32_t *const *rows, const uint16_t *strengths,
                            int width, const struct varying_disk *disk, int channels, int depth)
{
    (void)depth;
    for (int x = 0; x < width; x += BLOCK) {
        float radii[BLOCK] = {0};
        uint64_t shapes = 0;
        for (int i = 0; i < MIN(BLOCK, width - x); i++) {
            const int strength = strengths ? strengths[x + i] : FULL_STRENGTH;
            radii[i] = disk_radius(disk, strength);
            const int whole = (int)radii[i];
            shapes |= (uint64_t)(strength == 0 ? 0 : radii[i] > (float)whole ? 3 : 1) << whole;
        }
        filter_block(means + (ptrdiff_t)x * channels, rows, x, radii, shapes, disk, channels);
    }
}

SPECIALISED void filter_strip(const struct cpu_pass *call, struct rect strip, unsigned thread)
{
    const struct pass *pass = call->pass;
    const size_t thread_bytes = scratch_bytes(pass, 1);
    /* Each row's first prefix sum stays 0, and whole blocks read past what was loaded. */
    void *block = memset(thread_scratch(call, thread, thread_bytes), 0, thread_bytes);
    const struct scratch scratch = scratch_at(pass, block);
    const int radius = pass->varying_disk.radius, side = pass->footprint.height;
    const uint32_t *rows[MOST_ROWS];
    struct pace pace = {call->work, 0};
    for (int j = 0, loaded = 0; j < strip.height; j++) {
        if (!pace_continue(&pace, (size_t)strip.width * 16 * (size_t)side))
            return;
        while (loaded < j + side)
            load_line(call, &scratch, strip, loaded++);
        for (int i = 0, slot = j % side; i < side; i++, slot = slot + 1 < side ? slot + 1 : 0)
            rows[i] = scratch.ring + (size_t)slot * scratch.pitch +
                      (ptrdiff_t)radius * pass->source.channels;
        const void *strengths =
            call->mask.pixels ? pixel_address(&call->mask, strip.x, strip.y + j) : NULL;
        WITH_LAYOUT(pass->source, filter_row, scratch.values, rows + radius, strengths, strip.width,
                    &pass->varying_disk);
        store_row(call, scratch.values, strip.x, strip.y + j, strip.width, scratch.spare);
    }
}

VECTORISED_TASK(strip_task, filter_strip)

static bool run(const struct cpu_pass *call, struct rect window)
{
    const int least = MAX(call->pass->footprint.height, 32);
    return cpu_for_each_tile(call, window, STRIP_WIDTH,
                             strip_height(call, window, STRIP_WIDTH, least), strip_task(call->simd),
                             NULL);
}

const struct cpu_primitive cpu_varying_disk = {scratch_bytes, run};
