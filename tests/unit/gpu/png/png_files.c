#include "tests/unit/gpu/png/png_files.h"

#include <libdeflate.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "codec/byte_order.h"

static size_t row_bytes(struct png_kind kind)
{
    static const int samples[] = {1, 0, 3, 1, 2, 0, 4};
    return div_up((size_t)kind.width * (size_t)(samples[kind.colour_type] * kind.bits), 8);
}

static struct buffer blank_rows(struct png_kind kind)
{
    const size_t size = (1 + row_bytes(kind)) * (size_t)kind.height;
    return (struct buffer){calloc(size, 1), size};
}

static struct buffer with_filters(struct buffer rows, struct png_kind kind, int filter)
{
    for (size_t at = 0; at < rows.size; at += 1 + row_bytes(kind))
        rows.data[at] = (uint8_t)(filter == ANY_FILTER ? random_between(0, 4) : filter);
    return rows;
}

struct buffer pattern_rows(struct png_kind kind, enum pattern pattern, int filter)
{
    const struct buffer rows = blank_rows(kind);
    const size_t size = row_bytes(kind);
    struct image image = pattern_image(pattern, (struct shape){(int)size, kind.height, 1, 8});
    for (int y = 0; y < kind.height; y++)
        memcpy(rows.data + (size_t)y * (1 + size) + 1, image_row(&image, y), size);
    image_free(&image);
    return with_filters(rows, kind, filter);
}

struct buffer photo_rows(struct png_kind kind, int filter)
{
    const struct buffer rows = blank_rows(kind);
    for (size_t at = 0; at < rows.size;) {
        const size_t distance = (size_t)random_between(1, 1 << random_between(0, 15));
        if (distance <= at && random_between(0, 5) == 0) {
            for (int left = random_between(3, 3 << random_between(0, 4)); left && at < rows.size;
                 left--, at++)
                rows.data[at] = rows.data[at - distance];
        } else {
            const int spread = 1 << __builtin_ctz(random_bits() | 128);
            rows.data[at++] = (uint8_t)random_between(-spread, spread);
        }
    }
    return with_filters(rows, kind, filter);
}

struct buffer zlib_stream(struct buffer rows, struct zlib_recipe recipe)
{
    const size_t most = 16 * rows.size + KIB;
    uint8_t *out = malloc(most);
    z_stream zlib = {.next_in = rows.data, .next_out = out, .avail_out = (uInt)most};
    assert_int_equal(deflateInit2(&zlib, recipe.level, Z_DEFLATED, MAX_WBITS,
                                  recipe.memory_level ? recipe.memory_level : 8, recipe.strategy),
                     Z_OK);
    while (recipe.flush_bytes && rows.size - zlib.total_in > recipe.flush_bytes) {
        zlib.avail_in = (uInt)recipe.flush_bytes;
        assert_int_equal(deflate(&zlib, recipe.flush), Z_OK);
        if (recipe.wavers)
            assert_int_equal(deflateParams(&zlib, random_between(0, 4), random_between(0, Z_FIXED)),
                             Z_OK);
    }
    zlib.avail_in = (uInt)(rows.size - zlib.total_in);
    assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    deflateEnd(&zlib);
    return (struct buffer){out, zlib.total_out};
}

struct buffer libdeflate_stream(struct buffer rows, int level)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    const size_t most = libdeflate_zlib_compress_bound(compressor, rows.size);
    struct buffer stream = {malloc(most), 0};
    stream.size = libdeflate_zlib_compress(compressor, rows.data, rows.size, stream.data, most);
    libdeflate_free_compressor(compressor);
    return stream;
}

void put_bits(struct bit_writer *writer, uint32_t value, int count)
{
    for (int i = 0; i < count; i++, writer->position++)
        writer->data[writer->position / 8] |= (value >> i & 1) << writer->position % 8;
}

void put_codeword(struct bit_writer *writer, uint32_t codeword, int length)
{
    while (length-- > 0)
        put_bits(writer, codeword >> length, 1);
}

void put_fixed_symbol(struct bit_writer *writer, uint32_t symbol)
{
    if (symbol < 144)
        put_codeword(writer, 0x30 + symbol, 8);
    else if (symbol < 256)
        put_codeword(writer, 0x190 + symbol - 144, 9);
    else if (symbol < 280)
        put_codeword(writer, symbol - 256, 7);
    else
        put_codeword(writer, 0xc0 + symbol - 280, 8);
}

struct bit_writer start_stream(size_t most_bytes)
{
    struct bit_writer writer = {calloc(most_bytes, 1), 0};
    put_bits(&writer, 0x0178, 16);
    return writer;
}

struct buffer finish_stream(struct bit_writer writer, struct buffer rows)
{
    const size_t size = div_up(writer.position, 8);
    store_be32(writer.data + size, (uint32_t)adler32(1, rows.data, (uInt)rows.size));
    return (struct buffer){writer.data, size + 4};
}

