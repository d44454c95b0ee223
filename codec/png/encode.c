/* Cuts an image into strips, has them compressed on any free cores, and joins them into a file. */
#include <stdatomic.h>
#include <string.h>
#include <zlib.h>

#include "codec/png/container.h"
#include "codec/png/encode_strip.h"
#include "codec/png/filter.h"
#include "codec/png/palette.h"
#include "codec/png/png.h"

struct layout {
    const struct png_compressor *compressor;
    int strip_rows;
    size_t strips;
    unsigned threads;
    size_t slot_bytes; /* The most that one strip's chunk takes. */
    size_t file_bytes;
    /* The temporary block: each thread's scratch, a record of each strip, then a row of zeros. */
    size_t thread_bytes, temporary_bytes;
};

struct record {
    const uint8_t *chunk; /* NULL if the strip failed. */
    size_t size, filtered_bytes;
    uint32_t adler;
};

/* A strip's size is not known until it is compressed. If all the strips before it are in their
 * final places, as they always are on one thread, it is written straight after them. Otherwise it
 * is written to its own worst-case slot, and join_strips() moves it. */
struct encoder {
    struct layout layout;
    const struct image *image;
    const struct colour_set *palette; /* If not NULL, the image is its indices, of so many bits. */
    int bits;
    struct work *work;
    uint8_t *scratch, *zeros;
    struct record *records;
    uint8_t *slots;
    /* After the strips that are in their final places. Only the next strip's thread uses it. */
    uint8_t *end;
    atomic_size_t placed; /* How many strips those are. */
};

static const struct png_compressor *compressor_for(enum compression compression,
                                                   enum simd_level level)
{
    if (compression == COMPRESSION_SMALL)
        return &png_small;
#ifdef __x86_64__
    if (level >= SIMD_AVX2)
        return &png_fast_avx2;
#endif
    (void)level;
    return &png_fast;
}

static struct layout lay_out(const struct png_compressor *compressor, struct shape shape,
                             const struct colour_info *colour, unsigned threads)
{
    const size_t row_bytes = png_filtered_row_bytes(shape), height = (size_t)shape.height;
    const size_t rows = div_up(height, div_up(height, MAX(compressor->strip_bytes / row_bytes, 1)));
    struct layout layout = {
        .compressor = compressor,
        .strip_rows = (int)rows,
        .strips = div_up(height, rows),
        .slot_bytes =
            PNG_CHUNK_OVERHEAD + PNG_ZLIB_HEADER_BYTES + compressor->bound(rows * row_bytes),
        .thread_bytes = round_up(compressor->scratch_bytes(rows * row_bytes), 64),
    };
    layout.threads = (unsigned)MIN(threads, layout.strips);
    layout.file_bytes = png_head_bound(colour) + PNG_PALETTE_BYTES +
                        layout.strips * layout.slot_bytes + PNG_CLOSING_CHUNK_BYTES +
                        PNG_TAIL_BYTES;
    layout.temporary_bytes = layout.threads * layout.thread_bytes +
                             layout.strips * sizeof(struct record) + row_bytes + IMAGE_TAIL_BYTES;
    return layout;
}

/* An animation's frames would have to share one palette. A palette's colours are RGB, which a grey
 * profile cannot describe. */
static bool may_have_palette(const struct writer *writer)
{
    const struct shape shape = writer->shape;
    return writer->options.compression == COMPRESSION_SMALL && shape.depth == 8 &&
           !writer->animated &&
           (shape_colours(shape) == 3 || colour_profile_for(writer->colour, shape).size == 0);
}

static size_t layout_bytes(struct layout layout)
{
    return layout.file_bytes + layout.temporary_bytes +
           layout.threads * layout.compressor->library_bytes;
}

size_t png_write_bytes(const struct writer *writer, unsigned threads)
{
    const struct png_compressor *compressor =
        compressor_for(writer->options.compression, simd_best());
    const size_t plain = layout_bytes(lay_out(compressor, writer->shape, writer->colour, threads));
    if (!may_have_palette(writer))
        return plain;
    /* Indices at 8 bits are compressed while the file of those at 4 bits is kept. */
    const struct shape bytes = png_indices_shape(writer->shape, 8);
    const struct shape halves = png_indices_shape(writer->shape, 4);
    return MAX(plain, shape_bytes(bytes) +
                          layout_bytes(lay_out(compressor, bytes, writer->colour, threads)) +
                          layout_bytes(lay_out(compressor, halves, writer->colour, threads)));
}

static void encode_strip(void *context, size_t index, unsigned thread)
{
    struct encoder *encoder = context;
    const struct layout *layout = &encoder->layout;
    const int top = (int)index * layout->strip_rows;
    const struct png_strip strip = {
        .image = encoder->image,
        .indexed = encoder->palette != NULL,
        .top = top,
        .rows = MIN(layout->strip_rows, encoder->image->shape.height - top),
        .zeros = encoder->zeros,
        .scratch = encoder->scratch + thread * layout->thread_bytes,
        .work = encoder->work,
    };
    const bool in_place = atomic_load(&encoder->placed) == index;
    uint8_t *chunk = in_place ? encoder->end : encoder->slots + index * layout->slot_bytes;
    uint8_t *data = chunk + PNG_CHUNK_PREFIX_BYTES;
    const size_t header = index == 0 ? PNG_ZLIB_HEADER_BYTES : 0;
    if (header)
        png_put_zlib_header(data);

    struct record *record = &encoder->records[index];
    const size_t size = layout->compressor->compress(&strip, data + header, &record->adler);
    if (!size)
        return;
    record->chunk = chunk;
    record->size = png_seal_chunk(chunk, "IDAT", header + size);
    record->filtered_bytes = (size_t)strip.rows * png_filtered_row_bytes(strip.image->shape);
    if (in_place) {
        encoder->end += record->size;
        atomic_store(&encoder->placed, index + 1);
    }
}

