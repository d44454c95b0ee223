#include "tests/unit/jpeg_files.h"

#include <stdio.h>

#include <jpeglib.h>

struct buffer libjpeg_write(const struct image *image, struct jpeg_recipe recipe)
{
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = (JDIMENSION)image->shape.width;
    jpeg.image_height = (JDIMENSION)image->shape.height;
    jpeg.input_components = image->shape.channels;
    jpeg.in_color_space = image->shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    if (recipe.rgb)
        jpeg_set_colorspace(&jpeg, JCS_RGB);
    jpeg_set_quality(&jpeg, recipe.quality, TRUE);
    jpeg.comp_info[0].h_samp_factor = recipe.luma_columns;
    jpeg.comp_info[0].v_samp_factor = recipe.luma_rows;
    jpeg.restart_interval = recipe.restart_interval;
    jpeg.optimize_coding = recipe.optimise;
    if (recipe.progressive)
        jpeg_simple_progression(&jpeg);

    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < image->shape.height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){image_row(image, y)}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return (struct buffer){data, size};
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
