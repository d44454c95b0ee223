/* The device must itself decode every ordinary PNG, to the pixels that libpng gives. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "tests/unit/codec/codec_check.h"
#include "tests/unit/gpu/png/device_decode.h"
#include "tests/unit/gpu/require_gpu.h"

/* Large enough for several blocks, stretches, groups and bands. */
static const struct png_kind medium = {401, 203, 2, 8, false};

static void assert_file_decodes(struct buffer file, const char *what)
{
    struct image want = libpng_read(file), got;
    if (!decode_png_on_gpu(file, &got))
        fail_msg("%s, %dx%d, was left to the host", what, want.shape.width, want.shape.height);
    assert_images_match(&got, &want, 0, what);
    image_free(&got);
    image_free(&want);
}

/* Frees the stream. */
static void assert_decodes(struct png_kind kind, struct buffer stream, size_t idat_bytes,
                           const char *what)
{
    const struct buffer file = png_file_of(kind, stream, idat_bytes);
    assert_file_decodes(file, what);
    free(file.data);
    free(stream.data);
}

static void assert_zlib_decodes(struct png_kind kind, struct buffer rows, struct zlib_recipe recipe)
{
    char what[80];
    snprintf(what, sizeof what, "type %d of %d bits, at level %d with strategy %d",
             kind.colour_type, kind.bits, recipe.level, recipe.strategy);
    assert_decodes(kind, zlib_stream(rows, recipe), 8192, what);
}

static void every_kind_filter_and_odd_size(void **state)
{
    (void)state;
    require_gpu();
    static const int kinds[][2] = {{0, 1}, {0, 2}, {0, 4}, {0, 8}, {0, 16}, {2, 8}, {2, 16}, {3, 1},
                                   {3, 2}, {3, 4}, {3, 8}, {4, 8}, {4, 16}, {6, 8}, {6, 16}};
    for (size_t trial = 0; trial < 12 * COUNT_OF(kinds); trial++) {
        const int *type = kinds[trial % COUNT_OF(kinds)], variant = (int)(trial / COUNT_OF(kinds));
        const int most = variant < 10 ? 130 : 5;
        const struct png_kind kind = {random_between(1, most), random_between(1, most), type[0],
                                      type[1], variant % 2};
        const struct buffer rows = photo_rows(kind, variant < 6 ? MAX(variant - 1, 0) : ANY_FILTER);
        assert_zlib_decodes(kind, rows, (struct zlib_recipe){.level = 6});
        free(rows.data);
    }
}

static void the_longest_sides(void **state)
{
    (void)state;
    require_full_size();
    const struct png_kind kinds[] = {{IMAGE_MAX_SIDE, 2, 6, 8, false},
                                     {1, IMAGE_MAX_SIDE, 0, 8, false}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const struct buffer rows = photo_rows(kinds[i], 4);
        assert_zlib_decodes(kinds[i], rows, (struct zlib_recipe){.level = 1});
        free(rows.data);
    }
}

static void zlib_at_every_level_and_strategy(void **state)
{
    (void)state;
    require_gpu();
    const struct buffer rows = photo_rows(medium, ANY_FILTER);
    for (int level = 0; level <= 9; level += SIZED(1, 9))
        for (int strategy = Z_DEFAULT_STRATEGY; strategy <= Z_FIXED; strategy++)
            assert_zlib_decodes(
                medium, rows, (struct zlib_recipe){level, strategy, .memory_level = 5 + level / 2});
    free(rows.data);
}

static void libdeflate_at_every_level(void **state)
{
    (void)state;
    require_gpu();
    const struct buffer rows = photo_rows(medium, ANY_FILTER);
    for (int level = 0; level <= 12; level += SIZED(1, 4))
        assert_decodes(medium, libdeflate_stream(rows, level), SIZE_MAX / 2, "libdeflate");
    free(rows.data);
}

