/* Filters that treat every channel alike need not know where a pixel starts: to them a row is a
 * string of 32-bit words, and the pixel to the right lies so many bytes further on. */
#pragma once

#include "gpu/primitives/pixels.cuh"

constexpr int WORD_BYTES = sizeof(uint32_t), CHUNK_BYTES = sizeof(uint4);

/* The window with `x` and `width` in bytes, widened to whole 16-byte chunks. A row's padding leaves
 * room for that. */
inline rect in_chunks(rect window, struct shape shape)
{
    const int pixel_bytes = shape_pixel_bytes(shape);
    const int left = window.x * pixel_bytes / CHUNK_BYTES * CHUNK_BYTES;
    const int right = (int)round_up((size_t)(window.x + window.width) * pixel_bytes, CHUNK_BYTES);
    return {left, window.y, right - left, window.height};
}

DEVICE_INLINE uint8_t bordered_byte(const image &source, border border, int pixel_bytes, int offset,
                                    int y)
{
    const int x = (offset < 0 ? offset - pixel_bytes + 1 : offset) / pixel_bytes;
    const int column = bordered(x, source.shape.width, border);
    const int row = bordered(y, source.shape.height, border);
    return column < 0 || row < 0 ? 0 : image_row(&source, row)[offset + (column - x) * pixel_bytes];
}

/* Copies `area` to `tile` in shared memory, applying the border rule. `area` is in whole chunks,
 * and may lie at any distance from the image. Bytes more than `reach` past a row's end are not
 * written. Every thread of the block must call, and synchronise afterwards. */
DEVICE_INLINE void load_word_tile(uint4 *tile, const image &source, border border, int pixel_bytes,
                                  rect area, int reach)
{
    const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;
    const int chunks = area.width / CHUNK_BYTES, row_bytes = source.shape.width * pixel_bytes;
    const int whole_end = row_bytes / CHUNK_BYTES * CHUNK_BYTES;
    /* Multiplying by this and shifting gives i / chunks exactly, while i x chunks is under 2^20. A
     * tile has at most 2^12 chunks, and under 2^8 to a row. */
    const unsigned reciprocal = (1U << 20) / chunks + 1;
    for (int i = thread; i < chunks * area.height; i += threads) {
        const int j = i * reciprocal >> 20, offset = area.x + (i - j * chunks) * CHUNK_BYTES;
        if (offset < 0 || offset >= whole_end)
            continue;
        const int row = bordered(area.y + j, source.shape.height, border);
        tile[i] = row < 0 ? uint4{} : __ldg((const uint4 *)(image_row(&source, row) + offset));
    }

    /* The chunks that are not wholly inside a row, at either end, are filled a byte to a thread. */
    const int before = CLAMP(-area.x, 0, area.width), resume = MAX(whole_end - area.x, before);
    const int ends = before + MAX(MIN(area.width, row_bytes + reach - area.x) - resume, 0);
    for (int i = thread; i < ends * area.height; i += threads) {
        const int j = i / ends, k = i % ends, at = k < before ? k : k - before + resume;
        ((uint8_t *)tile)[j * area.width + at] =
            bordered_byte(source, border, pixel_bytes, area.x + at, area.y + j);
    }
}

/* The four bytes at any offset, negative too, from `words`. Reads the word after as well. */
DEVICE_INLINE uint32_t word_at(const uint32_t *words, int offset)
{
    return __funnelshift_r(words[offset >> 2], words[(offset >> 2) + 1], 8 * (offset & 3));
}

/* Devices compare 16-bit halves in one instruction, but not bytes. The high byte of a half decides
 * a comparison whatever its low byte is, so bytes take two rounds: one on the words as they are,
 * for bytes 1 and 3, and one on words that start a byte earlier, for 0 and 2. This joins them. */
DEVICE_INLINE uint32_t join_high_bytes(uint32_t earlier, uint32_t as_they_are)
{
    return __byte_perm(earlier, as_they_are, 0x7351);
}
