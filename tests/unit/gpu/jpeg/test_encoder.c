/* The device's JPEG encoder against libjpeg-turbo: the files must have the same bytes. */
#include <string.h>

#include "gpu/jpeg/encoder.h"
#include "gpu/runtime/codec.h"
#include "tests/unit/gpu/device.h"
#include "tests/unit/png_check.h"

extern const struct device_encoder jpeg_device_encoder;

enum { SUBSAMPLED = 85, FULL_CHROMA = 95 }; /* Qualities. */

static const struct colour_info no_colour;

static struct writer writer_for(struct shape shape, int quality, const struct colour_info *colour)
{
    const struct file_options options = {.codec = codec_named("jpeg"), .quality = quality};
    struct writer writer;
    struct error error;
    assert_true(writer_open(&writer, &options, shape, colour, &error));
    return writer;
}

/* Empty if the device leaves the picture to the host. */
static struct buffer encode_on_device(struct writer writer, const struct image *image)
{
    static struct job_stream stream;
    if (!stream.pinned)
        assert_cuda(stream_create(&stream));
    uint8_t *pixels = poisoned_device_block(shape_bytes(image->shape));
    uint8_t *working = poisoned_device_block(jpeg_device_encoder.working_bytes(&writer));
    assert_cuda(
        cudaMemcpy(pixels, image->pixels, shape_bytes(image->shape), cudaMemcpyHostToDevice));
    assert_cuda(cudaDeviceSynchronize());
    const struct encoder_task task = {
        .writer = &writer,
        .picture = image_at(pixels, image->shape),
        .place = shape_rect(image->shape),
        .stream = &stream,
        .working = working,
    };
    assert_cuda(jpeg_device_encoder.encode(&task));
    assert_cuda(cudaFree(pixels));
    assert_cuda(cudaFree(working));
    return writer.file;
}

/* Returns the size of the file. */
static size_t check_with(const struct image *image, int quality, const struct colour_info *colour)
{
    struct writer host = writer_for(image->shape, quality, colour);
    const struct buffer got = encode_on_device(host, image);
    struct error error;
    assert_true(writer_write(&host, image, NULL, &error));
    size_t same = 0;
    while (same < MIN(got.size, host.file.size) && got.data[same] == host.file.data[same])
        same++;
    if (same != got.size || same != host.file.size)
        fail_msg("%dx%dx%d at quality %d: %zu bytes for libjpeg's %zu, and the first %zu agree",
                 image->shape.width, image->shape.height, image->shape.channels, quality, got.size,
                 host.file.size, same);
    memory_free(got.data);
    memory_free(host.file.data);
    return same;
}

static size_t check(struct image image, int quality)
{
    const size_t size = check_with(&image, quality, &no_colour);
    image_free(&image);
    return size;
}

static void check_each_layout(enum pattern pattern, int width, int height)
{
    check(pattern_image(pattern, (struct shape){width, height, 1, 8}), SUBSAMPLED);
    check(pattern_image(pattern, (struct shape){width, height, 3, 8}), SUBSAMPLED);
    check(pattern_image(pattern, (struct shape){width, height, 3, 8}), FULL_CHROMA);
}

/* Each sample is black or white, as a function of its place says. */
static struct image two_levels(struct shape shape, bool (*white)(int x, int y, int channel))
{
    const struct image image = pattern_image(PATTERN_NOISE, shape);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape.width * shape.channels; i++)
            set_sample(&image, i, y, white(i / shape.channels, y, i % shape.channels) ? 255 : 0);
    return image;
}

static void every_small_size_matches(void **state)
{
    (void)state;
    require_gpu();
    for (int height = 1; height <= 18; height++)
        for (int width = SIZED(1, 1 + height % 3); width <= 18; width += SIZED(1, 3))
            check_each_layout(PATTERN_NOISE, width, height);
}

static void every_quality_matches(void **state)
{
    (void)state;
    require_gpu();
    for (int quality = 1; quality <= 100; quality++)
        for (int channels = 1; channels <= 3; channels += 2) {
            const struct shape shape = {random_between(1, 260), random_between(1, 130), channels,
                                        8};
            check(random_image(shape), quality);
        }
}

static void patterns_match(void **state)
{
    (void)state;
    require_gpu();
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        check_each_layout(pattern, random_between(200, 500), random_between(100, 300));
}

