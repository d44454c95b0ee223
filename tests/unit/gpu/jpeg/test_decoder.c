#include <stdlib.h>
#include <string.h>

#include "codec/codec.h"
#include "gpu/jpeg/decoder.h"
#include "tests/unit/gpu/device.h"
#include "tests/unit/jpeg_scripts.h"

static struct gpu_jpeg upload(const uint8_t *block, size_t size, size_t scratch_bytes,
                              struct shape shape)
{
    uint8_t *copy = poisoned_device_block(size);
    assert_cuda(cudaMemcpy(copy, block, size, cudaMemcpyHostToDevice));
    return (struct gpu_jpeg){
        .block = copy,
        .scratch = poisoned_device_block(MAX(scratch_bytes, 1)),
        .target = image_at(poisoned_device_block(shape_bytes(shape)), shape),
        .doubtful = poisoned_device_block(sizeof(uint32_t)),
    };
}

/* False if the file is not plain, or the device doubts it. */
static bool decode_on_gpu(struct bytes file, const struct image *image)
{
    const struct shape shape = image->shape;
    struct jpeg_scan scan;
    struct jpeg_progressive progressive;
    struct gpu_jpeg jpeg;
    if (jpeg_scan_read(&scan, file, shape)) {
        jpeg = upload(scan.block, scan.size, gpu_jpeg_scratch_bytes(&scan), shape);
        assert_cuda(gpu_jpeg_launch(&jpeg, &scan));
        jpeg_scan_free(&scan);
    } else if (jpeg_progressive_read(&progressive, file, shape, NULL)) {
        jpeg = upload(progressive.block, progressive.size,
                      gpu_jpeg_progressive_scratch_bytes(&progressive), shape);
        assert_cuda(gpu_jpeg_launch_progressive(&jpeg, &progressive));
        jpeg_progressive_free(&progressive);
    } else {
        return false;
    }
    uint32_t doubtful;
    assert_cuda(cudaMemcpy(&doubtful, jpeg.doubtful, sizeof doubtful, cudaMemcpyDeviceToHost));
    assert_cuda(
        cudaMemcpy(image->pixels, jpeg.target.pixels, shape_bytes(shape), cudaMemcpyDeviceToHost));
    void *blocks[] = {(void *)jpeg.block, jpeg.scratch, jpeg.target.pixels, jpeg.doubtful};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_cuda(cudaFree(blocks[i]));
    return doubtful != 1;
}

/* The device itself must decode the file, to libjpeg's pixels. Frees the file. */
static void assert_decodes(struct buffer file, struct shape shape)
{
    const struct bytes bytes = {file.data, file.size};
    struct image got = random_image(shape), want = random_image(shape);
    if (!decode_on_gpu(bytes, &got))
        fail_msg("%dx%dx%d in %zu bytes was left to the host", shape.width, shape.height,
                 shape.channels, file.size);
    assert_int_equal(libjpeg_read(bytes, &want), 0);
    assert_images_match(&got, &want, 0, "a JPEG");
    image_free(&got);
    image_free(&want);
    free(file.data);
}

/* Counting from 0, these go through every sampling and grey, with and without restarts. */
static struct jpeg_recipe recipe_number(int i)
{
    return (struct jpeg_recipe){
        .quality = random_between(30, 100),
        .across = 1 + i % 2,
        .down = 1 + i / 2 % 2,
        .restart_interval = i % 3 ? 0 : (unsigned)random_between(1, 30),
        .optimise = i % 7 < 3,
    };
}

static struct image image_number(int i, int max_side)
{
    const struct shape shape = random_shape(max_side);
    return random_image((struct shape){shape.width + 4, shape.height, i % 5 ? 3 : 1, 8});
}

static void equals_libjpeg_at_every_sampling(void **state)
{
    (void)state;
    require_gpu();
    for (int i = 0; i < SIZED(60, 52); i++) {
        struct image image = image_number(i, i < 50 ? 150 : 600);
        assert_decodes(libjpeg_write(&image, recipe_number(i)), image.shape);
        image_free(&image);
    }
}

static void groups_join_up(void **state)
{
    (void)state;
    require_gpu();
    const struct jpeg_recipe recipes[] = {
        {85, 2, 2, .optimise = true},
        {75, 2, 1, .restart_interval = 2000},
        {75, 1, 1, .restart_interval = 1},
        {100, 1, 1, .restart_interval = 5000},
    };
    struct image image = random_image((struct shape){1203, 601, 3, 8});
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        assert_decodes(libjpeg_write(&image, recipes[i]), image.shape);
    image_free(&image);
}

enum pattern { FLAT, FRAMED, LETTERBOX, STRIPES, TILES, GRADIENT, PATTERN_COUNT };

