#include "codec/helper/program/tiff/rows.h"

#include <math.h>
#include <stdlib.h>

#include "codec/helper/program/inks.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"

/* Decoding goes a band at a time. A band is one strip, or one row of tiles; in a planar file,
 * that for each sample that is used. */
struct rows {
    struct tiff_file *file;
    const struct page *page;
    size_t across, kept; /* Blocks in a band's plane; the samples that are used. */
    uint8_t *band;
    uint16_t *levels; /* For each value of a sample, its level at the result's depth. */
    void *row;        /* With `kept` samples for each pixel. */
    const uint16_t *palette[3];
    int palette_shift;
    void *expanded; /* `row` through the palette. */
    struct inks inks;
};

static size_t kept_samples(const struct page *page)
{
    return (size_t)page->colours + (page->alpha_sample > 0);
}

static size_t band_bytes(const struct page *page)
{
    return div_up((size_t)page->shape.width, page->block_width) * page->block_bytes *
           (page->planar ? kept_samples(page) : 1);
}

/* LZMA and ZSTD allocate the window that the encoder chose, which is far larger at its top level.
 * libwebp decodes a block to a copy, by way of 32-bit pixels. */
static size_t decompressor_bytes(const struct page *page, bool worst)
{
    switch (page->compression) {
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD:
        return worst ? 128 * MIB : 8 * MIB;
    case COMPRESSION_WEBP:
        return 3 * page->block_bytes;
    default:
        return 0;
    }
}

size_t rows_bytes(const struct page *page, size_t file_bytes, bool worst)
{
    /* libtiff holds a block as it is stored. At worst it regrows that buffer, and libjpeg holds the
     * coefficients of a progressive block. */
    const size_t stored = MIN(file_bytes, 2 * page->block_bytes);
    const size_t library = worst ? 2 * stored + 2 * page->block_bytes : stored;
    return library + decompressor_bytes(page, worst) + band_bytes(page) +
           (page->needs_rgba ? 4 * shape_pixels(page->shape) : 0);
}

static bool is_sound(const struct tiff_file *file)
{
    return !file->cut && !file->complaint[0];
}

/* For YCbCr that libjpeg does not convert. */
static bool send_by_rgba(struct tiff_file *file, const struct page *page, struct error *error)
{
    const struct shape shape = page->shape;
    uint32_t *pixels = task_alloc(4 * shape_pixels(shape), error);
    if (!pixels)
        return false;
    /* Asking for the file's own orientation leaves the rows as they are stored. */
    uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(file->tiff, TIFFTAG_ORIENTATION, &orientation);
    const bool decoded = TIFFReadRGBAImageOriented(file->tiff, (uint32_t)shape.width,
                                                   (uint32_t)shape.height, pixels, orientation, 1);
    const struct picture picture = {(uint8_t *)pixels, 4 * (size_t)shape.width, 4, false};
    const bool sent = ((decoded && is_sound(file)) || tiff_file_fail(file, error)) &&
                      picture_send(&picture, view_whole(shape.width, shape.height), shape, error);
    free(pixels);
    return sent;
}

/* Which of a pixel's samples is the `index`th that is used. */
static size_t stored_sample(const struct page *page, size_t index)
{
    return index < (size_t)page->colours ? index : (size_t)page->alpha_sample;
}

static bool decode_band(const struct rows *rows, uint32_t y)
{
    const struct page *page = rows->page;
    TIFF *tiff = rows->file->tiff;
    const size_t left = (size_t)page->shape.height - y;
    const tmsize_t size =
        (tmsize_t)(page->tiled ? page->block_bytes
                               : MIN(page->block_bytes, left * page->block_row_bytes));
    uint8_t *block = rows->band;
    for (size_t plane = 0; plane < (page->planar ? rows->kept : 1); plane++) {
        const uint16_t sample = (uint16_t)stored_sample(page, plane);
        for (uint32_t x = 0; x < (uint32_t)page->shape.width; x += page->block_width) {
            const tmsize_t decoded =
                page->tiled
                    ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, sample), block, size)
                    : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, sample), block, size);
            if (decoded != size || !is_sound(rows->file))
                return false;
            block += page->block_bytes;
        }
    }
    return true;
}