static void the_longest_sides_match(void **state)
{
    (void)state;
    require_gpu();
    const int longest = codec_named("jpeg")->holds.max_side;
    check_each_layout(PATTERN_PATCHES, longest, 3);
    check_each_layout(PATTERN_PATCHES, 3, longest);
}

/* A flat grey block takes 6 bits. So a last tile of one such block may have no byte of its own, and
 * the noise before it moves it to every place in a byte. */
static void a_last_tile_of_a_few_bits_matches(void **state)
{
    (void)state;
    require_gpu();
    for (int i = 0; i < 64; i++) {
        struct image image = pattern_image(PATTERN_NOISE, (struct shape){192 * 8, 1, 1, 8});
        memset(image.pixels + 190 * 8, 128, 16);
        check(image, SUBSAMPLED);
    }
}

/* Each block is the signs of one of the DCT's 64 waves, or their opposite, in one of 8 colours. */
static bool wave(int x, int y, int channel)
{
    const int column = x / 8, row = y / 8;
    const bool across = ((2 * (x % 8) + 1) * (column / 2 % 8) + 8) / 16 % 2;
    const bool down = ((2 * (y % 8) + 1) * (row % 8) + 8) / 16 % 2;
    return across ^ down ^ column % 2 ^ (row / 8 >> channel & 1);
}

static bool wave_of_double_size(int x, int y, int channel)
{
    return wave(x / 2, y / 2, channel);
}

/* These have the longest codes, the longest runs of zeros, and many 0xff bytes. */
static void the_largest_coefficients_match(void **state)
{
    (void)state;
    require_gpu();
    static const int qualities[] = {1, 50, 90, 91, 100};
    for (size_t i = 0; i < COUNT_OF(qualities); i++) {
        check(two_levels((struct shape){128, 128, 1, 8}, wave), qualities[i]);
        check(two_levels((struct shape){128, 512, 3, 8}, wave), qualities[i]);
        check(two_levels((struct shape){256, 1024, 3, 8}, wave_of_double_size), qualities[i]);
    }
}

static void large_noise_comes_in_several_parts(void **state)
{
    (void)state;
    require_gpu();
    const struct image image = pattern_image(PATTERN_NOISE, (struct shape){2001, 1203, 3, 8});
    assert_true(check(image, 100) > 2 * STREAM_PINNED_BYTES);
    check(pattern_image(PATTERN_NOISE, (struct shape){500, 300, 1, 8}), 100);
}

static bool coin(int x, int y, int channel)
{
    (void)x, (void)y, (void)channel;
    return random_bits() >> 16 & 1;
}

/* Black and white noise takes nearly 15 bits a sample at quality 100. */
static void what_overfills_a_tile_is_left_to_the_host(void **state)
{
    (void)state;
    require_gpu();
    struct image image = two_levels((struct shape){400, 300, 1, 8}, coin);
    memset(image.pixels, 0, 100 * image.stride);
    assert_null(encode_on_device(writer_for(image.shape, 100, &no_colour), &image).data);
    check(image, 98);
}

static void a_profile_of_several_segments_matches(void **state)
{
    (void)state;
    require_gpu();
    static uint8_t profile[150000];
    for (size_t i = 0; i < sizeof profile; i++)
        profile[i] = (uint8_t)random_bits();
    memcpy(profile + 16, (char[]){'R', 'G', 'B', ' '}, 4);
    const struct colour_info colour = {.icc = {profile, sizeof profile}, .density = {11811, 5906}};
    struct image image = random_image((struct shape){70, 50, 3, 8});
    assert_true(check_with(&image, SUBSAMPLED, &colour) > sizeof profile);
    image_free(&image);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_size_matches),
        cmocka_unit_test(every_quality_matches),
        cmocka_unit_test(patterns_match),
        cmocka_unit_test(the_longest_sides_match),
        cmocka_unit_test(a_last_tile_of_a_few_bits_matches),
        cmocka_unit_test(the_largest_coefficients_match),
        cmocka_unit_test(large_noise_comes_in_several_parts),
        cmocka_unit_test(what_overfills_a_tile_is_left_to_the_host),
        cmocka_unit_test(a_profile_of_several_segments_matches),
    };
    /* A pattern of test names, for slow tools such as compute-sanitizer's racecheck. */
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
