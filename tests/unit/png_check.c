#include "tests/unit/png_check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum { SIGNATURE_BYTES = 8, CHUNK_OVERHEAD = 12 };

static void draw_runs(uint8_t *row, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        length = (size_t)random_between(1, random_bits() % 4 ? 20 : 1200);
        memset(row + at, random_between(0, 3), MIN(length, size - at));
    }
}

/* Each size of step is rarer than the one before by the golden ratio. */
static void draw_fibonacci(uint8_t *row, size_t size, size_t pixel)
{
    for (size_t i = 0; i < size; i++) {
        const int step = (int)(log(1 - random_fraction()) / log(0.618));
        row[i] = (uint8_t)((i < pixel ? 0 : row[i - pixel]) + step);
    }
}

static void draw_smooth(const struct image *image, int y)
{
    const struct shape shape = image->shape;
    for (int i = 0; i < shape.width * shape.channels; i++) {
        const int x = i / shape.channels, channel = i % shape.channels;
        const double level = sin(x / 90.0 + channel) * sin(y / 40.0) + sin(y / 70.0);
        set_sample(image, i, y, (int)((level + 2) / 4 * shape_top(shape)));
    }
}

struct image pattern_image(enum pattern pattern, struct shape shape)
{
    if (pattern == PATTERN_PATCHES)
        return random_image(shape);
    struct image image;
    struct error error;
    assert_true(image_alloc(&image, shape, &error));
    for (size_t i = 0; i < shape_bytes(shape); i++)
        image.pixels[i] = (uint8_t)random_bits();

    const size_t size = shape_row_bytes(shape), pixel = (size_t)shape_pixel_bytes(shape);
    for (int y = 0; y < shape.height; y++) {
        uint8_t *row = image_row(&image, y);
        if (pattern == PATTERN_FLAT)
            for (size_t i = 0; i < size; i++)
                row[i] = image.pixels[i % pixel];
        else if (pattern == PATTERN_SMOOTH)
            draw_smooth(&image, y);
        else if (pattern == PATTERN_RUNS)
            draw_runs(row, size);
        else if (pattern == PATTERN_FIBONACCI)
            draw_fibonacci(row, size, pixel);
    }
    return image;
}

static void check_pattern(void (*check)(const struct image *), int pattern, struct shape shape)
{
    struct image image = pattern_image((enum pattern)pattern, shape);
    check(&image);
    image_free(&image);
}

void for_each_hard_image(void (*check)(const struct image *image))
{
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        for (int layout = 0; layout < 8; layout++) {
            const int channels = 1 + layout % 4, depth = layout < 4 ? 8 : 16;
            const int sizes[][2] = {{1, 1},
                                    {32, 9},
                                    {random_between(2, 70), random_between(1, 40)},
                                    {random_between(250, 700), random_between(1, 12)}};
            for (size_t i = 0; i < COUNT_OF(sizes); i++)
                check_pattern(check, pattern,
                              (struct shape){sizes[i][0], sizes[i][1], channels, depth});
        }
        check_pattern(check, pattern, (struct shape){IMAGE_MAX_SIDE, 1, 1, 8});
        check_pattern(check, pattern, (struct shape){411, 397, 3, 8});
    }
    check_pattern(check, PATTERN_RUNS, (struct shape){1, IMAGE_MAX_SIDE, 1, 8});
    check_pattern(check, PATTERN_NOISE, (struct shape){IMAGE_MAX_SIDE, 3, 4, 16});
}

