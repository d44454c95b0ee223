/* Our decoder of progressive scans inside libjpeg, against libjpeg's own. */
#include <stdlib.h>

#include "codec/jpeg/progressive_rows.h"
#include "tests/unit/codec/codec_check.h"
#include "tests/unit/draws.h"
#include "tests/unit/jpeg_scripts.h"

/* False if it left the file to libjpeg. */
static bool read_with_own_decoder(struct bytes file, const struct image *image)
{
    static struct jpeg_guard guard; /* Static, so that they keep their values through longjmp(). */
    static struct jpeg_decompress_struct jpeg;
    static struct jpeg_progressive_rows rows;
    static bool read;
    struct error error;
    read = false;
    jpeg.err = jpeg_guard_init(&guard, &error);
    if (setjmp(guard.escape) == 0) {
        jpeg_create_decompress(&jpeg);
        jpeg_mem_src(&jpeg, file.data, file.size);
        jpeg_read_header(&jpeg, TRUE);
        if ((int)jpeg.image_width == image->shape.width &&
            (int)jpeg.image_height == image->shape.height &&
            jpeg_start_progressive_rows(&rows, &jpeg, file)) {
            for (int y = 0; y < image->shape.height; y++)
                jpeg_read_scanlines(&jpeg, &(JSAMPROW){image_row(image, y)}, 1);
            read = true;
        }
    }
    jpeg_destroy_decompress(&jpeg);
    jpeg_free_progressive_rows(&rows);
    return read;
}

/* Large enough for our decoder to take. Its top is noise, which fills blocks to their last
 * coefficient; below, a few specks leave runs of blocks with nothing but corrections. */
static struct buffer random_file(struct image *image)
{
    const int channels = one_in(5) ? 1 : 3;
    const struct shape shape = {random_between(600, 660), random_between(520, 560), channels, 8};
    *image = random_image(shape);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape.width * channels; i++)
            set_sample(image, i, y, (y < 20 ? one_in(2) : one_in(999)) ? 255 : y / 4);
    const struct jpeg_recipe recipe = {
        .quality = one_in(4) ? 100 : random_between(20, 99),
        .across = random_between(1, 2),
        .down = channels == 1 ? 1 : random_between(1, 2),
        .restart_interval = one_in(2) ? 0 : (unsigned)random_magnitude(20, 1000),
    };
    return libjpeg_write_progressive(image, recipe);
}

static void any_legal_script_gives_libjpegs_pixels(void **state)
{
    (void)state;
    for (int trial = 0; trial < 30; trial++) {
        struct image want;
        const struct buffer file = random_file(&want);
        struct image got = random_image(want.shape);
        assert_int_equal(libjpeg_read(bytes_of(file), &want), 0);
        assert_true(read_with_own_decoder(bytes_of(file), &got));
        assert_images_match(&got, &want, 0, "a sound file");
        assert_decodes_to(bytes_of(file), &want, 0);
        free(file.data);
        image_free(&got);
        image_free(&want);
    }
}

static void damage_is_left_to_libjpeg_unless_it_reads_it_alike(void **state)
{
    (void)state;
    int left = 0, taken = 0;
    for (int trial = 0; trial < 6; trial++) {
        struct image want;
        const struct buffer file = random_file(&want);
        struct image got = random_image(want.shape);
        for (int change = 0; change < 25; change++) {
            const struct buffer altered = altered_copy(file);
            if (read_with_own_decoder(bytes_of(altered), &got)) {
                libjpeg_read(bytes_of(altered), &want);
                assert_images_match(&got, &want, 0, "a changed file");
                taken++;
            } else {
                left++;
            }
            free(altered.data);
        }
        assert_refused((struct bytes){file.data, file.size / 2}, ERROR_CORRUPT_IMAGE);
        free(file.data);
        image_free(&got);
        image_free(&want);
    }
    assert_true(left > 0 && taken > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_legal_script_gives_libjpegs_pixels),
        cmocka_unit_test(damage_is_left_to_libjpeg_unless_it_reads_it_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
