/* libwebp reads the device's files, and its own encoder is the measure of their size. */
#include <math.h>
#include <string.h>
#include <webp/decode.h>

#include "codec/webp/container.h"
#include "gpu/webp/encoder.h"
#include "tests/unit/gpu/device.h"
#include "tests/unit/png_check.h"

static const struct colour_info no_colour;

static struct writer writer_for(struct shape shape, int quality)
{
    return (struct writer){.options = {.codec = codec_named("webp"), .quality = quality},
                           .shape = shape,
                           .colour = &no_colour};
}

static uint8_t *downloaded(const void *on_device, size_t size)
{
    uint8_t *copy = memory_alloc(size);
    assert_cuda(cudaMemcpy(copy, on_device, size, cudaMemcpyDeviceToHost));
    return copy;
}

/* Empty if the device leaves the picture to the host. The parcel is small, so that payloads come by
 * both ways. */
static struct buffer encode_part(const struct image *image, struct rect place, int quality)
{
    enum { ROOM = 2000 };
    struct shape shape = image->shape;
    uint8_t *pixels = poisoned_device_block(shape_bytes(shape));
    uint8_t *scratch = poisoned_device_block(gpu_webp_scratch_bytes(shape, quality));
    struct gpu_webp_parcel *on_device = poisoned_device_block(ROOM), parcel;
    assert_cuda(cudaMemcpy(pixels, image->pixels, shape_bytes(shape), cudaMemcpyHostToDevice));
    const struct gpu_webp_encoder encoder = {image_at(pixels, shape), place, quality, scratch,
                                             NULL};
    for (int band = 0; band < gpu_webp_band_count(&encoder); band++)
        assert_cuda(gpu_webp_launch_band(&encoder, band));
    assert_cuda(gpu_webp_launch_rest(&encoder, on_device, ROOM));
    assert_cuda(cudaMemcpy(&parcel, on_device, sizeof parcel, cudaMemcpyDeviceToHost));

    shape.width = place.width;
    shape.height = place.height;
    struct writer writer = writer_for(shape, quality);
    if (parcel.colour_bytes > 0) {
        uint8_t *bytes =
            downloaded(parcel.on_device ? parcel.on_device : (uint8_t *)(on_device + 1),
                       parcel.alpha_bytes + parcel.colour_bytes);
        const struct webp_payloads payloads = {
            .has_alpha = shape_has_alpha(shape),
            .alpha = {bytes, parcel.alpha_bytes},
            .pixels = {bytes + parcel.alpha_bytes, parcel.colour_bytes}};
        assert_true(webp_wrap(&writer, &payloads));
        memory_free(bytes);
    }
    void *blocks[] = {pixels, scratch, on_device};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_cuda(cudaFree(blocks[i]));
    return writer.file;
}

static struct buffer encode(const struct image *image, int quality)
{
    return encode_part(image, shape_rect(image->shape), quality);
}

static struct buffer encode_on_host(const struct image *image, int quality)
{
    struct writer writer = writer_for(image->shape, quality);
    struct error error;
    assert_true(writer_write(&writer, image, NULL, &error));
    return writer.file;
}

struct fidelity {
    double decibels, luma_decibels, log_size;
};

/* Over the visible pixels. Fails unless alpha is exact. Frees the file. */
static struct fidelity measure(struct buffer file, const struct image *image)
{
    const struct shape shape = image->shape;
    int width, height, luma_stride, chroma_stride;
    uint8_t *u, *v, *rgba = WebPDecodeRGBA(file.data, file.size, &width, &height);
    uint8_t *luma =
        WebPDecodeYUV(file.data, file.size, &width, &height, &u, &v, &luma_stride, &chroma_stride);
    assert_true(rgba && luma && width == shape.width && height == shape.height);
    double error = 1e-3, luma_error = 1e-3, count = 1;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const uint8_t *want = image_row(image, y) + x * shape.channels,
                          *got = rgba + 4 * ((size_t)y * width + x);
            assert_int_equal(got[3], shape_has_alpha(shape) ? want[shape.channels - 1] : 255);
            if (got[3] == 0)
                continue;
            double grey = 0;
            for (int c = 0; c < 3; c++) {
                const int level = want[shape.channels > 2 ? c : 0];
                error += (got[c] - level) * (got[c] - level) / 3.0;
                grey += level * (const double[]){0.299, 0.587, 0.114}[c];
            }
            luma_error += pow(luma[(size_t)y * luma_stride + x] - (16 + grey * 219 / 255), 2);
            count++;
        }
    }
    WebPFree(rgba);
    WebPFree(luma);
    memory_free(file.data);
    const double peak = 255 * 255 * count;
    return (struct fidelity){10 * log10(peak / error), 10 * log10(peak / luma_error),
                             log((double)file.size)};
}

