#include <string.h>
#include <zlib.h>

#include "codec/png/container.h"
#include "gpu/png/encoder.h"
#include "tests/unit/gpu/device.h"
#include "tests/unit/png_check.h"

static struct buffer encode_on_device(const struct image *image)
{
    const struct shape shape = image->shape;
    uint8_t *pixels = poisoned_device_block(shape_bytes(shape));
    uint8_t *chunks = poisoned_device_block(gpu_png_bound(shape));
    void *scratch = poisoned_device_block(gpu_png_scratch_bytes(shape));
    size_t *device_size = poisoned_device_block(sizeof *device_size), size = 0;
    assert_cuda(cudaMemcpy(pixels, image->pixels, shape_bytes(shape), cudaMemcpyHostToDevice));
    assert_cuda(gpu_png_launch(chunks, device_size, image_at(pixels, shape), scratch, NULL));
    assert_cuda(cudaMemcpy(&size, device_size, sizeof size, cudaMemcpyDeviceToHost));
    assert_in_range(size, 1, gpu_png_bound(shape));

    const struct colour_info colour = {0};
    uint8_t *file = memory_alloc(png_head_bound(&colour) + size + PNG_TAIL_BYTES);
    const size_t head = png_write_head(file, shape, &colour);
    assert_cuda(cudaMemcpy(file + head, chunks, size, cudaMemcpyDeviceToHost));
    png_write_tail(file + head + size);

    void *blocks[] = {pixels, chunks, scratch, device_size};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_cuda(cudaFree(blocks[i]));
    return (struct buffer){file, head + size + PNG_TAIL_BYTES};
}

static void check(const struct image *image)
{
    const struct buffer file = encode_on_device(image);
    assert_png_holds((struct bytes){file.data, file.size}, image);
    memory_free(file.data);
}

static void check_unless_tall(const struct image *image)
{
    if (image->shape.height < IMAGE_MAX_SIDE)
        check(image);
}

static void hard_images_read_back(void **state)
{
    (void)state;
    require_gpu();
    for_each_hard_image(SIZED(check, check_unless_tall));
}

/* Each row has one run, of a length of its own, so that runs and their pieces start and end at
 * every place in a cell and a warp. */
static void runs_of_every_length_read_back(void **state)
{
    (void)state;
    require_gpu();
    struct image image = pattern_image(PATTERN_NOISE, (struct shape){1100, 1060, 1, 8});
    for (int y = 0; y < image.shape.height; y++)
        memset(image_row(&image, y) + random_between(0, 40), y, (size_t)y);
    check(&image);
    image_free(&image);
}

/* More strips than a block that packs them has threads. */
static void many_strips_read_back(void **state)
{
    (void)state;
    require_full_size();
    struct image image = pattern_image(PATTERN_RUNS, (struct shape){7000, 2000, 4, 8});
    check(&image);
    image_free(&image);
}

static void size_is_near_zlibs(void **state)
{
    (void)state;
    require_gpu();
    struct image image = pattern_image(PATTERN_SMOOTH, (struct shape){1000, 300, 3, 8});
    const struct buffer file = encode_on_device(&image);
    const size_t by_zlib = size_by_zlib((struct bytes){file.data, file.size}, image.shape, Z_RLE);
    assert_true((double)file.size < 1.02 * (double)by_zlib);
    memory_free(file.data);
    image_free(&image);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_images_read_back),
        cmocka_unit_test(runs_of_every_length_read_back),
        cmocka_unit_test(many_strips_read_back),
        cmocka_unit_test(size_is_near_zlibs),
    };
    /* A pattern of test names, for slow tools such as compute-sanitizer's racecheck. */
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
