/* What holds for every format: round trips, cuts, stopping and memory bounds. */
#include <string.h>

#include "codec/parse.h"
#include "tests/unit/codec/codec_check.h"
#include "tests/unit/png_check.h"

extern const struct codec png_codec, jpeg_codec, webp_codec, bmp_codec, gif_codec;

static const struct file_options outputs[] = {
    {.codec = &png_codec},
    {.codec = &png_codec, .compression = COMPRESSION_SMALL},
    {.codec = &bmp_codec},
    {.codec = &webp_codec, .lossless = true},
    {.codec = &webp_codec, .quality = 90},
    {.codec = &webp_codec, .quality = 100},
    {.codec = &jpeg_codec, .quality = 90},
    {.codec = &jpeg_codec, .quality = 100},
    {.codec = &gif_codec},
};
enum { LOSSLESS_OUTPUTS = 4 };

/* Two pixels square, in the order red, green, blue, white. */
static const uint8_t gif[] = "GIF89a\2\0\2\0\x81\0\0"
                             "\xff\0\0\0\xff\0\0\0\xff\xff\xff\xff"
                             ",\0\0\0\0\2\0\2\0\0"
                             "\2\3\x44\x34\x05\0;";
static const uint8_t ppm[] = "P6 2 2 # comment\n3\n\3\0\0\0\3\0\0\0\3\3\3\3";
static const uint8_t rle4[] = "BM\0\0\0\0\0\0\0\0\x46\0\0\0"
                              "\x28\0\0\0\2\0\0\0\2\0\0\0\1\0\4\0\2\0\0\0"
                              "\0\0\0\0\0\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0"
                              "\0\0\xff\0\0\xff\0\0\xff\0\0\0\xff\xff\xff\0"
                              "\2\x23\0\0\2\x01\0\1";

static void hand_built_files_whole_and_cut(void **state)
{
    (void)state;
    /* The GIF's last pixel ends with its second byte of codes. The third has only the end code. */
    const struct {
        struct bytes file;
        size_t optional;
    } cases[] = {{LITERAL(gif), 3}, {LITERAL(ppm), 0}, {LITERAL(rle4), 2}};
    uint8_t rows[2][IMAGE_ROW_ALIGNMENT] = {{255, 0, 0, 0, 255, 0}, {0, 0, 255, 255, 255, 255}};
    const struct image want = image_at(rows, (struct shape){2, 2, 3, 8});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_decodes_to(cases[i].file, &want, 0);
        assert_cuts_are_refused(cases[i].file, cases[i].optional);
        struct test_work work;
        struct image image;
        test_work_init(&work, 1, 0);
        assert_int_equal(try_decode(cases[i].file, &work.work, &image), ERROR_STOPPED);
    }
}

static void lossless_formats_round_trip(void **state)
{
    (void)state;
    for (size_t trial = 0; trial < 60; trial++) {
        struct shape shape = random_shape(40);
        shape.channels = random_between(3, 4);
        shape.depth = 8;
        struct image image = random_image(shape);
        set_sample(&image, shape.channels - 1, 0, 100); /* Neither all opaque nor all clear. */
        const struct buffer file = encode_or_fail(&image, outputs[trial % LOSSLESS_OUTPUTS]);
        assert_decodes_to(bytes_of(file), &image, 0);
        memory_free(file.data);
        image_free(&image);
    }
}

static void every_cut_of_bmp_and_webp_is_refused(void **state)
{
    (void)state;
    for (size_t i = 0; i < 4 * COUNT_OF(outputs); i++) {
        const struct file_options options = outputs[i / 4];
        if (options.codec != &bmp_codec && options.codec != &webp_codec)
            continue;
        struct image image = random_image((struct shape){12, 7, 1 + (int)(i % 4), 8});
        const struct buffer file = encode_or_fail(&image, options);
        /* A WebP's last byte may be padding. */
        const size_t size = file.size - (options.codec == &webp_codec);
        struct image cut;
        for (size_t kept = 12; kept < size; kept++)
            assert_int_equal(try_decode((struct bytes){file.data, kept}, NULL, &cut),
                             ERROR_CORRUPT_IMAGE);
        memory_free(file.data);
        image_free(&image);
    }
}

static void work_stops_midway(void **state)
{
    (void)state;
    const struct colour_info colour = {0};
    struct image image = random_image((struct shape){1000, 800, 3, 8}), decoded;
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        struct test_work work;
        struct writer writer;
        struct error error;
        test_work_init(&work, 1, 2);
        assert_true(writer_open(&writer, &outputs[i], image.shape, &colour, &error));
        assert_false(writer_write(&writer, &image, &work.work, &error));
        assert_int_equal(error.code, ERROR_STOPPED);

        const struct buffer file = encode_or_fail(&image, outputs[i]);
        test_work_init(&work, 1, 2);
        assert_int_equal(try_decode(bytes_of(file), &work.work, &decoded), ERROR_STOPPED);
        memory_free(file.data);
    }
    image_free(&image);
}

