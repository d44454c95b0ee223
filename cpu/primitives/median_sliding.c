/* Large 16-bit medians, after Huang. A histogram for each column would not fit in the cache, so
 * there is one, of the footprint. It moves over the tile in a zigzag, and at each step adds the
 * line of samples that enters and removes the line that leaves. */
#include <string.h>

#include "cpu/primitives/border.h"
#include "cpu/primitives/median.h"
#include "cpu/primitives/vectorised.h"

enum { TILE_SIDE = 96, PLANE_SIDE = TILE_SIDE + 62, BINS = 256, GROUP = 16 };

struct sliding {
    _Alignas(64) uint16_t fine[BINS * BINS];
    uint16_t plane[PLANE_SIDE][PLANE_SIDE]; /* One channel of all that the tile reads. */
    uint8_t spare[PLANE_SIDE * 8 + IMAGE_TAIL_BYTES];
    int coarse[BINS]; /* By the high byte. */
};

/* The coarse bin of the last median, where the search for the next begins. */
struct cursor {
    int bin, before;
};

SPECIALISED void load_plane(struct sliding *sliding, const struct cpu_pass *call, struct rect tile,
                            int channel)
{
    const struct footprint *footprint = &call->pass->footprint;
    const int width = tile.width + footprint->width - 1, channels = call->source.shape.channels;
    for (int j = 0; j < tile.height + footprint->height - 1; j++) {
        const uint8_t *pixels =
            bordered_pixels(&call->source, tile.x + footprint->left, tile.y + footprint->top + j,
                            width, footprint->border, sliding->spare);
        for (int i = 0; i < width; i++)
            sliding->plane[j][i] = (uint16_t)read_sample(pixels, i * channels + channel, 16);
    }
}

/* Adds a line of samples to the histogram if `change` is 1, or removes it if that is -1. */
SPECIALISED void count_line(struct sliding *sliding, struct cursor *cursor, int x, int y,
                            bool upright, int length, int change)
{
    const uint16_t *line = (const uint16_t *)sliding->plane + (ptrdiff_t)y * PLANE_SIDE + x;
    const ptrdiff_t step = upright ? PLANE_SIDE : 1;
    for (int i = 0; i < length; i++) {
        const unsigned sample = line[i * step];
        sliding->fine[sample] += change;
        sliding->coarse[sample / BINS] += change;
    }
    const uint16_t bin_start = (uint16_t)(cursor->bin * BINS);
    uint16_t before = 0;
    for (int i = 0; i < length; i++)
        before += line[i * step] < bin_start;
    cursor->before += change * before;
}

SPECIALISED int sample_of_rank(const struct sliding *sliding, struct cursor *cursor, int rank)
{
    while (cursor->before > rank)
        cursor->before -= sliding->coarse[--cursor->bin];
    while (cursor->before + sliding->coarse[cursor->bin] <= rank)
        cursor->before += sliding->coarse[cursor->bin++];
    rank -= cursor->before;

    const uint16_t *count = &sliding->fine[(ptrdiff_t)cursor->bin * BINS];
    for (;; count += GROUP) {
        uint64_t words[GROUP / 4];
        memcpy(words, count, sizeof words);
        /* The product's top 16 bits are the sum of all four fields. */
        const int group =
            (int)((words[0] + words[1] + words[2] + words[3]) * 0x0001000100010001U >> 48);
        if (group > rank)
            break;
        rank -= group;
    }
    int sample = (int)(count - sliding->fine);
    for (int i = 0; i < GROUP - 1; i++) {
        rank -= count[i];
        sample += rank >= 0;
    }
    return sample;
}

/* Goes down the even columns and up the odd ones, so that most lines added and removed are rows,
 * which are contiguous. */
SPECIALISED void filter_channel(struct sliding *sliding, const struct cpu_pass *call,
                                struct rect tile, int channel)
{
    const int side = call->pass->footprint.width;
    struct cursor cursor = {0};
    memset(sliding->fine, 0, sizeof sliding->fine);
    memset(sliding->coarse, 0, sizeof sliding->coarse);
    for (int x = 0; x < side - 1; x++)
        count_line(sliding, &cursor, x, 0, true, side, 1);
    for (int x = 0, y = 0; x < tile.width && work_continue(call->work); x++) {
        const bool down = x % 2 == 0;
        count_line(sliding, &cursor, x + side - 1, y, true, side, 1);
        for (;; y += down ? 1 : -1) {
            write_sample(pixel_address(&call->target, tile.x + x, tile.y + y), channel,
                         sample_of_rank(sliding, &cursor, side * side / 2), 16);
            if (y == (down ? tile.height - 1 : 0))
                break;
            count_line(sliding, &cursor, x, down ? y : y + side - 1, false, side, -1);
            count_line(sliding, &cursor, x, down ? y + side : y - 1, false, side, 1);
        }
        count_line(sliding, &cursor, x, y, true, side, -1);
    }
}

SPECIALISED void sliding_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    struct sliding *sliding = thread_scratch(call, thread, sizeof *sliding);
    for (int channel = 0; channel < call->source.shape.channels; channel++) {
        load_plane(sliding, call, tile, channel);
        filter_channel(sliding, call, tile, channel);
    }
}

VECTORISED_TASK(sliding_task, sliding_tile)

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    (void)pass;
    return threads * sizeof(struct sliding);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_SIDE, TILE_SIDE, sliding_task(call->simd), NULL);
}

const struct cpu_primitive cpu_median_by_sliding = {.scratch_bytes = scratch_bytes, .run = run};
