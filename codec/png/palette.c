#include "codec/png/palette.h"

#include <stdlib.h>
#include <string.h>

#include "codec/png/chunks.h"
#include "codec/png/container.h"

enum { PIECE_PIXELS = 1024 }; /* A row is read in pieces, each a whole number of packed bytes. */

static bool add_row(const struct image *picture, int y, struct colour_set *set)
{
    uint32_t colours[PIECE_PIXELS];
    for (int x = 0; x < picture->shape.width; x += PIECE_PIXELS) {
        const int count = MIN(picture->shape.width - x, PIECE_PIXELS);
        colours_of_row(picture, x, y, count, colours);
        for (int i = 0; i < count; i++)
            if ((i == 0 || colours[i] != colours[i - 1]) &&
                colour_set_add(set, colours[i]) == NO_COLOUR)
                return false;
    }
    return true;
}

static uint64_t rank_of(uint32_t colour)
{
    const int light =
        3 * colour_level(colour, 0) + 6 * colour_level(colour, 1) + colour_level(colour, 2);
    return (uint64_t)(colour_level(colour, 3) << 16 | light) << 32 | colour;
}

static int by_rank(const void *a, const void *b)
{
    const uint64_t first = rank_of(*(const uint32_t *)a), second = rank_of(*(const uint32_t *)b);
    return (first > second) - (first < second);
}

bool png_find_palette(const struct image *picture, struct colour_set *palette, struct work *work)
{
    struct colour_set found = {0};
    for (int y = 0; y < picture->shape.height; y++)
        if (!work_continue(work) || !add_row(picture, y, &found))
            return false;
    qsort(found.colours, (size_t)found.count, sizeof *found.colours, by_rank);
    *palette = (struct colour_set){0};
    for (int i = 0; i < found.count; i++)
        colour_set_add(palette, found.colours[i]);
    return true;
}

int png_palette_bits(const struct colour_set *palette)
{
    int bits = 1;
    while (1 << bits < palette->count)
        bits *= 2;
    return bits;
}

static void pack_row(const struct image *picture, int y, const struct colour_set *palette, int bits,
                     uint8_t *out)
{
    uint32_t colours[PIECE_PIXELS];
    for (int x = 0; x < picture->shape.width; x += PIECE_PIXELS) {
        const int count = MIN(picture->shape.width - x, PIECE_PIXELS);
        colours_of_row(picture, x, y, count, colours);
        for (int i = 0, index = 0; i < count; i++) {
            if (i == 0 || colours[i] != colours[i - 1])
                index = colour_set_find(palette, colours[i]);
            const int at = (x + i) * bits;
            out[at / 8] |= (uint8_t)(index << (8 - bits - at % 8));
        }
    }
}

bool png_pack_indices(const struct image *picture, const struct colour_set *palette, int bits,
                      const struct image *indices, struct work *work)
{
    for (int y = 0; y < picture->shape.height; y++) {
        if (!work_continue(work))
            return false;
        pack_row(picture, y, palette, bits, memset(image_row(indices, y), 0, indices->stride));
    }
    return true;
}

size_t png_write_palette(uint8_t *head, size_t size, const struct colour_set *palette, int bits)
{
    enum { DEPTH_AT = 8, COLOUR_TYPE_AT = 9, INDEXED = 3 };
    uint8_t *ihdr = head + PNG_SIGNATURE_BYTES;
    ihdr[PNG_CHUNK_PREFIX_BYTES + DEPTH_AT] = (uint8_t)bits;
    ihdr[PNG_CHUNK_PREFIX_BYTES + COLOUR_TYPE_AT] = INDEXED;
    png_seal_chunk(ihdr, "IHDR", load_be32(ihdr));

    const size_t count = (size_t)palette->count;
    for (size_t i = 0; i < count; i++)
        store_le24(head + size + PNG_CHUNK_PREFIX_BYTES + 3 * i, palette->colours[i] & 0xffffff);
    size += png_seal_chunk(head + size, "PLTE", 3 * count);

    size_t alphas = 0;
    for (; alphas < count && colour_level(palette->colours[alphas], 3) < UINT8_MAX; alphas++)
        head[size + PNG_CHUNK_PREFIX_BYTES + alphas] =
            (uint8_t)colour_level(palette->colours[alphas], 3);
    return size + (alphas ? png_seal_chunk(head + size, "tRNS", alphas) : 0);
}
