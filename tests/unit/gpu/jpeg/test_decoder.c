#include <stdlib.h>
#include <string.h>

#include "gpu/jpeg/decoder.h"
#include "tests/unit/gpu/device.h"
#include "tests/unit/jpeg_files.h"

/* False if the file is not plain, or the device doubts it. */
static bool decode_on_gpu(struct bytes file, const struct image *image)
{
    struct jpeg_scan scan;
    if (!jpeg_scan_read(&scan, file, image->shape))
        return false;
    uint8_t *block = poisoned_device_block(scan.size);
    const struct gpu_jpeg jpeg = {
        .scan = &scan,
        .block = block,
        .scratch = poisoned_device_block(gpu_jpeg_scratch_bytes(&scan.frame)),
        .target = image_at(poisoned_device_block(shape_bytes(image->shape)), image->shape),
        .doubtful = poisoned_device_block(sizeof(uint32_t)),
    };
    uint32_t doubtful;
    assert_cuda(cudaMemcpy(block, scan.block, scan.size, cudaMemcpyHostToDevice));
    assert_cuda(gpu_jpeg_launch(&jpeg));
    assert_cuda(cudaMemcpy(&doubtful, jpeg.doubtful, sizeof doubtful, cudaMemcpyDeviceToHost));
    assert_cuda(cudaMemcpy(image->pixels, jpeg.target.pixels, shape_bytes(image->shape),
                           cudaMemcpyDeviceToHost));
    void *blocks[] = {block, jpeg.scratch, jpeg.target.pixels, jpeg.doubtful};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_cuda(cudaFree(blocks[i]));
    jpeg_scan_free(&scan);
    return doubtful != 1;
}

/* Whatever the device takes, libjpeg must read without a warning, to the same pixels. */
static bool is_taken(struct bytes file, struct shape shape)
{
    struct image got = random_image(shape), want = random_image(shape);
    const bool taken = decode_on_gpu(file, &got);
    if (taken) {
        assert_int_equal(libjpeg_read(file, &want), 0);
        assert_images_match(&got, &want, 0, "a JPEG");
    }
    image_free(&got);
    image_free(&want);
    return taken;
}

static void assert_decodes(struct image image, struct jpeg_recipe recipe)
{
    const struct buffer file = libjpeg_write(&image, recipe);
    if (!is_taken((struct bytes){file.data, file.size}, image.shape))
        fail_msg("%dx%d at quality %d was not taken", image.shape.width, image.shape.height,
                 recipe.quality);
    free(file.data);
    image_free(&image);
}

static void equals_libjpeg_at_every_sampling(void **state)
{
    (void)state;
    require_gpu();
    for (int i = 0; i < 60; i++) {
        struct shape shape = random_shape(150);
        shape = (struct shape){shape.width + 4, shape.height, i % 5 ? 3 : 1, 8};
        const struct jpeg_recipe recipe = {
            .quality = random_between(30, 100),
            .across = 1 + i % 2,
            .down = 1 + i / 2 % 2,
            .restart_interval = i % 3 ? 0 : (unsigned)random_between(4, 30),
            .optimise = i % 7 < 3,
        };
        assert_decodes(random_image(shape), recipe);
    }
}

static void thread_blocks_fall_into_step(void **state)
{
    (void)state;
    require_gpu();
    const struct shape shape = {1203, 601, 3, 8};
    assert_decodes(random_image(shape), (struct jpeg_recipe){85, 2, 2, .optimise = true});
    assert_decodes(random_image(shape), (struct jpeg_recipe){75, 2, 1, .restart_interval = 2000});
}

static void a_flat_picture_never_falls_into_step_by_chance(void **state)
{
    (void)state;
    require_gpu();
    struct image image = random_image((struct shape){1500, 1100, 3, 8});
    memset(image.pixels, 200, shape_bytes(image.shape));
    assert_decodes(image, (struct jpeg_recipe){85, 2, 2, .optimise = false});
}

static void damage_is_never_taken_for_a_picture(void **state)
{
    (void)state;
    require_gpu();
    struct image image = random_image((struct shape){120, 90, 3, 8});
    const struct buffer file =
        libjpeg_write(&image, (struct jpeg_recipe){85, 2, 2, .optimise = false});
    uint8_t *copy = malloc(file.size);
    const int past_headers = 700;
    for (int i = 0; i < 40; i++) {
        const size_t at = (size_t)random_between(past_headers, (int)file.size - 20);
        memcpy(copy, file.data, file.size);
        copy[at] ^= (uint8_t)(1 << i % 8);
        is_taken((struct bytes){copy, file.size}, image.shape);

        copy[at] = 0xff; /* Cut short, and closed with EOI. */
        copy[at + 1] = 0xd9;
        assert_false(is_taken((struct bytes){copy, at + 2}, image.shape));
    }
    free(copy);
    free(file.data);
    image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_libjpeg_at_every_sampling),
        cmocka_unit_test(thread_blocks_fall_into_step),
        cmocka_unit_test(a_flat_picture_never_falls_into_step_by_chance),
        cmocka_unit_test(damage_is_never_taken_for_a_picture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
