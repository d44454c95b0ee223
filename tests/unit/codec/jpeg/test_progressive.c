#include <stdlib.h>
#include <string.h>

#include "codec/jpeg/progressive.h"
#include "tests/unit/jpeg_scripts.h"

static struct buffer random_file(struct shape *shape, int i)
{
    *shape = (struct shape){random_between(5, 150), random_between(1, 150), i % 5 ? 3 : 1, 8};
    struct image image = random_image(*shape);
    const struct jpeg_recipe recipe = {
        .quality = random_between(30, 100),
        .across = 1 + i % 2,
        .down = 1 + i / 2 % 2,
        .restart_interval = i % 3 ? 0 : (unsigned)random_between(1, 30),
    };
    const struct buffer file = libjpeg_write_progressive(&image, recipe);
    image_free(&image);
    return file;
}

static void assert_has_libjpegs_dc(const struct jpeg_progressive *read, struct buffer file)
{
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    jpeg_read_header(&jpeg, TRUE);
    jvirt_barray_ptr *arrays = jpeg_read_coefficients(&jpeg);
    const int16_t *dc = (const int16_t *)(read->block + read->dc_offset);
    for (uint32_t c = 0; c < (uint32_t)jpeg.num_components; c++) {
        for (uint32_t y = 0; y < jpeg.comp_info[c].height_in_blocks; y++) {
            JBLOCKROW row = *jpeg.mem->access_virt_barray((j_common_ptr)&jpeg, arrays[c], y, 1, 0);
            for (uint32_t x = 0; x < jpeg.comp_info[c].width_in_blocks; x++)
                assert_int_equal(dc[jpeg_block_number(&read->frame, c, x, y)], row[x][0]);
        }
    }
    jpeg_destroy_decompress(&jpeg);
}

/* A read succeeds only if every AC scan's walk ends with its data. The device's tests check the
 * coefficients that those walks lead to. */
static void any_legal_script_is_read(void **state)
{
    (void)state;
    for (int i = 0; i < 60; i++) {
        struct shape shape;
        const struct buffer file = random_file(&shape, i);
        const struct bytes bytes = {file.data, file.size};
        struct jpeg_progressive read;
        assert_true(jpeg_progressive_read(&read, bytes, shape, NULL));
        assert_true(read.size <= jpeg_progressive_bytes(bytes, shape));
        assert_has_libjpegs_dc(&read, file);
        jpeg_progressive_free(&read);
        free(file.data);
    }
}

static void no_cut_file_is_read_even_with_an_end_marker(void **state)
{
    (void)state;
    struct shape shape;
    const struct buffer file = random_file(&shape, 3);
    for (size_t size = 2; size < file.size - 2; size += (size_t)random_between(1, 9)) {
        uint8_t *cut = memcpy(malloc(size + 2), file.data, size);
        cut[size] = 0xff;
        cut[size + 1] = 0xd9;
        struct jpeg_progressive read;
        assert_false(jpeg_progressive_read(&read, (struct bytes){cut, size}, shape, NULL));
        assert_false(jpeg_progressive_read(&read, (struct bytes){cut, size + 2}, shape, NULL));
        free(cut);
    }
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_legal_script_is_read),
        cmocka_unit_test(no_cut_file_is_read_even_with_an_end_marker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
