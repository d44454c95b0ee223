#include <stdlib.h>
#include <string.h>

#include "codec/jpeg/scan.h"
#include "tests/unit/jpeg_files.h"

static const struct shape shape = {100, 50, 3, 8};

static struct buffer make_file(struct jpeg_recipe recipe)
{
    struct image image = random_image(shape);
    const struct buffer file = libjpeg_write(&image, recipe);
    image_free(&image);
    return file;
}

static bool is_plain(const uint8_t *data, size_t size)
{
    struct jpeg_scan scan;
    const bool plain = jpeg_scan_read(&scan, (struct bytes){data, size}, shape);
    jpeg_scan_free(&scan);
    return plain;
}

static void pieces_cover_each_restart_interval(void **state)
{
    (void)state;
    const struct buffer file = make_file((struct jpeg_recipe){90, 2, 2, .restart_interval = 3});
    struct jpeg_scan scan;
    assert_true(jpeg_scan_read(&scan, (struct bytes){file.data, file.size}, shape));
    assert_int_equal(scan.frame.total_blocks, 7 * 4 * 6);
    assert_int_equal(scan.interval_blocks, 3 * 6);
    assert_true(scan.size <= jpeg_scan_bytes((struct bytes){file.data, file.size}, shape));

    const struct jpeg_piece *pieces = (const struct jpeg_piece *)(scan.block + scan.pieces_offset);
    for (uint32_t i = 0; i < scan.piece_count; i++) {
        assert_in_range(pieces[i + 1].start - pieces[i].start, 1, JPEG_PIECE_BYTES);
        assert_int_equal(pieces[pieces[i].leader].interval, pieces[i].interval);
        assert_int_equal(pieces[i + 1].interval - pieces[i].interval,
                         pieces[i + 1].leader == i + 1);
    }
    assert_int_equal(pieces[scan.piece_count].interval, 10);
    jpeg_scan_free(&scan);
    free(file.data);
}

static void other_kinds_are_left_to_the_host(void **state)
{
    (void)state;
    const struct jpeg_recipe recipes[] = {
        {90, 2, 2, .coding = PROGRESSIVE}, {90, 1, 1, .space = JCS_RGB}, {.across = 4}};
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        const struct buffer file = make_file(recipes[i]);
        assert_false(is_plain(file.data, file.size));
        free(file.data);
    }
}

static void no_cut_file_is_plain(void **state)
{
    (void)state;
    const struct buffer file = make_file((struct jpeg_recipe){50, 2, 1, .restart_interval = 9});
    assert_true(is_plain(file.data, file.size));
    for (size_t size = 1; size < file.size; size++) {
        uint8_t *cut = memcpy(malloc(size), file.data, size);
        assert_false(is_plain(cut, size));
        free(cut);
    }
    free(file.data);
}

/* Only the host can tell whether such a file is whole. */
static void no_file_without_its_end_marker_is_plain(void **state)
{
    (void)state;
    const struct buffer file = make_file((struct jpeg_recipe){.quality = 50});
    static const uint8_t endings[][2] = {{0, 0}, {'S', 'E'}, {0xff, 0xff}, {0xff, 0xd8}};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        memcpy(file.data + file.size - 2, endings[i], 2);
        assert_false(is_plain(file.data, file.size));
    }
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_cover_each_restart_interval),
        cmocka_unit_test(other_kinds_are_left_to_the_host),
        cmocka_unit_test(no_cut_file_is_plain),
        cmocka_unit_test(no_file_without_its_end_marker_is_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
