/* A JPEG that keeps its source's blocks, against libjpeg: an MCU with no mark must have the
 * source's coefficients, and any other those that libjpeg gives when it encodes the whole new
 * picture. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/codec/codec_check.h"
#include "tests/unit/jpeg_files.h"

struct parsed {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jvirt_barray_ptr *arrays;
};

static void parse(struct parsed *parsed, struct buffer file)
{
    parsed->jpeg.err = jpeg_std_error(&parsed->errors);
    jpeg_create_decompress(&parsed->jpeg);
    jpeg_mem_src(&parsed->jpeg, file.data, file.size);
    jpeg_read_header(&parsed->jpeg, TRUE);
    parsed->arrays = jpeg_read_coefficients(&parsed->jpeg);
    assert_int_equal(parsed->errors.num_warnings, 0);
}

static const JCOEF *block_at(struct parsed *parsed, int component, int x, int y)
{
    return parsed->jpeg.mem->access_virt_barray((j_common_ptr)&parsed->jpeg,
                                                parsed->arrays[component], y, 1, FALSE)[0][x];
}

static struct image turned(const struct image *stored, struct turn turn)
{
    const struct shape shape = stored->shape;
    const struct image upright = random_image(turn_shape(turn, shape));
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            const int u = turn.mirrors_x ? shape.width - 1 - x : x;
            const int v = turn.mirrors_y ? shape.height - 1 - y : y;
            memcpy(image_row(&upright, turn.transposes ? u : v) +
                       (turn.transposes ? v : u) * shape.channels,
                   image_row(stored, y) + x * shape.channels, shape.channels);
        }
    }
    return upright;
}

static struct image random_marks(struct shape shape)
{
    shape.channels = 1;
    const struct image marks = random_image(shape);
    memset(marks.pixels, 0, shape_bytes(shape));
    for (int i = random_between(0, 8); i > 0; i--)
        set_sample(&marks, random_between(0, shape.width - 1), random_between(0, shape.height - 1),
                   random_between(1, 255));
    return marks;
}

static bool has_mark(const struct image *marks, struct rect mcu)
{
    mcu = rect_overlap(mcu, shape_rect(marks->shape));
    for (int y = mcu.y; y < mcu.y + mcu.height; y++)
        for (int x = mcu.x; x < mcu.x + mcu.width; x++)
            if (sample_at(marks, x, y))
                return true;
    return false;
}

static void assert_chroma_was_repeated(struct buffer file, const struct image *got)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    struct image want = random_image(got->shape);
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.do_fancy_upsampling = FALSE;
    jpeg_start_decompress(&jpeg);
    for (int y = 0; y < want.shape.height; y++)
        jpeg_read_scanlines(&jpeg, &(JSAMPROW){image_row(&want, y)}, 1);
    jpeg_destroy_decompress(&jpeg);
    assert_images_match(got, &want, 0, "a read that keeps its blocks");
    image_free(&want);
}

static struct buffer recompress(struct buffer source, const struct image *stored,
                                const struct image *marks)
{
    static const struct colour_info colour;
    const struct turn turn = {random_between(0, 1), random_between(0, 1), random_between(0, 1)};
    const struct file_options options = {
        .codec = codec_named("jpeg"), .quality = 85, .keeps_blocks = true, .turn = turn};
    struct image decoded = random_image(stored->shape), frame = turned(stored, turn);
    struct reader reader;
    struct writer writer;
    struct error error;
    assert_true(reader_open(&reader, bytes_of(source), NULL, &error));
    assert_null(reader.info.blocks_unfit);
    reader.keeps_blocks = true;
    assert_true(reader_read(&reader, &decoded, NULL, &error));
    assert_chroma_was_repeated(source, &decoded);
    assert_true(writer_open(&writer, &options, frame.shape, &colour, &error));
    writer.source = &reader;
    writer.marks = turned(marks, turn);
    assert_true(writer_write(&writer, &frame, NULL, &error));
    image_free(&writer.marks);
    image_free(&frame);
    image_free(&decoded);
    reader_close(&reader);
    return writer.file;
}

static void check(struct shape shape, struct jpeg_recipe recipe)
{
    struct image before = random_image(shape), after = random_image(shape);
    struct image marks = random_marks(shape);
    const struct buffer source_file = libjpeg_write(&before, recipe);
    const struct buffer fresh_file = libjpeg_write(&after, recipe);
    const struct buffer result_file = recompress(source_file, &after, &marks);
    struct parsed source, fresh, result;
    parse(&source, source_file);
    parse(&fresh, fresh_file);
    parse(&result, result_file);
    assert_int_equal(result.jpeg.image_height, shape.height);
    assert_int_equal(result.jpeg.jpeg_color_space, source.jpeg.jpeg_color_space);
    const int width = 8 * result.jpeg.max_h_samp_factor, height = 8 * result.jpeg.max_v_samp_factor;
    for (int c = 0; c < shape.channels; c++) {
        const jpeg_component_info *got = &result.jpeg.comp_info[c];
        const jpeg_component_info *want = &source.jpeg.comp_info[c];
        assert_int_equal(got->width_in_blocks, want->width_in_blocks);
        assert_int_equal(got->height_in_blocks, want->height_in_blocks);
        assert_memory_equal(got->quant_table->quantval, want->quant_table->quantval, 128);
        for (int y = 0; y < (int)got->height_in_blocks; y++) {
            for (int x = 0; x < (int)got->width_in_blocks; x++) {
                const struct rect mcu = {x / got->h_samp_factor * width,
                                         y / got->v_samp_factor * height, width, height};
                assert_memory_equal(block_at(&result, c, x, y),
                                    block_at(has_mark(&marks, mcu) ? &fresh : &source, c, x, y),
                                    sizeof(JBLOCK));
            }
        }
    }
    jpeg_destroy_decompress(&source.jpeg);
    jpeg_destroy_decompress(&fresh.jpeg);
    jpeg_destroy_decompress(&result.jpeg);
    free(source_file.data);
    free(fresh_file.data);
    memory_free(result_file.data);
    image_free(&before);
    image_free(&after);
    image_free(&marks);
}

static void each_mcu_is_the_sources_or_a_fresh_one(void **state)
{
    (void)state;
    static const int codings[] = {0, RESTARTS, PROGRESSIVE, ARITHMETIC, SCAN_EACH};
    for (int i = 0; i < 400; i++) {
        const int side = i % 4 ? 70 : 500, across = random_between(1, i % 8 ? 4 : 2);
        const struct shape shape = {random_between(1, side), random_between(1, side), i % 5 ? 3 : 1,
                                    8};
        check(shape, (struct jpeg_recipe){
                         .quality = random_between(1, 100),
                         .across = across,
                         .down = random_between(1, i % 8 ? MIN(8 / across, 4) : 2),
                         .coding = codings[random_between(0, shape.channels == 3 ? 4 : 3)],
                         .space = shape.channels == 3 && i % 7 == 0 ? JCS_RGB : JCS_UNKNOWN,
                     });
    }
}

static void an_mcu_too_large_for_one_scan_is_unfit(void **state)
{
    (void)state;
    struct image image = random_image((struct shape){40, 40, 3, 8});
    const struct buffer file =
        libjpeg_write(&image, (struct jpeg_recipe){.across = 3, .down = 3, .coding = SCAN_EACH});
    struct reader reader;
    struct error error;
    assert_true(reader_open(&reader, bytes_of(file), NULL, &error));
    assert_non_null(reader.info.blocks_unfit);
    reader_close(&reader);
    free(file.data);
    image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mcu_is_the_sources_or_a_fresh_one),
        cmocka_unit_test(an_mcu_too_large_for_one_scan_is_unfit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