/* FRAMED and LETTERBOX leave part of the random picture. */
static struct image patterned_image(struct shape shape, enum pattern pattern)
{
    struct image image = random_image(shape);
    for (int y = 0; y < shape.height; y++) {
        for (int i = 0; i < shape.width * shape.channels; i++) {
            const int x = i / shape.channels, c = i % shape.channels;
            const bool middle_row = y / (shape.height / 8) == 3, kept = middle_row && x / 200 == 1;
            const int values[PATTERN_COUNT] = {
                [FLAT] = 70 + 55 * c,
                [FRAMED] = kept ? sample_at(&image, i, y) : 255,
                [LETTERBOX] = middle_row ? sample_at(&image, i, y) : 0,
                [STRIPES] = x / 4 % 2 * (255 - 100 * c),
                [TILES] = sample_at(&image, i % (16 * shape.channels), y % 16),
                [GRADIENT] = y * (255 - 100 * c) / shape.height,
            };
            set_sample(&image, i, y, values[pattern]);
        }
    }
    return image;
}

/* In such data, a walk from a wrong guess may never fall into step. */
static void flat_and_periodic_pictures_stay_on_the_device(void **state)
{
    (void)state;
    require_gpu();
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const int side = pattern == STRIPES || pattern == TILES ? 400 : SIZED(1000, 400);
        for (int channels = 1; channels <= 3; channels += 2) {
            struct image image =
                patterned_image((struct shape){side + 3, side, channels, 8}, pattern);
            for (int i = 0; i < (channels == 1 ? 2 : 8); i += SIZED(1, 3)) {
                const struct jpeg_recipe recipe = {
                    .quality = random_between(60, 92),
                    .across = 1 + i / 2 % 2,
                    .down = 1 + i / 4,
                    .restart_interval =
                        random_between(0, 3) ? 0 : (unsigned)random_between(1, 3000),
                    .optimise = i % 2,
                };
                assert_decodes(libjpeg_write(&image, recipe), image.shape);
            }
            image_free(&image);
        }
    }
}

static void progressive_files_equal_libjpeg(void **state)
{
    (void)state;
    require_gpu();
    for (int i = 0; i < 60; i++) {
        struct image image =
            i < 60 - PATTERN_COUNT
                ? image_number(i, 150)
                : patterned_image((struct shape){SIZED(1001, 401), SIZED(803, 203), 3, 8},
                                  i % PATTERN_COUNT);
        struct jpeg_recipe recipe = recipe_number(i);
        assert_decodes(libjpeg_write_progressive(&image, recipe), image.shape);
        recipe.coding = PROGRESSIVE;
        assert_decodes(libjpeg_write(&image, recipe), image.shape);
        image_free(&image);
    }
}

/* Whatever the device takes, the host must read without a warning, to the same pixels. */
static bool is_taken(struct bytes file)
{
    struct reader reader;
    struct warnings warnings = {0};
    struct error error;
    struct image got = {0}, want = {0};
    const bool taken = reader_open(&reader, file, &warnings, &error) &&
                       shape_pixels(reader.info.shape) < 4 * MIB &&
                       image_alloc(&got, reader.info.shape, &error) && decode_on_gpu(file, &got);
    if (taken) {
        const int earlier_warnings = warnings.count;
        assert_true(image_alloc(&want, got.shape, &error));
        assert_true(reader_read(&reader, &want, NULL, &error));
        assert_int_equal(warnings.count, earlier_warnings);
        assert_images_match(&got, &want, 0, "an altered JPEG");
    }
    reader_close(&reader);
    image_free(&got);
    image_free(&want);
    return taken;
}

static void altered_files_get_the_hosts_answer(void **state)
{
    (void)state;
    require_gpu();
    int taken[2] = {0};
    for (int i = 0; i < 30; i++) {
        const bool progressive = i >= 16;
        struct image image =
            i % 4 == 3 ? patterned_image((struct shape){500, 200, 3, 8}, i / 4 % PATTERN_COUNT)
                       : image_number(i, 120);
        const struct buffer file =
            (progressive ? libjpeg_write_progressive : libjpeg_write)(&image, recipe_number(i));
        for (int turn = 0; turn < SIZED(20, 10); turn++) {
            const struct buffer copy = altered_copy(file);
            taken[progressive] += is_taken((struct bytes){copy.data, copy.size});
            free(copy.data);
        }
        free(file.data);
        image_free(&image);
    }
    assert_true(taken[0] > 0 && taken[1] > 0); /* Or no pixels would have been compared. */
}

static void a_cut_file_with_an_end_marker_is_never_taken(void **state)
{
    (void)state;
    require_gpu();
    struct image image = random_image((struct shape){120, 90, 3, 8});
    const struct buffer file =
        libjpeg_write(&image, (struct jpeg_recipe){85, 2, 2, .optimise = false});
    const int past_headers = 700;
    for (size_t size = file.size - 3; size > past_headers; size -= (size_t)random_between(1, 200)) {
        memcpy(file.data + size, "\xff\xd9", 2);
        assert_false(is_taken((struct bytes){file.data, size + 2}));
    }
    free(file.data);
    image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_libjpeg_at_every_sampling),
        cmocka_unit_test(groups_join_up),
        cmocka_unit_test(flat_and_periodic_pictures_stay_on_the_device),
        cmocka_unit_test(progressive_files_equal_libjpeg),
        cmocka_unit_test(altered_files_get_the_hosts_answer),
        cmocka_unit_test(a_cut_file_with_an_end_marker_is_never_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