static uint32_t big_endian(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* Checks the chunk at `*offset`, moves past it, and returns its data, which its type precedes. */
static struct bytes next_chunk(struct bytes file, size_t *offset)
{
    assert_true(*offset + CHUNK_OVERHEAD <= file.size);
    const struct bytes chunk = {file.data + *offset + 8, big_endian(file.data + *offset)};
    *offset += CHUNK_OVERHEAD + chunk.size;
    assert_true(*offset <= file.size);
    assert_int_equal(big_endian(chunk.data + chunk.size),
                     crc32_z(0, chunk.data - 4, chunk.size + 4));
    return chunk;
}

static bool has_type(struct bytes chunk, const char *type)
{
    return memcmp(chunk.data - 4, type, 4) == 0;
}

struct bytes png_chunk(struct bytes file, const char *type)
{
    for (size_t offset = SIGNATURE_BYTES; offset < file.size;) {
        const struct bytes chunk = next_chunk(file, &offset);
        if (has_type(chunk, type))
            return chunk;
    }
    return (struct bytes){0};
}

static size_t filtered_bytes(struct shape shape)
{
    return (shape_row_bytes(shape) + 1) * (size_t)shape.height;
}

/* Expects consecutive IDAT chunks that hold one whole stream, then IEND, then nothing. */
static uint8_t *inflate_rows(struct bytes file, struct shape shape)
{
    const size_t size = filtered_bytes(shape);
    uint8_t *rows = malloc(size + 1);
    z_stream stream = {.next_out = rows, .avail_out = (uInt)size + 1};
    assert_int_equal(inflateInit(&stream), Z_OK);

    size_t offset = SIGNATURE_BYTES;
    struct bytes chunk = next_chunk(file, &offset);
    while (!has_type(chunk, "IDAT"))
        chunk = next_chunk(file, &offset);
    int status = Z_OK;
    for (; has_type(chunk, "IDAT"); chunk = next_chunk(file, &offset)) {
        stream.next_in = chunk.data;
        stream.avail_in = (uInt)chunk.size;
        status = inflate(&stream, Z_NO_FLUSH);
        if (stream.msg)
            fail_msg("zlib, on %dx%dx%d: %s", shape.width, shape.height, shape.channels,
                     stream.msg);
        assert_int_equal(stream.avail_in, 0);
    }
    assert_int_equal(status, Z_STREAM_END);
    assert_int_equal(stream.total_out, size);
    assert_true(has_type(chunk, "IEND") && chunk.size == 0 && offset == file.size);
    inflateEnd(&stream);
    return rows;
}

/* In the words of the PNG specification. */
static int prediction(int filter, int a, int b, int c)
{
    const int p = a + b - c, pa = abs(p - a), pb = abs(p - b), pc = abs(p - c);
    const int predictions[] = {0, a, b, (a + b) / 2, pa <= pb && pa <= pc ? a : pb <= pc ? b : c};
    return predictions[filter];
}

static void unfilter(uint8_t *row, const uint8_t *above, int filter, size_t size, size_t pixel)
{
    assert_in_range(filter, 0, 4);
    for (size_t i = 0; i < size; i++)
        row[i] += prediction(filter, i >= pixel ? row[i - pixel] : 0, above ? above[i] : 0,
                             above && i >= pixel ? above[i - pixel] : 0);
}

static void assert_header_describes(struct bytes file, struct shape shape)
{
    static const uint8_t colour_types[] = {[1] = 0, [2] = 4, [3] = 2, [4] = 6};
    const uint8_t layout[] = {(uint8_t)shape.depth, colour_types[shape.channels], 0, 0, 0};
    assert_memory_equal(file.data, "\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR", 16);
    const uint8_t *header = file.data + 16;
    assert_int_equal(big_endian(header), shape.width);
    assert_int_equal(big_endian(header + 4), shape.height);
    assert_memory_equal(header + 8, layout, sizeof layout);
}

void assert_png_holds(struct bytes file, const struct image *image)
{
    const struct shape shape = image->shape;
    assert_header_describes(file, shape);
    uint8_t *rows = inflate_rows(file, shape);
    const size_t size = shape_row_bytes(shape);
    for (int y = 0; y < shape.height; y++) {
        uint8_t *row = rows + (size_t)y * (size + 1) + 1;
        unfilter(row, y ? row - size - 1 : NULL, row[-1], size, (size_t)shape_pixel_bytes(shape));
        for (int i = 0; i < shape.width * shape.channels; i++) {
            const int got =
                shape.depth == 8 ? row[i] : row[(size_t)i * 2] << 8 | row[(size_t)i * 2 + 1];
            if (got != sample_at(image, i, y))
                fail_msg("%dx%dx%d at %d bits: sample %d of row %d is %d, not %d", shape.width,
                         shape.height, shape.channels, shape.depth, i, y, got,
                         sample_at(image, i, y));
        }
    }
    free(rows);
}

size_t size_by_zlib(struct bytes file, struct shape shape, int strategy)
{
    uint8_t *rows = inflate_rows(file, shape);
    const uInt size = (uInt)filtered_bytes(shape), room = (uInt)compressBound(size);
    uint8_t *out = malloc(room);
    z_stream stream = {.next_in = rows, .avail_in = size, .next_out = out, .avail_out = room};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS, 8, strategy), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    free(out);
    free(rows);
    return stream.total_out;
}
