/* Our inverse DCT, upsampling and colour conversion, against libjpeg's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/jpeg/coefficients.h"
#include "codec/jpeg/entropy.h"
#include "codec/jpeg/pixel_routines.h"
#include "codec/jpeg/pixels.h"
#include "codec/jpeg/segments.h"
#include "tests/unit/codec/codec_check.h"
#include "tests/unit/draws.h"
#include "tests/unit/jpeg_files.h"

static void skip_without_avx2(void)
{
    if (simd_best() < SIMD_AVX2)
        skip();
}

static void ignore_progress(j_common_ptr jpeg)
{
    (void)jpeg;
}

static JBLOCKROW stored_row(j_decompress_ptr jpeg, int component, size_t y)
{
    return jpeg_coefficient_row(jpeg->client_data, component, y);
}

/* False if it doubted the data. */
static bool read_with_own_pixels(struct bytes file, const struct image *image, enum simd_level simd)
{
    static struct jpeg_guard guard; /* Static, so that they keep their values through longjmp(). */
    static struct jpeg_decompress_struct jpeg;
    static struct jpeg_coefficients stored;
    struct error error;
    guard.doubted = false;
    jpeg.err = jpeg_guard_init(&guard, &error);
    if (setjmp(guard.escape) == 0) {
        jpeg_create_decompress(&jpeg);
        jpeg.progress = &(struct jpeg_progress_mgr){.progress_monitor = ignore_progress};
        jpeg_mem_src(&jpeg, file.data, file.size);
        jpeg_read_header(&jpeg, TRUE);
        const bool many_scans = jpeg_has_multiple_scans(&jpeg);
        jpeg_lend_coefficients(&stored, &jpeg);
        jpeg_start_decompress(&jpeg);
        assert_true(many_scans || jpeg_replace_entropy_decoder(&jpeg));
        assert_true(jpeg_can_make_pixels(&jpeg, simd));
        jpeg_make_pixels(&jpeg, many_scans ? stored_row : NULL, image, simd);
    } else {
        assert_true(guard.doubted);
    }
    jpeg_destroy_decompress(&jpeg);
    jpeg_free_coefficients(&stored);
    return !guard.doubted;
}

static struct buffer random_file(const struct image *image, int quality, int coding)
{
    const int across = random_between(1, 2);
    const struct jpeg_recipe recipe = {quality, across, random_between(1, across),
                                       .coding = coding};
    return libjpeg_write(image, recipe);
}

/* Frees the file. */
static void assert_same_as_libjpeg(struct buffer file, struct image *want)
{
    assert_int_equal(libjpeg_read(bytes_of(file), want), 0);
    for (enum simd_level simd = SIMD_AVX2; simd <= simd_best(); simd++) {
        struct image got = random_image(want->shape);
        assert_true(read_with_own_pixels(bytes_of(file), &got, simd));
        assert_images_match(&got, want, 0, simd_name(simd));
        image_free(&got);
    }
    free(file.data);
    image_free(want);
}

static void stored_coefficients_give_libjpegs_pixels_at_any_size(void **state)
{
    (void)state;
    skip_without_avx2();
    for (int width = 5; width < 300; width++) {
        struct image image = random_image((struct shape){width, random_between(1, 50), 3, 8});
        const int coding = one_in(2) ? PROGRESSIVE : SCAN_EACH;
        assert_same_as_libjpeg(random_file(&image, random_between(1, 100), coding), &image);
    }
}

/* Noise of the extreme levels overshoots the most, and makes the scan long enough to be taken. */
static void a_single_scan_gives_libjpegs_pixels(void **state)
{
    (void)state;
    skip_without_avx2();
    for (int trial = 0; trial < 30; trial++) {
        struct image image =
            random_image((struct shape){random_between(200, 600), random_between(100, 140), 3, 8});
        for (int y = 0; y < 80; y++)
            for (int i = 0; i < image.shape.width * 3; i++)
                set_sample(&image, i, y, one_in(2) ? 0 : 255);
        const int coding = one_in(2) ? RESTARTS : 0;
        assert_same_as_libjpeg(random_file(&image, random_between(30, 100), coding), &image);
    }
}

/* Larger quantisers in the header make coefficients that no picture has. */
static void overflowing_coefficients_are_left_to_libjpeg(void **state)
{
    (void)state;
    skip_without_avx2();
    int doubted = 0;
    enum { TRIALS = 100 };
    for (int trial = 0; trial < TRIALS; trial++) {
        struct image want = random_image((struct shape){40, 24, 3, 8});
        struct image got = random_image(want.shape);
        const struct buffer file = random_file(&want, 100, PROGRESSIVE);
        uint8_t *table = memmem(file.data, file.size, (uint8_t[]){0xff, MARKER_DQT}, 2);
        for (int change = 0; change < 3; change++)
            table[5 + random_between(0, 63)] = (uint8_t)random_magnitude(1, 255);
        libjpeg_read(bytes_of(file), &want);
        doubted += !read_with_own_pixels(bytes_of(file), &got, simd_best());
        assert_decodes_to(bytes_of(file), &want, 0);
        free(file.data);
        image_free(&got);
        image_free(&want);
    }
    assert_in_range(doubted, 1, TRIALS - 1);
}

#ifdef __x86_64__
/* JFIF's formula, with its constants rounded to 16 fractional bits as libjpeg rounds them. */
static int jfif_level(int luma, int cb, double cb_weight, int cr, double cr_weight)
{
    const long offset =
        (cb - 128) * lround(cb_weight * 65536) + (cr - 128) * lround(cr_weight * 65536);
    return CLAMP(luma + (int)((offset + 32768) >> 16), 0, 255);
}

static void every_chroma_is_converted_exactly(void **state)
{
    (void)state;
    skip_without_avx2();
    uint8_t planes[3][256 + JPEG_ROW_SLACK] = {0}, pixels[256][3];
    const struct jpeg_sample_rows rows = {planes[0], .near = {planes[1], planes[2]}};
    for (int x = 0; x < 256; x++)
        planes[2][x] = (uint8_t)x;
    for (int luma = 0; luma < 256; luma += 51) {
        for (int cb = 0; cb < 256; cb++) {
            memset(planes[0], luma, 256);
            memset(planes[1], cb, 256);
            jpeg_pixel_routines_avx2.paint_row(pixels[0], &rows, 256);
            for (int cr = 0; cr < 256; cr++) {
                assert_int_equal(pixels[cr][0], jfif_level(luma, cb, 0, cr, 1.402));
                assert_int_equal(pixels[cr][1], jfif_level(luma, cb, -0.34414, cr, -0.71414));
                assert_int_equal(pixels[cr][2], jfif_level(luma, cb, 1.772, cr, 0));
            }
        }
    }
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_coefficients_give_libjpegs_pixels_at_any_size),
        cmocka_unit_test(a_single_scan_gives_libjpegs_pixels),
        cmocka_unit_test(overflowing_coefficients_are_left_to_libjpeg),
#ifdef __x86_64__
        cmocka_unit_test(every_chroma_is_converted_exactly),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
