/* The kinds of JPEG that only libjpeg's own interface can write, whole and cut. */
#include <stdlib.h>
#include <string.h>

#include "codec/jpeg/segments.h"
#include "tests/unit/codec/codec_check.h"
#include "tests/unit/jpeg_files.h"

static void assert_round_trip(const struct image *image, struct jpeg_recipe recipe,
                              const struct image *want, int tolerance)
{
    const struct buffer file = libjpeg_write(image, recipe);
    assert_decodes_to(bytes_of(file), want, tolerance);
    free(file.data);
}

static void every_coding_keeps_the_pixels(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){37, 45, 3, 8});
    for (int coding = 0; coding < 2 * SCAN_EACH; coding++) {
        assert_round_trip(&image, (struct jpeg_recipe){.coding = coding}, &image, 4);
        assert_round_trip(&image, (struct jpeg_recipe){.coding = coding, .space = JCS_RGB}, &image,
                          2);
    }
    image_free(&image);
}

static void any_sampling_keeps_a_grey_picture(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){37, 45, 3, 8});
    for (int y = 0; y < 45; y++)
        for (int i = 0; i < 37 * 3; i++)
            set_sample(&image, i, y, sample_at(&image, i - i % 3, y));
    for (int across = 1; across <= 4; across++)
        for (int down = 1; down <= 4 && across * down <= 8; down++)
            assert_round_trip(&image, (struct jpeg_recipe){.across = across, .down = down}, &image,
                              2);
    image_free(&image);
}

static void inks_multiply(void **state)
{
    (void)state;
    struct image inks = random_image((struct shape){21, 19, 4, 8});
    struct image want = random_image((struct shape){21, 19, 3, 8});
    for (int y = 0; y < 19; y++)
        for (int i = 0; i < 21 * 3; i++)
            set_sample(&want, i, y,
                       sample_at(&inks, i + i / 3, y) * sample_at(&inks, i / 3 * 4 + 3, y) / 255);
    assert_round_trip(&inks, (struct jpeg_recipe){.space = JCS_CMYK}, &want, 3);
    assert_round_trip(&inks, (struct jpeg_recipe){.space = JCS_YCCK}, &want, 5);
    image_free(&inks);
    image_free(&want);
}

static enum error_code decode_with_end_marker(struct buffer file, size_t size, struct image *image)
{
    uint8_t *cut = malloc(size + 2);
    memcpy(cut, file.data, size);
    memcpy(cut + size, file.data + file.size - 2, 2);
    const enum error_code code = try_decode((struct bytes){cut, size + 2}, NULL, image);
    free(cut);
    return code;
}

/* Such a cut, given an end marker, makes a legal file. libjpeg starts each scan with a DHT or SOS
 * segment, and only another scan's data comes straight before the first of those. */
static bool is_between_progressive_scans(struct buffer file, size_t size)
{
    size -= file.data[size - 1] == 0xff; /* That is a fill byte before the marker. */
    struct bytes rest = bytes_of(file);
    struct jpeg_segment segment;
    for (int previous = 0; jpeg_next_segment(&rest, &segment); previous = segment.marker)
        if (previous == MARKER_SOS && segment.payload.data == file.data + size + 4)
            return true;
    return false;
}

static void every_cut_is_refused(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){17, 9, 3, 8});
    for (int coding = 0; coding <= SCAN_EACH; coding++) {
        const struct buffer file = libjpeg_write(&image, (struct jpeg_recipe){.coding = coding});
        assert_cuts_are_refused(bytes_of(file), coding & ARITHMETIC ? 0 : 2);
        for (size_t size = 2; size < file.size - 3 && !(coding & ARITHMETIC); size++) {
            const bool legal = coding & PROGRESSIVE && is_between_progressive_scans(file, size);
            struct image got;
            assert_int_equal(decode_with_end_marker(file, size, &got),
                             legal ? ERROR_NONE : ERROR_CORRUPT_IMAGE);
            image_free(&got);
        }
        free(file.data);
    }
    image_free(&image);
}

static void a_tail_of_zeros_is_refused(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){64, 64, 3, 8});
    for (int coding = 0; coding <= SCAN_EACH; coding += PROGRESSIVE) {
        const struct buffer file = libjpeg_write(&image, (struct jpeg_recipe){.coding = coding});
        /* At some lengths, the zeros make just the blocks that are missing. */
        for (size_t zeros = 256; zeros < file.size / 2; zeros += 7) {
            memset(file.data + file.size - zeros, 0, zeros);
            assert_refused(bytes_of(file), ERROR_CORRUPT_IMAGE);
        }
        free(file.data);
    }
    image_free(&image);
}

