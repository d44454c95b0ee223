#include "codec/png/inflate.h"

#include <libdeflate.h>

#include "codec/png/unfilter.h"

/* Above these, zlib takes over, at about half the speed. Below them, a file of nothing but empty
 * deflate blocks can still keep libdeflate busy for 3 seconds past a deadline. */
#define MOST_DEFLATED_AT_ONCE (32 * MIB)
#define MOST_INFLATED_AT_ONCE (128 * MIB)
#define STREAMED_SLICE (64 * KIB)
#define LIBRARY_BYTES (64 * KIB) /* Either library's state. */

static bool fits_at_once(const struct png_file *png, struct png_stream_size size)
{
    const bool can_join = png->idat_count == 1 || png->idat_bytes <= shape_bytes(png->shape);
    return can_join && png->idat_bytes <= MOST_DEFLATED_AT_ONCE &&
           size.total <= MOST_INFLATED_AT_ONCE;
}

static size_t buffer_bytes(const struct png_file *png, struct png_stream_size size)
{
    return (fits_at_once(png, size) ? size.total : size.piece) + PNG_UNFILTER_OVERRUN;
}

size_t png_inflater_bytes(const struct png_file *png, struct png_stream_size size)
{
    return LIBRARY_BYTES + buffer_bytes(png, size);
}

/* Checks each IDAT's CRC. Unless `joined` is NULL, also copies the payloads there, each while it is
 * still in the cache. */
static bool check_idats(const struct png_file *png, uint8_t *joined, struct work *work,
                        struct error *error)
{
    struct bytes rest = png->from_idat;
    for (size_t i = 0, at = 0; i < png->idat_count; i++) {
        const struct png_chunk chunk = png_next_idat(&rest);
        if (!work_continue(work))
            return fail_stopped(error);
        if (!png_crc_is_true(chunk))
            return fail_damaged(error, "PNG", "its pixel data has a false checksum");
        if (joined)
            memcpy(joined + at, chunk.payload.data, chunk.payload.size);
        at += chunk.payload.size;
    }
    return true;
}

static bool inflate_at_once(const uint8_t *deflated, size_t deflated_size, uint8_t *out,
                            size_t size)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    const bool inflated =
        decompressor && libdeflate_zlib_decompress(decompressor, deflated, deflated_size, out, size,
                                                   NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return inflated;
}

bool png_inflater_open(struct png_inflater *inflater, const struct png_file *png,
                       struct png_stream_size size, uint8_t *spare, struct work *work,
                       struct error *error)
{
    *inflater = (struct png_inflater){
        .png = png, .work = work, .rest = png->from_idat, .idats_left = png->idat_count};
    const bool at_once = fits_at_once(png, size);
    uint8_t *joined = at_once && png->idat_count > 1 ? spare : NULL;
    if (!check_idats(png, joined, work, error))
        return false;
    inflater->buffer = memory_alloc(buffer_bytes(png, size));
    if (!inflater->buffer)
        return fail_out_of_memory(error);

    struct bytes rest = png->from_idat;
    const uint8_t *deflated = joined ? joined : png_next_idat(&rest).payload.data;
    if (at_once && inflate_at_once(deflated, png->idat_bytes, inflater->buffer, size.total))
        return true;
    /* zlib also has the last word on a stream that libdeflate refused: it can ignore surplus
     * rows or a missing checksum, and it names the fault. */
    inflater->streaming = inflateInit2(&inflater->zlib, MAX_WBITS) == Z_OK;
    return inflater->streaming || fail_out_of_memory(error);
}

/* Gives zlib the next slice of input, if it needs one. False if there is none. */
static bool feed(struct png_inflater *inflater)
{
    while (inflater->zlib.avail_in == 0) {
        if (inflater->idat.size == 0) {
            if (inflater->idats_left == 0)
                return false;
            inflater->idats_left--;
            inflater->idat = png_next_idat(&inflater->rest).payload;
        }
        inflater->zlib.next_in = (Bytef *)inflater->idat.data;
        inflater->zlib.avail_in = (uInt)MIN(inflater->idat.size, STREAMED_SLICE);
        inflater->idat = bytes_from(inflater->idat, inflater->zlib.avail_in);
    }
    return true;
}

/* Inflates until `out` is full. If the stream or the input ends first, avail_out is above 0. */
static bool stream(struct png_inflater *inflater, uint8_t *out, size_t size, struct error *error)
{
    z_stream *zlib = &inflater->zlib;
    zlib->next_out = out;
    zlib->avail_out = (uInt)size;
    for (int status = Z_OK; zlib->avail_out > 0 && status != Z_STREAM_END;) {
        if (!work_continue(inflater->work))
            return fail_stopped(error);
        const bool fed = feed(inflater);
        status = inflate(zlib, Z_NO_FLUSH);
        inflater->ran_out = status == Z_BUF_ERROR && !fed;
        if (inflater->ran_out)
            break;
        if (status == Z_MEM_ERROR)
            return fail_out_of_memory(error);
        if (status != Z_OK && status != Z_STREAM_END)
            return fail_damaged(error, "PNG", zlib->msg ? zlib->msg : "invalid zlib stream");
    }
    return true;
}

const uint8_t *png_inflater_take(struct png_inflater *inflater, size_t size, struct error *error)
{
    if (!inflater->streaming) {
        inflater->taken += size;
        return inflater->buffer + inflater->taken - size;
    }
    if (!stream(inflater, inflater->buffer, size, error))
        return NULL;
    if (inflater->zlib.avail_out > 0) {
        if (inflater->ran_out)
            fail_cut_short(error, "PNG");
        else
            fail_damaged(error, "PNG", "its data ends before its last pixel");
        return NULL;
    }
    return inflater->buffer;
}

bool png_inflater_finish(struct png_inflater *inflater, struct error *error)
{
    if (!inflater->streaming)
        return true;
    /* Viewers ignore surplus data, but inflating any amount of it would let a file waste a core. */
    const size_t needed = inflater->zlib.total_out, most = 2 * needed + MIB;
    uint8_t surplus[4096];
    do {
        if (inflater->zlib.total_out > most)
            return fail_damaged(error, "PNG", "it has far more pixel data than pixels");
        if (!stream(inflater, surplus, sizeof surplus, error))
            return false;
    } while (inflater->zlib.avail_out == 0);
    const struct png_file *png = inflater->png;
    /* A chunk between two IDATs may be an IDAT whose type was damaged. With no Adler-32, nothing
     * shows that no data is lost. */
    if (inflater->ran_out && png->idats_have_gap)
        return fail_damaged(error, "PNG", "part of its pixel data is missing");
    /* With neither checksum there, the last pixels may have come from bytes added after a cut. The
     * signs of that are surplus data, or more zeros than the end of a stream has. */
    if (inflater->ran_out && png->last_idat_is_cut &&
        (inflater->zlib.total_out > needed || trailing_run(png->from_idat, 0) >= 4))
        return fail_cut_short(error, "PNG");
    return true;
}

void png_inflater_close(struct png_inflater *inflater)
{
    if (inflater->streaming)
        inflateEnd(&inflater->zlib);
    memory_free(inflater->buffer);
}
