#include "tests/unit/jpeg_files.h"

struct buffer libjpeg_write(const struct image *image, struct jpeg_recipe recipe)
{
    static const jpeg_scan_info scan_each[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    static const J_COLOR_SPACE spaces[] = {[1] = JCS_GRAYSCALE, [3] = JCS_RGB, [4] = JCS_CMYK};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    struct buffer file;
    FILE *stream = open_memstream((char **)&file.data, &file.size);
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, stream);
    jpeg.image_width = image->shape.width;
    jpeg.image_height = image->shape.height;
    jpeg.input_components = image->shape.channels;
    jpeg.in_color_space = spaces[image->shape.channels];
    jpeg_set_defaults(&jpeg);
    if (recipe.space)
        jpeg_set_colorspace(&jpeg, recipe.space);
    jpeg_set_quality(&jpeg, recipe.quality ? recipe.quality : 100, TRUE);
    for (int c = 0; c < jpeg.num_components; c++) {
        jpeg.comp_info[c].h_samp_factor = c ? 1 : MAX(recipe.across, 1);
        jpeg.comp_info[c].v_samp_factor = c ? 1 : MAX(recipe.down, 1);
    }
    jpeg.arith_code = recipe.coding & ARITHMETIC;
    jpeg.restart_interval = recipe.coding & RESTARTS ? 2 : recipe.restart_interval;
    jpeg.optimize_coding = recipe.optimise;
    jpeg.scan_info = recipe.coding & SCAN_EACH ? scan_each : recipe.script;
    jpeg.num_scans = recipe.coding & SCAN_EACH ? 3 : recipe.scans;
    if (recipe.coding & PROGRESSIVE)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < image->shape.height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){image_row(image, y)}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    fclose(stream);
    return file;
}

static void say_nothing(j_common_ptr jpeg)
{
    (void)jpeg;
}

long libjpeg_read(struct bytes file, const struct image *image)
{
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    errors.output_message = say_nothing;
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.data, file.size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg_start_decompress(&jpeg);
    assert_int_equal(jpeg.output_width, image->shape.width);
    assert_int_equal(jpeg.output_height, image->shape.height);
    assert_int_equal(jpeg.output_components, image->shape.channels);
    for (int y = 0; y < image->shape.height; y++)
        jpeg_read_scanlines(&jpeg, &(JSAMPROW){image_row(image, y)}, 1);
    jpeg_finish_decompress(&jpeg);
    jpeg_destroy_decompress(&jpeg);
    return errors.num_warnings;
}