/* libtiff gives 16 bits in the machine's byte order, and other widths packed, high bits first. */
static inline uint32_t packed_sample(const uint8_t *row, size_t index, int bits)
{
    if (bits == 8 || bits == 16)
        return sample_at(row, index, bits);
    if (bits == 1)
        return row[index / 8] >> (7 - index % 8) & 1;
    const size_t start = index * (size_t)bits, end = start + (size_t)bits;
    uint32_t gathered = 0;
    for (size_t i = start / 8; i < div_up(end, 8); i++)
        gathered = gathered << 8 | row[i];
    return gathered >> (round_up(end, 8) - end) & ((1U << bits) - 1);
}

/* How to copy one channel from a block's row to the result's row. */
struct run {
    const uint8_t *in;
    size_t in_first, in_step, out_first, out_step, count;
    const uint16_t *levels; /* NULL to keep the values. */
};

/* `bits` is a constant in the common calls. */
static inline void copy_run(struct run run, void *out, int bits)
{
    for (size_t x = 0; x < run.count; x++) {
        const uint32_t value = packed_sample(run.in, run.in_first + x * run.in_step, bits);
        set_sample(out, run.out_first + x * run.out_step, run.levels ? run.levels[value] : value,
                   bits > 8 ? 16 : 8);
    }
}

/* A scan's pixels, eight at a time. The row has room for the spare bits of the last byte. */
static void unpack_bits(const uint8_t *in, size_t count, uint8_t *out)
{
    const uint64_t low_bits = 0x0101010101010101, spread = 0x8040201008040201;
    for (size_t i = 0; i < div_up(count, 8); i++)
        store_le64(out + 8 * i, (in[i] * spread >> 7 & low_bits) * UINT8_MAX);
}

/* Fills `count` pixels of rows->row from `x` on. `in` is a row of their block in the first plane.
 */
static void unpack(const struct rows *rows, const uint8_t *in, size_t x, size_t count)
{
    const struct page *page = rows->page;
    const bool full_range = page->bits == page->shape.depth;
    if (full_range && (page->planar ? 1 : (size_t)page->samples) == rows->kept) {
        const size_t pixel_bytes = rows->kept * (size_t)page->bits / 8;
        memcpy((uint8_t *)rows->row + x * pixel_bytes, in, count * pixel_bytes);
        return;
    }
    if (page->bits == 1 && page->samples == 1 && page->photometric != PHOTOMETRIC_PALETTE) {
        unpack_bits(in, count, (uint8_t *)rows->row + x);
        return;
    }
    for (size_t i = 0; i < rows->kept; i++) {
        const bool is_index = i == 0 && page->photometric == PHOTOMETRIC_PALETTE;
        const struct run run = {
            .in = in + (page->planar ? i * rows->across * page->block_bytes : 0),
            .in_first = page->planar ? 0 : stored_sample(page, i),
            .in_step = page->planar ? 1 : (size_t)page->samples,
            .out_first = x * rows->kept + i,
            .out_step = rows->kept,
            .count = count,
            .levels = full_range || is_index ? NULL : rows->levels,
        };
        if (page->bits == 1)
            copy_run(run, rows->row, 1);
        else if (page->bits == 8)
            copy_run(run, rows->row, 8);
        else if (page->bits == 16)
            copy_run(run, rows->row, 16);
        else
            copy_run(run, rows->row, page->bits);
    }
}

static void invert_grey(const struct rows *rows)
{
    const size_t count = (size_t)rows->page->shape.width * rows->kept;
    const int depth = rows->page->shape.depth;
    if (rows->kept == 1 && depth == 8) {
        uint8_t *row = rows->row;
        for (size_t i = 0; i < count; i++)
            row[i] = (uint8_t)~row[i];
    } else {
        for (size_t i = 0; i < count; i += rows->kept)
            set_sample(rows->row, i, ~sample_at(rows->row, i, depth), depth);
    }
}

