#include <limits.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "codec/png/container.h"
#include "codec/png/png.h"
#include "tests/unit/png_check.h"

static const struct colour_info NO_COLOUR;
static const struct shape SEVERAL_STRIPS = {1000, 750, 3, 8};

static struct bytes view(struct buffer file)
{
    return (struct bytes){file.data, file.size};
}

static struct buffer encode(const struct image *image, enum compression compression,
                            enum simd_level level, const struct colour_info *colour,
                            struct work *work)
{
    struct writer writer = {{.compression = compression}, image->shape, .colour = colour};
    struct error error;
    assert_true(png_write_at(level, &writer, image, work, &error));
    assert_true(writer.file.size <= png_write_bytes(&writer, work_threads(work)));
    return writer.file;
}

/* Frees the second. */
static void assert_same_file(struct buffer want, struct buffer got)
{
    assert_int_equal(got.size, want.size);
    assert_true(memcmp(got.data, want.data, want.size) == 0);
    memory_free(got.data);
}

static void check_fast(const struct image *image)
{
    const struct buffer file = encode(image, COMPRESSION_FAST, SIMD_NONE, &NO_COLOUR, NULL);
    assert_png_holds(view(file), image);
    assert_same_file(file, encode(image, COMPRESSION_FAST, simd_best(), &NO_COLOUR, NULL));
    memory_free(file.data);
}

static void assert_palette_png_holds(struct buffer file, const struct image *image)
{
    const struct shape shape = image->shape;
    png_image png = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_memory(&png, file.data, file.size));
    png.format = PNG_FORMAT_RGBA;
    uint8_t *pixels = malloc(4 * shape_pixels(shape));
    assert_true(png_image_finish_read(&png, NULL, pixels, 0, NULL));
    const uint8_t *got = pixels;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++, got += 4)
            for (int c = 0; c < shape.channels; c++)
                assert_int_equal(got[c == shape_colours(shape) ? 3 : c],
                                 sample_at(image, x * shape.channels + c, y));
    free(pixels);
}

static void check_small(const struct image *image)
{
    const struct buffer file = encode(image, COMPRESSION_SMALL, simd_best(), &NO_COLOUR, NULL);
    enum { COLOUR_TYPE_AT = 25 };
    if (file.data[COLOUR_TYPE_AT] == PNG_COLOR_TYPE_PALETTE)
        assert_palette_png_holds(file, image);
    else
        assert_png_holds(view(file), image);
    memory_free(file.data);
}

static void fast_reads_back_and_is_the_same_at_every_simd_level(void **state)
{
    (void)state;
    for_each_hard_image(check_fast);
}

static void small_reads_back(void **state)
{
    (void)state;
    for_each_hard_image(check_small);
}

/* Black rows end their run at each place in a group, and on each side of deflate's longest. */
static void runs_of_every_length_read_back(void **state)
{
    (void)state;
    for (int width = 1; width < 600; width++) {
        struct image image = pattern_image(PATTERN_FLAT, (struct shape){width, 1, 1, 8});
        check_fast(&image);
        image_free(&image);
    }
}

/* Steps up to just past those that are paired, between flat stretches of odd and even length. */
static void small_steps_read_back(void **state)
{
    (void)state;
    for (int most = 1; most <= 9; most++) {
        struct image image = pattern_image(PATTERN_FLAT, (struct shape){20000 + most, 1, 1, 8});
        for (int x = 1; x < image.shape.width; x++) {
            const int step = x % 101 < x / 101 % 20 ? 0 : random_between(-most, most - 1);
            image.pixels[x] = (uint8_t)(image.pixels[x - 1] + step);
        }
        check_fast(&image);
        image_free(&image);
    }
}

/* Tiny steps that are this rare have long codes, and four still travel as one token. */
static void a_smooth_stretch_in_a_rough_picture_reads_back(void **state)
{
    (void)state;
    struct image image = pattern_image(PATTERN_FLAT, (struct shape){60000, 3, 1, 8});
    for (int y = 0; y < 3; y++)
        for (int x = 1; x < image.shape.width; x++) {
            const int step =
                y == 1 && x < 130 ? x % 5 - 2 : 20 + __builtin_ctz(random_bits() | 256);
            image_row(&image, y)[x] = (uint8_t)(image_row(&image, y)[x - 1] + step);
        }
    check_fast(&image);
    image_free(&image);
}

static void threads_change_nothing(void **state)
{
    (void)state;
    const enum pattern patterns[] = {PATTERN_NOISE, PATTERN_SMOOTH};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct image image = pattern_image(patterns[i], SEVERAL_STRIPS);
        for (enum compression kind = COMPRESSION_FAST; kind <= COMPRESSION_SMALL; kind++) {
            struct test_work work;
            test_work_init(&work, 4, LONG_MAX);
            const struct buffer file = encode(&image, kind, simd_best(), &NO_COLOUR, &work.work);
            assert_png_holds(view(file), &image);
            assert_same_file(file, encode(&image, kind, simd_best(), &NO_COLOUR, NULL));
            memory_free(file.data);
        }
        image_free(&image);
    }
}