/* Slopes and waves in colour. Any alpha is a disc with a soft edge. */
static struct image soft_image(struct shape shape)
{
    struct image image = pattern_image(PATTERN_FLAT, shape);
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            uint8_t *pixel = image_row(&image, y) + x * shape.channels;
            for (int c = 0; c < shape_colours(shape); c++)
                pixel[c] = (uint8_t)(128 + 60 * sin(x / (9.0 + 8 * c) + y * y / 2000.0) +
                                     40 * cos(y / 13.0 + c));
            const double inside =
                0.4 * shape.height - hypot(x - 0.5 * shape.width, y - 0.5 * shape.height);
            if (shape_has_alpha(shape))
                pixel[shape.channels - 1] = (uint8_t)CLAMP(20 * inside, 0, 255);
        }
    }
    return image;
}

/* If the encoder predicted any sample otherwise than the decoder, the error would spread. */
static void check_faithful(struct image image)
{
    const struct fidelity best = measure(encode(&image, 100), &image);
    if (best.luma_decibels < 43)
        fail_msg("%dx%dx%d has %.1f dB", image.shape.width, image.shape.height,
                 image.shape.channels, best.luma_decibels);
    image_free(&image);
}

static void hard_images_read_back(void **state)
{
    (void)state;
    require_gpu();
    const int sizes[][2] = {{1, 1}, {17, 15}, {2, 70}, {130, 3}, {83, 67}};
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_faithful(pattern_image(
                pattern, (struct shape){sizes[i][0], sizes[i][1], 1 + (pattern + (int)i) % 4, 8}));
}

static void any_quality_reads_back(void **state)
{
    (void)state;
    require_gpu();
    for (int quality = 1; quality < 100; quality += 7) {
        struct shape shape = random_shape(60);
        shape.depth = 8;
        struct image image = random_image(shape);
        assert_true(measure(encode(&image, quality), &image).luma_decibels > 15 + quality / 8.0);
        image_free(&image);
    }
}

/* Noise that repeats every 37 rows can only be copied from afar, and here across two zones. */
static void repeating_alpha_is_copied(void **state)
{
    (void)state;
    require_gpu();
    enum { WIDTH = 48, PERIOD = 37, HEIGHT = 5600 };
    struct image image = pattern_image(PATTERN_FLAT, (struct shape){WIDTH, HEIGHT, 2, 8});
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 1; x < 2 * WIDTH; x += 2)
            image_row(&image, y)[x] =
                y < PERIOD ? (uint8_t)random_bits() : image_row(&image, y - PERIOD)[x];
    assert_true(measure(encode(&image, 50), &image).log_size < log(8 * WIDTH * PERIOD));
    image_free(&image);
}

/* Eight pixels share a symbol, so sparse dots cost well under a bit a pixel. */
static void binary_alpha_is_packed(void **state)
{
    (void)state;
    require_gpu();
    const int widths[] = {1, 7, 8, 9, 203};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        struct image image = pattern_image(PATTERN_FLAT, (struct shape){widths[i], 200, 2, 8});
        for (int y = 0; y < image.shape.height; y++)
            for (int x = 0; x < widths[i]; x++)
                image_row(&image, y)[2 * x + 1] = random_between(0, 19) ? 255 : 0;
        assert_true(measure(encode(&image, 50), &image).log_size <
                    log(400 + widths[i] * 200 * 0.4 / 8));
        image_free(&image);
    }
}

