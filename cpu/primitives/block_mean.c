/* Pixelation: sums down the columns of a row of blocks, then across each block. */
#include "cpu/primitives/vectorised.h"
#include "filter/plan/blocks.h"

/* The least size of a tile, which is rounded up to whole blocks. */
enum { TILE_WIDTH = 512, TILE_HEIGHT = 64 };

static int whole_blocks(const struct pass *pass, int pixels)
{
    return (int)round_up((size_t)pixels, (size_t)pass->block_mean.block);
}

static size_t thread_bytes(const struct pass *pass)
{
    const size_t samples = (size_t)whole_blocks(pass, TILE_WIDTH) * pass->source.channels;
    return round_up(samples * sizeof(uint64_t), 64);
}

SPECIALISED void add_row(uint64_t *restrict columns, const uint8_t *restrict in, int width,
                         struct levels levels, int channels, int depth)
{
    if (levels_are_plain(&levels)) {
        for (int i = 0; i < width * channels; i++)
            columns[i] += (unsigned)read_sample(in, i, depth);
        return;
    }
    for (int i = 0; i < width * channels; i += channels) {
        const int alpha = read_sample(in, i + channels - 1, depth);
        for (int c = 0; c < channels; c++)
            columns[i + c] +=
                channels % 2 == 0 && c == channels - 1
                    ? (uint64_t)alpha
                    : load_whole(&levels, read_sample(in, i + c, depth), alpha, depth);
    }
}

/* Writes one row of a block from the sums of its columns. */
SPECIALISED void paint_block(uint8_t *restrict out, const uint64_t *restrict columns, int width,
                             int height, const struct levels *levels, int channels, int depth)
{
    uint64_t sums[4] = {0};
    for (int x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            sums[c] += columns[x * channels + c];
    int mean[4];
    block_mean_pixel(mean, sums, width * height, channels, levels, depth);
    for (int x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            write_sample(out, x * channels + c, mean[c], depth);
}

SPECIALISED void average_blocks(const struct cpu_pass *call, struct rect tile, uint64_t *columns,
                                int channels, int depth)
{
    const struct levels levels = call->pass->levels;
    const int block = call->pass->block_mean.block;
    const size_t samples = (size_t)tile.width * channels, pixel_bytes = channels * depth / 8;
    for (int y = tile.y; y < tile.y + tile.height; y += block) {
        const int height = MIN(block, tile.y + tile.height - y);
        memset(columns, 0, samples * sizeof *columns);
        for (int j = 0; j < height; j++)
            add_row(columns, pixel_address(&call->source, tile.x, y + j), tile.width, levels,
                    channels, depth);
        uint8_t *first_row = pixel_address(&call->target, tile.x, y);
        for (int x = 0; x < tile.width; x += block)
            paint_block(first_row + x * pixel_bytes, columns + (size_t)x * channels,
                        MIN(block, tile.width - x), height, &levels, channels, depth);
        for (int j = 1; j < height; j++)
            memcpy(first_row + j * call->target.stride, first_row, tile.width * pixel_bytes);
    }
}

SPECIALISED void block_mean_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    uint64_t *columns = thread_scratch(call, thread, thread_bytes(call->pass));
    WITH_LAYOUT(call->source.shape, average_blocks, call, tile, columns);
}

VECTORISED_TASK(block_mean_task, block_mean_tile)

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * thread_bytes(pass);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    const struct pass *pass = call->pass;
    return cpu_for_each_tile(call, blocks_around(window, pass->block_mean.block, pass->target),
                             whole_blocks(pass, TILE_WIDTH), whole_blocks(pass, TILE_HEIGHT),
                             block_mean_task(call->simd), NULL);
}

const struct cpu_primitive cpu_block_mean = {.scratch_bytes = scratch_bytes, .run = run};
