/* Our Huffman decoder inside libjpeg, against libjpeg's own. */
#include <stdlib.h>

#include "codec/jpeg/entropy.h"
#include "tests/unit/codec/codec_check.h"
#include "tests/unit/draws.h"
#include "tests/unit/jpeg_files.h"

/* False if it doubted the data. */
static bool read_with_own_decoder(struct bytes file, const struct image *image)
{
    static struct jpeg_guard guard; /* Static, so that they keep their values through longjmp(). */
    static struct jpeg_decompress_struct jpeg;
    struct error error;
    guard.doubted = false;
    jpeg.err = jpeg_guard_init(&guard, &error);
    if (setjmp(guard.escape) == 0) {
        jpeg_create_decompress(&jpeg);
        jpeg_mem_src(&jpeg, file.data, file.size);
        jpeg_read_header(&jpeg, TRUE);
        jpeg_start_decompress(&jpeg);
        assert_true(jpeg_replace_entropy_decoder(&jpeg));
        for (int y = 0; y < image->shape.height; y++)
            jpeg_read_scanlines(&jpeg, &(JSAMPROW){image_row(image, y)}, 1);
    } else {
        assert_true(guard.doubted);
    }
    jpeg_destroy_decompress(&jpeg);
    return !guard.doubted;
}

/* Its top rows are noise, which fills blocks to their last coefficient and makes the file long
 * enough for our decoder to take. */
static struct buffer random_file(struct image *image)
{
    const int channels = (int[]){1, 3, 3, 4}[random_between(0, 3)];
    *image = random_image(
        (struct shape){random_between(200, 260), random_between(120, 170), channels, 8});
    for (int y = 0; y < 100; y++)
        for (int i = 0; i < image->shape.width * channels; i++)
            set_sample(image, i, y, one_in(2) ? 0 : 255);
    const struct jpeg_recipe recipe = {
        .quality = one_in(4) ? 100 : random_between(20, 99),
        .across = random_between(1, 3),
        .down = random_between(1, 2),
        .restart_interval = one_in(2) ? 0 : (unsigned)random_magnitude(1, 1000),
        .optimise = one_in(2),
    };
    return libjpeg_write(image, recipe);
}

static void sound_files_are_never_doubted_and_give_libjpegs_pixels(void **state)
{
    (void)state;
    for (int trial = 0; trial < 60; trial++) {
        struct image want;
        const struct buffer file = random_file(&want);
        struct image got = random_image(want.shape);
        assert_int_equal(libjpeg_read(bytes_of(file), &want), 0);
        assert_true(read_with_own_decoder(bytes_of(file), &got));
        assert_images_match(&got, &want, 0, "a sound file");
        free(file.data);
        image_free(&got);
        image_free(&want);
    }
}

static void damage_is_doubted_unless_libjpeg_reads_it_alike(void **state)
{
    (void)state;
    int doubted = 0, taken = 0;
    for (int trial = 0; trial < 12; trial++) {
        struct image want;
        const struct buffer file = random_file(&want);
        struct image got = random_image(want.shape);
        for (int change = 0; change < 20; change++) {
            uint8_t *byte = file.data + random_between(1000, (int)file.size - 1), was = *byte;
            *byte = one_in(4) ? 0xff : was ^ 1 << random_between(0, 7);
            if (read_with_own_decoder(bytes_of(file), &got)) {
                assert_int_equal(libjpeg_read(bytes_of(file), &want), 0);
                assert_images_match(&got, &want, 0, "a changed file");
                taken++;
            } else {
                doubted++;
            }
            *byte = was;
        }
        const size_t cut = (size_t)random_between(1, trial % 2 ? 4 : 200);
        assert_false(read_with_own_decoder((struct bytes){file.data, file.size - cut}, &got));
        free(file.data);
        image_free(&got);
        image_free(&want);
    }
    assert_true(doubted > 0 && taken > 0);
}

static void a_doubted_file_gets_libjpegs_verdict(void **state)
{
    (void)state;
    struct image want = random_image((struct shape){150, 100, 3, 8});
    const struct buffer file = libjpeg_write(&want, (struct jpeg_recipe){0});
    const struct bytes no_end_marker = {file.data, file.size - 2};
    assert_false(read_with_own_decoder(no_end_marker, &want));
    libjpeg_read(bytes_of(file), &want);
    assert_decodes_to(no_end_marker, &want, 0);
    assert_refused((struct bytes){file.data, file.size - 100}, ERROR_CORRUPT_IMAGE);
    free(file.data);
    image_free(&want);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_files_are_never_doubted_and_give_libjpegs_pixels),
        cmocka_unit_test(damage_is_doubted_unless_libjpeg_reads_it_alike),
        cmocka_unit_test(a_doubted_file_gets_libjpegs_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