static void anything_may_stand_for_the_end_marker(void **state)
{
    (void)state;
    enum { LONGEST = 600 };
    struct image image = random_image((struct shape){40, 24, 3, 8}),
                 want = random_image(image.shape);
    for (int trial = 0; trial < 300; trial++) {
        const int coding = 2 * (trial % 5); /* Every kind of Huffman coding. */
        const struct buffer file = libjpeg_write(&image, (struct jpeg_recipe){.coding = coding});
        libjpeg_read(bytes_of(file), &want);
        const size_t end = file.size - 2, size = end + (size_t)random_between(1, LONGEST);
        uint8_t *data = realloc(file.data, file.size + LONGEST);
        for (size_t i = end; i < size; i++)
            data[i] = trial % 3 == 0 ? (uint8_t)random_bits() : trial % 3 == 1 ? 0 : 0xff;
        assert_decodes_to((struct bytes){data, size}, &want, 0);
        free(data);
    }
    image_free(&image);
    image_free(&want);
}

static void arithmetic_data_may_end_early_only_over_a_flat_area(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){200, 200, 3, 8});
    const struct jpeg_recipe recipe = {.coding = ARITHMETIC};
    const struct buffer file = libjpeg_write(&image, recipe);
    /* Now and then a cut decodes to a flat area, and is then the very file of such a picture. */
    int refused = 0;
    for (size_t tenths = 1; tenths < 10; tenths++) {
        struct image got;
        if (decode_with_end_marker(file, file.size * tenths / 10, &got) == ERROR_CORRUPT_IMAGE) {
            refused++;
            continue;
        }
        assert_memory_equal(image_row(&got, 199), image_row(&got, 199) + 3, 199 * 3);
        image_free(&got);
    }
    assert_in_range(refused, 7, 9);
    free(file.data);
    memset(image_row(&image, 50), 200, 150 * image.stride);
    assert_round_trip(&image, recipe, &image, 4);
    image_free(&image);
}

static void scans_are_limited(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){16, 16, 3, 8});
    for (int scans = CODEC_MAX_JPEG_SCANS; scans <= CODEC_MAX_JPEG_SCANS + 1; scans++) {
        /* DC; luma's coefficients one at a time; some of Cb's likewise; then the rest. */
        jpeg_scan_info script[CODEC_MAX_JPEG_SCANS + 1] = {{3, {0, 1, 2}, 0, 0, 0, 0}};
        for (int i = 1; i < scans - 1; i++)
            script[i] = (jpeg_scan_info){1, {i / 64}, i % 64 + i / 64, i % 64 + i / 64, 0, 0};
        script[scans - 2].Se = 63;
        script[scans - 1] = (jpeg_scan_info){1, {2}, 1, 63, 0, 0};
        const struct buffer file =
            libjpeg_write(&image, (struct jpeg_recipe){.script = script, .scans = scans});
        if (scans == CODEC_MAX_JPEG_SCANS)
            assert_decodes_to(bytes_of(file), &image, 4);
        else
            assert_refused(bytes_of(file), ERROR_IMAGE_TOO_LARGE);
        free(file.data);
    }
    image_free(&image);
}

static void libjpeg_stays_within_the_scratch_bound(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){3001, 70, 3, 8});
    for (int across = 1; across <= 4; across *= 2) {
        for (int coding = 0; coding <= SCAN_EACH; coding += PROGRESSIVE) {
            const struct buffer file = libjpeg_write(
                &image,
                (struct jpeg_recipe){.coding = coding, .across = across, .down = MIN(across, 2)});
            assert_scratch_is_enough(bytes_of(file));
            free(file.data);
        }
    }
    image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_coding_keeps_the_pixels),
        cmocka_unit_test(any_sampling_keeps_a_grey_picture),
        cmocka_unit_test(inks_multiply),
        cmocka_unit_test(every_cut_is_refused),
        cmocka_unit_test(a_tail_of_zeros_is_refused),
        cmocka_unit_test(anything_may_stand_for_the_end_marker),
        cmocka_unit_test(arithmetic_data_may_end_early_only_over_a_flat_area),
        cmocka_unit_test(scans_are_limited),
        cmocka_unit_test(libjpeg_stays_within_the_scratch_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