/* Literals 0 to 254 have 8 bits, 255 and the end have 9, and there are no distances. */
static void put_even_header(struct bit_writer *writer)
{
    static const int header_lengths[] = {0, 0, 0, 2, 1, 0, 2}; /* Of 16, 17, 18, 0, 8, 7 and 9. */
    put_bits(writer, 0, 5 + 5);
    put_bits(writer, COUNT_OF(header_lengths) - 4, 4);
    for (size_t i = 0; i < COUNT_OF(header_lengths); i++)
        put_bits(writer, (uint32_t)header_lengths[i], 3);
    for (int symbol = 0; symbol <= 256; symbol++)
        put_codeword(writer, symbol < 255 ? 0 : 3, symbol < 255 ? 1 : 2);
    put_codeword(writer, 2, 2);
}

struct buffer one_block_stream(struct buffer rows, bool dynamic)
{
    struct bit_writer writer = start_stream(2 * rows.size + KIB);
    put_bits(&writer, dynamic ? 5 : 3, 3);
    if (dynamic)
        put_even_header(&writer);
    for (size_t i = 0; i <= rows.size; i++) {
        const uint32_t symbol = i < rows.size ? rows.data[i] : 256;
        if (dynamic)
            put_codeword(&writer, symbol < 255 ? symbol : symbol + 255, symbol < 255 ? 8 : 9);
        else
            put_fixed_symbol(&writer, symbol);
    }
    return finish_stream(writer, rows);
}

static void put_chunk(FILE *file, const char *type, const uint8_t *payload, size_t size)
{
    uint8_t length[4], no_crc[4] = {0};
    store_be32(length, (uint32_t)size);
    fwrite(length, 1, 4, file);
    fwrite(type, 1, 4, file);
    fwrite(payload, 1, size, file);
    fwrite(no_crc, 1, 4, file);
}

static void put_colours(FILE *file, struct png_kind kind)
{
    uint8_t colours[4 * 256];
    for (size_t i = 0; i < sizeof colours; i++)
        colours[i] = (uint8_t)random_bits();
    if (kind.colour_type == PNG_COLOR_TYPE_PALETTE) {
        put_chunk(file, "PLTE", colours, (size_t)3 << kind.bits);
        if (kind.transparent)
            put_chunk(file, "tRNS", colours + 3 * 256, (size_t)random_between(1, 1 << kind.bits));
    } else if (kind.transparent && !(kind.colour_type & PNG_COLOR_MASK_ALPHA)) {
        const uint8_t key[6] = {0, 1}; /* Not rare in photo_rows() without a filter. */
        put_chunk(file, "tRNS", key, kind.colour_type == PNG_COLOR_TYPE_RGB ? 6 : 2);
    }
}

struct buffer png_file_of(struct png_kind kind, struct buffer stream, size_t idat_bytes)
{
    struct buffer result;
    FILE *file = open_memstream((char **)&result.data, &result.size);
    uint8_t header[13] = {[8] = (uint8_t)kind.bits, [9] = (uint8_t)kind.colour_type};
    store_be32(header, (uint32_t)kind.width);
    store_be32(header + 4, (uint32_t)kind.height);
    fputs("\x89PNG\r\n\x1a\n", file);
    put_chunk(file, "IHDR", header, sizeof header);
    put_colours(file, kind);
    for (size_t at = 0, size; at < stream.size; at += size) {
        size = idat_bytes ? idat_bytes : (size_t)random_between(0, 70);
        put_chunk(file, "IDAT", stream.data + at, MIN(size, stream.size - at));
    }
    put_chunk(file, "IEND", header, 0);
    fclose(file);
    repair_crcs(result);
    return result;
}

void repair_crcs(struct buffer file)
{
    for (size_t at = 8; at + 12 <= file.size;) {
        const size_t size = load_be32(file.data + at);
        if (size > file.size - at - 12)
            return;
        store_be32(file.data + at + 8 + size,
                   (uint32_t)crc32(0, file.data + at + 4, (uInt)size + 4));
        at += 12 + size;
    }
}

struct image libpng_read(struct buffer file)
{
    FILE *stream = fmemopen(file.data, file.size, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_read_info(png, info);
    png_set_expand(png);
    png_set_swap(png);
    png_read_update_info(png, info);
    const struct shape shape = {(int)png_get_image_width(png, info),
                                (int)png_get_image_height(png, info), png_get_channels(png, info),
                                png_get_bit_depth(png, info)};
    struct image image;
    assert_true(image_alloc(&image, shape, &(struct error){0}));
    for (int y = 0; y < shape.height; y++)
        png_read_row(png, image_row(&image, y), NULL);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(stream);
    return image;
}
