/* `small`: a filter chosen for each row, and zlib at level 6. libdeflate is quicker, but it can be
 * neither stopped nor shared among threads, since its outputs cannot be joined. */
#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include "codec/png_encode_rows.h"

enum {
    LEVEL = 6,
    MEMORY_LEVEL = 8, /* The default, for which compressBound() holds. */
    WINDOW_BYTES = 1 << MAX_WBITS,
    FLUSH_BYTES = 6,
    BYTES_BETWEEN_CHECKS = 16 << 10, /* A few milliseconds at zlib's slowest. */
};

/* Takes the filter with the least sum of magnitudes. Average is left out: where it wins by that
 * measure, it tends to spoil the repeats that zlib finds. */
static void filter_row_adaptively(uint8_t *out, const struct png_strip *strip, int y)
{
    static const enum png_filter candidates[] = {PNG_NONE, PNG_UP, PNG_SUB, PNG_PAETH};
    const size_t size = png_filtered_row_bytes(strip->image->shape);
    enum png_filter best = PNG_NONE;
    uint32_t least = UINT32_MAX;
    for (size_t c = 0; c < COUNT_OF(candidates) && least > 0; c++) {
        png_filter_row(out, strip, y, candidates[c]);
        uint32_t sum = 0;
        for (size_t i = 1; i < size; i++)
            sum += png_magnitude(out[i]);
        if (sum < least) {
            best = candidates[c];
            least = sum;
        }
    }
    if (out[0] != best)
        png_filter_row(out, strip, y, best);
}

/* The strip, after enough of the rows before it to fill zlib's window: less than a window and
 * a row, and no row is larger than a strip. */
static size_t scratch_bytes(size_t bytes)
{
    return 2 * bytes + WINDOW_BYTES;
}

static size_t bound(size_t bytes)
{
    return compressBound(bytes) + FLUSH_BYTES;
}

static bool deflate_while_wanted(z_stream *stream, struct bytes input, struct work *work)
{
    stream->next_in = input.data;
    for (size_t left = input.size; left > 0;) {
        stream->avail_in = (uInt)MIN(left, BYTES_BETWEEN_CHECKS);
        left -= stream->avail_in;
        if (!work_continue(work) || deflate(stream, left ? Z_NO_FLUSH : Z_SYNC_FLUSH) != Z_OK)
            return false;
    }
    return stream->avail_out > 0;
}

static size_t compress_strip(const struct png_strip *strip, uint8_t *out, uint32_t *adler)
{
    /* Filtering the rows before the strip again lets its matches reach back as in one stream. */
    const size_t row_bytes = png_filtered_row_bytes(strip->image->shape);
    const int history_rows = MIN(strip->top, (int)div_up(WINDOW_BYTES, row_bytes));
    for (int i = 0; i < history_rows + strip->rows; i++)
        filter_row_adaptively(strip->scratch + (size_t)i * row_bytes, strip,
                              strip->top - history_rows + i);
    const size_t history = (size_t)history_rows * row_bytes;
    const struct bytes input = {strip->scratch + history, (size_t)strip->rows * row_bytes};
    *adler = libdeflate_adler32(1, input.data, input.size);

    z_stream stream = {.next_out = out, .avail_out = (uInt)bound(input.size)};
    if (deflateInit2(&stream, LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_FILTERED) != Z_OK)
        return 0;
    const bool done = deflateSetDictionary(&stream, strip->scratch, (uInt)history) == Z_OK &&
                      deflate_while_wanted(&stream, input, strip->work);
    deflateEnd(&stream);
    return done ? (size_t)(stream.next_out - out) : 0;
}

const struct png_compressor png_small = {
    .strip_bytes = MIB,
    .scratch_bytes = scratch_bytes,
    .bound = bound,
    .library_bytes = 384 * KIB,
    .compress = compress_strip,
};