static void check_size(struct image image)
{
    const int qualities[] = {30, 50, 75, 85, 95, 100};
    struct fidelity theirs[COUNT_OF(qualities)];
    for (size_t i = 0; i < COUNT_OF(qualities); i++)
        theirs[i] = measure(encode_on_host(&image, qualities[i]), &image);
    for (size_t i = 1; i < 4; i++) {
        const struct fidelity ours = measure(encode(&image, qualities[i]), &image), *low = theirs;
        while (low + 2 < theirs + COUNT_OF(theirs) && low[1].decibels < ours.decibels)
            low++;
        const double along = (ours.decibels - low->decibels) / (low[1].decibels - low->decibels);
        const double ratio = exp(ours.log_size - low->log_size -
                                 CLAMP(along, 0, 1) * (low[1].log_size - low->log_size));
        const double gain = ours.decibels - theirs[i].decibels;
        if (ratio > 1.08 || gain < -1.5 || gain > 3)
            fail_msg("quality %d: %.2f of libwebp's size, and %.1f dB for its %.1f", qualities[i],
                     ratio, ours.decibels, theirs[i].decibels);
    }
    image_free(&image);
}

static void size_is_near_libwebps_at_equal_fidelity(void **state)
{
    (void)state;
    require_gpu();
    check_size(soft_image((struct shape){200, 150, 3, 8}));
    check_size(soft_image((struct shape){200, 150, 4, 8}));
    check_size(random_image((struct shape){150, 100, 1, 8}));
}

static void assert_same_file(struct buffer first, struct buffer second)
{
    assert_true(first.size > 0 && first.size == second.size);
    assert_memory_equal(first.data, second.data, first.size);
    memory_free(first.data);
    memory_free(second.data);
}

static void hidden_colour_has_no_effect(void **state)
{
    (void)state;
    require_gpu();
    for (int channels = 2; channels <= 4; channels += 2) {
        struct image image = soft_image((struct shape){90, 70, channels, 8});
        const struct buffer before = encode(&image, 85);
        for (int y = 0; y < image.shape.height; y++) {
            uint8_t *row = image_row(&image, y);
            for (int i = 0; i < image.shape.width * channels; i++)
                if (i % channels < channels - 1 && row[i | (channels - 1)] == 0)
                    row[i] = (uint8_t)random_bits();
        }
        assert_same_file(before, encode(&image, 85));
        image_free(&image);
    }
}

static void a_part_is_encoded_as_if_alone(void **state)
{
    (void)state;
    require_gpu();
    const struct rect place = {6, 10, 41, 35};
    struct image whole = random_image((struct shape){70, 60, 4, 8});
    struct image part = random_image((struct shape){place.width, place.height, 4, 8});
    for (int y = 0; y < place.height; y++)
        memcpy(image_row(&part, y), image_row(&whole, place.y + y) + 4 * place.x,
               shape_row_bytes(part.shape));
    assert_same_file(encode_part(&whole, place, 70), encode(&part, 70));
    image_free(&whole);
    image_free(&part);
}

static void skip_on_the_fake_gpu(void)
{
    require_gpu();
#ifdef FAKE_GPU
    print_message("skipped: too large for the fake GPU\n");
    skip();
#endif
}

static void large_noise_is_left_to_the_host(void **state)
{
    (void)state;
    skip_on_the_fake_gpu();
    struct image image = pattern_image(PATTERN_NOISE, (struct shape){1500, 1000, 3, 8});
    assert_null(encode(&image, 100).data);
    image_free(&image);
}

/* In two bands, with more rows under way than there are thread blocks. */
static void large_images_read_back(void **state)
{
    (void)state;
    skip_on_the_fake_gpu();
    check_faithful(soft_image((struct shape){16383, 2200, 2, 8}));
    check_faithful(soft_image((struct shape){300, 16383, 3, 8}));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_images_read_back),
        cmocka_unit_test(any_quality_reads_back),
        cmocka_unit_test(repeating_alpha_is_copied),
        cmocka_unit_test(binary_alpha_is_packed),
        cmocka_unit_test(size_is_near_libwebps_at_equal_fidelity),
        cmocka_unit_test(hidden_colour_has_no_effect),
        cmocka_unit_test(a_part_is_encoded_as_if_alone),
        cmocka_unit_test(large_noise_is_left_to_the_host),
        cmocka_unit_test(large_images_read_back),
    };
    /* A pattern of names to leave out, for slow tools such as compute-sanitizer's racecheck. */
    if (argc > 1)
        cmocka_set_skip_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
