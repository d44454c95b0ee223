/* `small`: a filter chosen for each row, and zlib at level 6. libdeflate is quicker, but it can be
 * neither stopped nor shared among threads, since its outputs cannot be joined.
 *
 * On the smoothest pictures `fast` beats zlib by a tenth, in a fiftieth of the time, so each strip
 * tries both and keeps the smaller. The two filter rows differently, so a strip cannot know which
 * bytes the strip before it ended with, and zlib is not given those to match against. */
#define ZLIB_CONST
#include <libdeflate.h>
#include <string.h>
#include <zlib.h>

#include "codec/png/deflate_block.h"
#include "codec/png/encode_rows.h"

enum {
    LEVEL = 6,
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
        for (size_t i = 1; i < size; i += VECTOR_BYTES)
            sum += vector_sum(png_magnitudes(vector_load(out + i)) & first_lanes(size - i));
        if (sum < least) {
            best = candidates[c];
            least = sum;
        }
    }
    if (out[0] != best)
        png_filter_row(out, strip, y, best);
}

/* `fast` uses the scratch memory first. The filtered rows and zlib's output then reuse it. */
static size_t scratch_bytes(size_t bytes)
{
    return MAX(png_fast.scratch_bytes(bytes), bytes + deflate_block_bound(bytes));
}

/* Gives up early if the output fills. False if the work was stopped. */
static bool deflate_all(z_stream *stream, struct bytes input, struct work *work)
{
    stream->next_in = input.data;
    for (size_t left = input.size; left > 0 && stream->avail_out > 0;) {
        stream->avail_in = (uInt)MIN(left, BYTES_BETWEEN_CHECKS);
        left -= stream->avail_in;
        if (!work_continue(work) || deflate(stream, left ? Z_NO_FLUSH : Z_SYNC_FLUSH) != Z_OK)
            return false;
    }
    return true;
}

static size_t compress_strip(const struct png_strip *strip, uint8_t *out, uint32_t *adler)
{
    const size_t to_beat = png_fast.compress(strip, out, adler);

    const size_t row_bytes = png_filtered_row_bytes(strip->image->shape);
    /* Indices seldom gain from a filter. Where they do, `fast` has tried one. */
    for (int i = 0; i < strip->rows; i++) {
        uint8_t *row = strip->scratch + (size_t)i * row_bytes;
        if (strip->indexed)
            png_filter_row(row, strip, strip->top + i, PNG_NONE);
        else
            filter_row_adaptively(row, strip, strip->top + i);
    }
    const struct bytes rows = {strip->scratch, (size_t)strip->rows * row_bytes};
    uint8_t *deflated = strip->scratch + rows.size;

    z_stream stream = {.next_out = deflated, .avail_out = (uInt)to_beat};
    const int strategy = strip->indexed ? Z_DEFAULT_STRATEGY : Z_FILTERED;
    if (deflateInit2(&stream, LEVEL, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, strategy) != Z_OK)
        return 0;
    const bool done = deflate_all(&stream, rows, strip->work);
    deflateEnd(&stream);
    if (!done)
        return 0;
    if (stream.avail_out == 0)
        return to_beat;
    *adler = libdeflate_adler32(1, rows.data, rows.size);
    memcpy(out, deflated, stream.total_out);
    return stream.total_out;
}

const struct png_compressor png_small = {
    .strip_bytes = MIB,
    .scratch_bytes = scratch_bytes,
    .bound = deflate_block_bound,
    .library_bytes = 512 * KIB,
    .compress = compress_strip,
};