static void *expand_palette(const struct rows *rows)
{
    const struct shape shape = rows->page->shape;
    const size_t step = (size_t)shape.channels;
    for (size_t x = 0; x < (size_t)shape.width; x++) {
        const uint32_t index = sample_at(rows->row, x * rows->kept, shape.depth);
        for (size_t c = 0; c < 3; c++)
            set_sample(rows->expanded, x * step + c, rows->palette[c][index] >> rows->palette_shift,
                       shape.depth);
        if (step == 4)
            set_sample(rows->expanded, x * 4 + 3, sample_at(rows->row, x * 2 + 1, shape.depth),
                       shape.depth);
    }
    return rows->expanded;
}

static void send_row(const struct rows *rows, size_t y_in_band)
{
    const struct page *page = rows->page;
    const size_t width = (size_t)page->shape.width;
    const uint8_t *in = rows->band + y_in_band * page->block_row_bytes;
    for (size_t x = 0; x < width; x += page->block_width, in += page->block_bytes)
        unpack(rows, in, x, MIN(page->block_width, width - x));

    const bool paletted = page->photometric == PHOTOMETRIC_PALETTE;
    void *row = paletted ? expand_palette(rows) : rows->row;
    if (page->premultiplied)
        unpremultiply(row, width, paletted ? 4 : (int)rows->kept, page->shape.depth);
    if (page->photometric == PHOTOMETRIC_MINISWHITE)
        invert_grey(rows);
    channel_write(page->colours == 4 ? inks_to_rgb(&rows->inks, row) : row,
                  shape_row_bytes(page->shape));
}

static bool open_palette(struct rows *rows, struct error *error)
{
    const struct page *page = rows->page;
    const uint16_t **palette = rows->palette;
    if (!TIFFGetField(rows->file->tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return fail_damaged(error, "TIFF", "it has no palette");
    /* Entries have 16 bits, but some old programs wrote 8. */
    unsigned all_bits = 0;
    for (size_t i = 0; i < (size_t)1 << page->bits; i++)
        all_bits |= palette[0][i] | palette[1][i] | palette[2][i];
    rows->palette_shift = page->shape.depth == 8 && all_bits > UINT8_MAX ? 8 : 0;
    rows->expanded = task_alloc(shape_row_bytes(page->shape), error);
    return rows->expanded != NULL;
}

static bool open_rows(struct rows *rows, struct bytes profile, struct error *error)
{
    const struct page *page = rows->page;
    const uint32_t values = 1U << page->bits;
    rows->band = task_alloc(band_bytes(page), error);
    rows->row = task_alloc((size_t)page->shape.width * rows->kept * sizeof(uint16_t) + 8, error);
    rows->levels = task_alloc(values * sizeof *rows->levels, error);
    if (!rows->band || !rows->row || !rows->levels)
        return false;
    for (uint32_t value = 0; value < values && page->bits != page->shape.depth; value++)
        rows->levels[value] =
            (uint16_t)lround(value * (double)shape_top(page->shape) / (values - 1));
    if (page->photometric == PHOTOMETRIC_PALETTE)
        return open_palette(rows, error);
    return page->colours < 4 || inks_open(&rows->inks, profile, page->shape, false, error);
}

bool rows_send(struct tiff_file *file, const struct page *page, struct bytes profile,
               struct error *error)
{
    if (page->needs_rgba)
        return send_by_rgba(file, page, error);
    struct rows rows = {.file = file,
                        .page = page,
                        .across = div_up((size_t)page->shape.width, page->block_width),
                        .kept = kept_samples(page)};
    bool sound = open_rows(&rows, profile, error);
    for (uint32_t y = 0; sound && y < (uint32_t)page->shape.height; y++) {
        if (y % page->block_height == 0)
            sound = decode_band(&rows, y) || tiff_file_fail(file, error);
        if (sound)
            send_row(&rows, y % page->block_height);
    }
    inks_close(&rows.inks);
    free(rows.expanded);
    free(rows.levels);
    free(rows.row);
    free(rows.band);
    return sound;
}