static void every_pattern_from_every_encoder(void **state)
{
    (void)state;
    require_gpu();
    const struct zlib_recipe opencv = {.level = 1, .strategy = Z_RLE};
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const struct buffer rows = pattern_rows(medium, pattern, 1);
        assert_zlib_decodes(medium, rows, opencv);
        assert_zlib_decodes(medium, rows, (struct zlib_recipe){.level = 6});
        assert_decodes(medium, libdeflate_stream(rows, 6), 65536, "libdeflate");
        free(rows.data);

        struct image image =
            pattern_image(pattern, (struct shape){SIZED(517, 131), SIZED(301, 67), 4, 8});
        for (enum compression effort = COMPRESSION_FAST; effort <= COMPRESSION_SMALL; effort++) {
            const struct buffer file = encode_or_fail(
                &image, (struct file_options){codec_named("png"), .compression = effort});
            assert_file_decodes(file, "our own");
            memory_free(file.data);
        }
        image_free(&image);
    }
}

static void a_stream_of_one_block(void **state)
{
    (void)state;
    require_gpu();
    const struct buffer photo = photo_rows(medium, 4),
                        noise = pattern_rows(medium, PATTERN_NOISE, 4);
    for (int dynamic = 0; dynamic <= 1; dynamic++) {
        assert_decodes(medium, one_block_stream(photo, dynamic), SIZE_MAX / 2, "one block");
        assert_decodes(medium, one_block_stream(noise, dynamic), SIZE_MAX / 2, "a block of noise");
    }
    free(photo.data);
    free(noise.data);
}

/* One token over and over never synchronises, and every byte copies the one before it. */
static void a_large_flat_picture(void **state)
{
    (void)state;
    require_gpu();
    const struct png_kind kind = {2100, SIZED(1400, 300), 2, 8, false};
    const size_t size = (size_t)kind.height * (1 + 3 * 2100);
    const struct buffer rows = {calloc(size, 1), size};
    assert_zlib_decodes(kind, rows, (struct zlib_recipe){.level = 6});
    free(rows.data);
}

static void flushes_and_blocks_of_mixed_types(void **state)
{
    (void)state;
    require_gpu();
    const struct buffer rows = photo_rows(medium, ANY_FILTER);
    const int flushes[] = {Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_BLOCK};
    for (size_t i = 0; i < COUNT_OF(flushes); i++) {
        struct zlib_recipe recipe = {6, .flush_bytes = 6000, .flush = flushes[i]};
        assert_zlib_decodes(medium, rows, recipe);
        recipe.flush_bytes = 21000;
        recipe.wavers = true;
        assert_zlib_decodes(medium, rows, recipe);
    }
    free(rows.data);
}

/* The search finds the headers of the inner stream, and all of them are false. */
static void a_deflate_stream_stored_as_pixels(void **state)
{
    (void)state;
    require_gpu();
    const struct png_kind kind = {16000, 1, 2, 8, false};
    const struct buffer photo = photo_rows(medium, 0), rows = photo_rows(kind, 0);
    const struct buffer inner = zlib_stream(photo, (struct zlib_recipe){6, .memory_level = 4});
    memcpy(rows.data + 1, inner.data, MIN(inner.size, rows.size - 1));
    assert_zlib_decodes(kind, rows, (struct zlib_recipe){.level = 0});
    free(photo.data);
    free(rows.data);
    free(inner.data);
}

static void idats_of_any_size(void **state)
{
    (void)state;
    require_gpu();
    const struct png_kind small = {37, 21, 2, 8, false};
    const struct buffer few = photo_rows(small, ANY_FILTER), many = photo_rows(medium, ANY_FILTER);
    const size_t sizes[] = {0, 4095, 4096, 4097, 12289};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_decodes(medium, libdeflate_stream(many, 1), sizes[i], "many IDATs");
    assert_decodes(small, libdeflate_stream(few, 1), 1, "an IDAT for each byte");
    free(few.data);
    free(many.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_filter_and_odd_size),
        cmocka_unit_test(the_longest_sides),
        cmocka_unit_test(zlib_at_every_level_and_strategy),
        cmocka_unit_test(libdeflate_at_every_level),
        cmocka_unit_test(every_pattern_from_every_encoder),
        cmocka_unit_test(a_stream_of_one_block),
        cmocka_unit_test(a_large_flat_picture),
        cmocka_unit_test(flushes_and_blocks_of_mixed_types),
        cmocka_unit_test(a_deflate_stream_stored_as_pixels),
        cmocka_unit_test(idats_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