static void stops_when_told(void **state)
{
    (void)state;
    struct image image = pattern_image(PATTERN_FLAT, SEVERAL_STRIPS);
    for (enum compression kind = COMPRESSION_FAST; kind <= COMPRESSION_SMALL; kind++) {
        for (long checks = 0; checks < 20; checks++) {
            struct writer writer = {{.compression = kind}, image.shape, .colour = &NO_COLOUR};
            struct test_work work;
            test_work_init(&work, 1 + checks % 3, checks);
            struct error error;
            assert_false(png_write(&writer, &image, &work.work, &error));
            assert_int_equal(error.code, ERROR_STOPPED);
            assert_null(writer.file.data);
        }
    }
    image_free(&image);
}

static double size_beside_zlib(enum pattern pattern, enum compression compression, int strategy)
{
    struct image image = pattern_image(pattern, SEVERAL_STRIPS);
    const struct buffer file = encode(&image, compression, simd_best(), &NO_COLOUR, NULL);
    const double ratio =
        (double)file.size / (double)size_by_zlib(view(file), image.shape, strategy);
    memory_free(file.data);
    image_free(&image);
    return ratio;
}

static void sizes_are_near_zlibs(void **state)
{
    (void)state;
    assert_true(size_beside_zlib(PATTERN_SMOOTH, COMPRESSION_FAST, Z_RLE) < 1.02);
    assert_true(size_beside_zlib(PATTERN_NOISE, COMPRESSION_FAST, Z_RLE) < 1.001);
    assert_true(size_beside_zlib(PATTERN_SMOOTH, COMPRESSION_SMALL, Z_FILTERED) < 1.01);
}

static void assert_chunk(struct buffer file, const char *type, const uint8_t *data, size_t size)
{
    const struct bytes chunk = png_chunk(view(file), type);
    assert_int_equal(chunk.size, size);
    assert_memory_equal(chunk.data, data, size);
    assert_true(chunk.data < png_chunk(view(file), "IDAT").data);
}

static void assert_profile(struct buffer file, struct buffer profile)
{
    const struct bytes chunk = png_chunk(view(file), "iCCP");
    assert_non_null(chunk.data);
    const size_t name = strlen((const char *)chunk.data);
    assert_in_range(name, 1, 79);
    assert_int_equal(chunk.data[name + 1], 0);
    uLongf size = profile.size;
    uint8_t *inflated = memory_alloc(size);
    assert_int_equal(uncompress(inflated, &size, chunk.data + name + 2, chunk.size - name - 2),
                     Z_OK);
    assert_same_file(profile, (struct buffer){inflated, size});
}

static void carries_the_colour_chunks_that_fit(void **state)
{
    (void)state;
    uint8_t icc[20000];
    for (size_t i = 0; i < sizeof icc; i++)
        icc[i] = (uint8_t)random_bits();
    store_be32(icc, sizeof icc);
    memcpy(icc + 12, "mntrRGB XYZ ", sizeof "mntrRGB XYZ ");
    memcpy(icc + 36, "acsp", sizeof "acsp");
    const struct colour_info colour = {
        .icc = {icc, sizeof icc},
        .has_cicp = true,
        .has_srgb = true,
        .has_gama = true,
        .has_chrm = true,
        .cicp = {12, 13, 0, 1},
        .srgb = {1},
        .gama = {0, 0, 0xb1, 0x8f},
        .chrm = {[2] = 0x7a, [31] = 0x70},
    };
    for (int channels = 1; channels <= 4; channels++) {
        struct image image = random_image((struct shape){3, 2, channels, 8});
        const struct buffer file = encode(&image, COMPRESSION_FAST, simd_best(), &colour, NULL);
        assert_png_holds(view(file), &image);
        assert_true(png_chunk(view(file), "IDAT").data - PNG_CHUNK_PREFIX_BYTES <=
                    file.data + png_head_bound(&colour));
        assert_chunk(file, "cICP", colour.cicp, sizeof colour.cicp);
        assert_chunk(file, "gAMA", colour.gama, sizeof colour.gama);
        assert_chunk(file, "cHRM", colour.chrm, sizeof colour.chrm);
        if (channels >= 3)
            assert_profile(file, colour.icc);
        else
            assert_chunk(file, "sRGB", colour.srgb, sizeof colour.srgb);
        assert_null(png_chunk(view(file), channels >= 3 ? "sRGB" : "iCCP").data);
        memory_free(file.data);
        image_free(&image);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_reads_back_and_is_the_same_at_every_simd_level),
        cmocka_unit_test(small_reads_back),
        cmocka_unit_test(runs_of_every_length_read_back),
        cmocka_unit_test(small_steps_read_back),
        cmocka_unit_test(a_smooth_stretch_in_a_rough_picture_reads_back),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(stops_when_told),
        cmocka_unit_test(sizes_are_near_zlibs),
        cmocka_unit_test(carries_the_colour_chunks_that_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