static void check_memory_bounds(const struct image *image, const struct file_options *options)
{
    const struct colour_info colour = {0};
    struct heap_watch watch;
    struct writer writer;
    struct error error;
    assert_true(writer_open(&writer, options, image->shape, &colour, &error));
    heap_watch_start(&watch);
    assert_true(writer_write(&writer, image, &watch.work, &error));
    const struct buffer file = writer.file;
    assert_in_range(watch.peak + file.size, 1, writer_bytes(&writer, 1));
    assert_scratch_is_enough(bytes_of(file));
    memory_free(file.data);
}

/* Random black and white is the most that a lossy coder can be made to spend. */
static void noise_stays_within_the_memory_bounds(void **state)
{
    (void)state;
    for (int channels = 1; channels <= 4; channels++) {
        struct image image = pattern_image(PATTERN_NOISE, (struct shape){700, 400, channels, 8});
        for (size_t i = 0; i < COUNT_OF(outputs); i++) {
            for (size_t at = 0; i == LOSSLESS_OUTPUTS && at < shape_bytes(image.shape); at++)
                image.pixels[at] = image.pixels[at] < 128 ? 0 : 255;
            if (outputs[i].codec != &jpeg_codec || !shape_has_alpha(image.shape))
                check_memory_bounds(&image, &outputs[i]);
        }
        image_free(&image);
    }
}

static void orientation_is_read_in_either_byte_order(void **state)
{
    (void)state;
    const struct bytes big = LITERAL("Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0");
    const struct bytes little = LITERAL("II*\0\x08\0\0\0\x09\0\x12\1\4\0\1\0\0\0\3\0\0\0");
    assert_int_equal(exif_orientation(big), 6);
    assert_int_equal(exif_orientation(little), 3);
    for (size_t size = 0; size < big.size; size++)
        assert_int_equal(exif_orientation((struct bytes){big.data, size}), 1);
    assert_int_equal(exif_orientation(LITERAL("MM\0*\xff\xff\xff\xff")), 1);
    assert_int_equal(exif_orientation(LITERAL("MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\x09\0\0")),
                     1);
}

static bool holds(const struct codec *codec, struct shape shape, struct error *error)
{
    struct writer writer;
    return writer_open(&writer, &(struct file_options){.codec = codec}, shape, NULL, error);
}

static void each_format_limits_its_output(void **state)
{
    (void)state;
    struct error error;
    assert_true(holds(&png_codec, (struct shape){65535, 65535, 4, 16}, &error));
    assert_true(holds(&jpeg_codec, (struct shape){65500, 1, 3, 8}, &error));
    assert_false(holds(&jpeg_codec, (struct shape){1, 65501, 3, 8}, &error));
    assert_true(holds(&webp_codec, (struct shape){1, 16383, 3, 8}, &error));
    assert_false(holds(&webp_codec, (struct shape){16384, 1, 3, 8}, &error));
    assert_false(holds(&bmp_codec, (struct shape){32768, 32768, 4, 8}, &error));
    assert_int_equal(error.code, ERROR_IMAGE_TOO_LARGE);
}

static void a_reader_gives_the_same_frame_again(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){40, 30, 3, 8});
    for (size_t i = 0; i <= COUNT_OF(outputs); i++) {
        const struct buffer file =
            i < COUNT_OF(outputs) ? encode_or_fail(&image, outputs[i]) : (struct buffer){0};
        struct reader reader;
        struct error error;
        assert_true(reader_open(&reader, file.data ? bytes_of(file) : LITERAL(gif), NULL, &error));
        struct image first = random_image(reader.info.shape),
                     second = random_image(reader.info.shape);
        assert_true(reader_read(&reader, &first, NULL, &error));
        assert_true(reader_read(&reader, &second, NULL, &error));
        assert_images_match(&first, &second, 0, reader.codec->name);
        reader_close(&reader);
        image_free(&first);
        image_free(&second);
        memory_free(file.data);
    }
    image_free(&image);
}

static void an_unknown_file_is_told_every_format_in_the_table(void **state)
{
    (void)state;
    struct reader reader;
    struct error error;
    assert_false(reader_open(&reader, LITERAL("no picture"), NULL, &error));
    for (const struct codec *const *codec = codecs; *codec; codec++) {
        const char *kinds = (*codec)->readable_kinds;
        const bool named = strstr(error.detail, kinds ? kinds : (*codec)->title) != NULL;
        assert_int_equal(named, codec_reads(*codec));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hand_built_files_whole_and_cut),
        cmocka_unit_test(lossless_formats_round_trip),
        cmocka_unit_test(every_cut_of_bmp_and_webp_is_refused),
        cmocka_unit_test(work_stops_midway),
        cmocka_unit_test(noise_stays_within_the_memory_bounds),
        cmocka_unit_test(orientation_is_read_in_either_byte_order),
        cmocka_unit_test(each_format_limits_its_output),
        cmocka_unit_test(a_reader_gives_the_same_frame_again),
        cmocka_unit_test(an_unknown_file_is_told_every_format_in_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