/* Closes the gaps between the strips, and ends the file. */
static bool join_strips(struct encoder *encoder, struct error *error)
{
    uLong adler = 1;
    uint8_t *end = encoder->slots;
    for (size_t index = 0; index < encoder->layout.strips; index++) {
        const struct record *record = &encoder->records[index];
        if (!work_continue(encoder->work))
            return fail_stopped(error);
        if (!record->chunk)
            return fail_out_of_memory(error);
        if (record->chunk != end)
            memmove(end, record->chunk, record->size);
        end += record->size;
        adler = adler32_combine(adler, record->adler, (z_off_t)record->filtered_bytes);
    }
    png_put_closing_data(end + PNG_CHUNK_PREFIX_BYTES, (uint32_t)adler);
    end += png_seal_chunk(end, "IDAT", PNG_CLOSING_DATA_BYTES);
    png_write_tail(end);
    encoder->end = end + PNG_TAIL_BYTES;
    return true;
}

static bool write_file(struct encoder *encoder, uint8_t *out, const struct writer *writer,
                       struct error *error)
{
    const struct layout *layout = &encoder->layout;
    size_t head = png_write_head(out, writer->shape, writer->colour);
    if (!head)
        return fail_out_of_memory(error);
    if (encoder->palette)
        head = png_write_palette(out, head, encoder->palette, encoder->bits);
    encoder->slots = encoder->end = out + head;

    const size_t scratch_bytes = layout->threads * layout->thread_bytes;
    encoder->records = (struct record *)(encoder->scratch + scratch_bytes);
    encoder->zeros = (uint8_t *)(encoder->records + layout->strips);
    memset(encoder->records, 0, layout->temporary_bytes - scratch_bytes);

    if (!work_parallel(encoder->work, layout->strips, layout->threads, encode_strip, encoder))
        return fail_stopped(error);
    return join_strips(encoder, error);
}

static bool compress_rows(struct encoder *encoder, const struct png_compressor *compressor,
                          const struct writer *writer, struct buffer *file, struct error *error)
{
    encoder->layout =
        lay_out(compressor, encoder->image->shape, writer->colour, work_threads(encoder->work));
    uint8_t *out = memory_alloc_sparse(encoder->layout.file_bytes);
    encoder->scratch = memory_alloc(encoder->layout.temporary_bytes);
    const bool done = out && encoder->scratch ? write_file(encoder, out, writer, error)
                                              : fail_out_of_memory(error);
    memory_free(encoder->scratch);
    if (done)
        *file = (struct buffer){out, (size_t)(encoder->end - out)};
    else
        memory_free(out);
    return done;
}

static bool write_indices(const struct writer *writer, const struct image *frame,
                          const struct colour_set *palette, int bits, struct buffer *file,
                          struct work *work, struct error *error)
{
    struct image indices = {0};
    struct encoder encoder = {.image = &indices, .palette = palette, .bits = bits, .work = work};
    const bool done =
        image_alloc(&indices, png_indices_shape(frame->shape, bits), error) &&
        (png_pack_indices(frame, palette, bits, &indices, work) || fail_stopped(error)) &&
        compress_rows(&encoder, &png_small, writer, file, error);
    image_free(&indices);
    return done;
}

/* Deflate finds repeats only in whole bytes, so text may be smaller at 8 bits than at 2 or 4. */
static bool write_with_palette(struct writer *writer, const struct image *frame,
                               const struct colour_set *palette, struct work *work,
                               struct error *error)
{
    const int bits = png_palette_bits(palette);
    struct buffer least = {0}, bytes = {0};
    const bool done =
        write_indices(writer, frame, palette, bits, &least, work, error) &&
        (bits == 1 || bits == 8 || write_indices(writer, frame, palette, 8, &bytes, work, error));
    struct buffer *best = bytes.data && bytes.size < least.size ? &bytes : &least;
    if (done) {
        writer->file = *best;
        best->data = NULL;
    }
    memory_free(least.data);
    memory_free(bytes.data);
    return done;
}

bool png_write_at(enum simd_level level, struct writer *writer, const struct image *frame,
                  struct work *work, struct error *error)
{
    /* Plain grey is a palette already, at 8 bits. */
    struct colour_set palette;
    if (may_have_palette(writer) && png_find_palette(frame, &palette, work) &&
        (frame->shape.channels > 1 || png_palette_bits(&palette) < 8))
        return write_with_palette(writer, frame, &palette, work, error);
    struct encoder encoder = {.image = frame, .work = work};
    return compress_rows(&encoder, compressor_for(writer->options.compression, level), writer,
                         &writer->file, error);
}

bool png_write(struct writer *writer, const struct image *frame, struct work *work,
               struct error *error)
{
    return png_write_at(simd_best(), writer, frame, work, error);
}
