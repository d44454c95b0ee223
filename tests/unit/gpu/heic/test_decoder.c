/* The video decoders, and the kernel that paints their tiles. tests/http/test_gpu_heic.py compares
 * whole files with the helper's decoding. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/heic/blank.h"
#include "gpu/heic/decoder.h"
#include "gpu/heic/kept.h"
#include "gpu/heic/paint.h"
#include "tests/unit/gpu/device.h"
#include "tests/unit/support.h"

enum { SIDE = 256, GREY = 128 };
static const struct nvdec_format red_format = {SIDE, SIDE, 8};

/* From x265: every Y, Cb and Cr is 81, 90 and 240, which in BT.601's limited range is red. */
static const uint8_t red_data[] = {
    0x99, 0x5f, 0x8a, 0xfe, 0x76, 0xff, 0xff, 0xff, 0xc3, 0xed, 0xfb, 0x2f, 0xe7, 0xdc,
    0x58, 0x46, 0xf6, 0x74, 0xed, 0x28, 0xcc, 0x76, 0x6b, 0x5e, 0x07, 0xb4, 0xd9, 0x2a,
    0x00, 0x00, 0x03, 0x00, 0x00, 0x03, 0x00, 0x00, 0x03, 0x00, 0x00, 0x03, 0x00, 0x00,
    0x03, 0x00, 0x00, 0x03, 0x00, 0x00, 0x03, 0x00, 0x00, 0x03, 0x00, 0x00, 0x03, 0x00,
    0x00, 0x03, 0x00, 0x00, 0x03, 0x00, 0x00, 0x03, 0x00, 0x22, 0xa0};
static const struct coded_tile red_tile = {
    {SIDE, SIDE, 8, .log2_least_block = 3, .log2_tree_block = 6, .log2_least_transform = 2,
     .log2_most_transform = 5, .qp = 4},
    {.matrix = 6},
    sizeof red_data,
};

static cudaStream_t stream;

static void open_decoders(void)
{
    require_gpu();
    assert_cuda(cudaSetDevice(0));
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    struct error error = {0};
    if (!gpu_heic_open(&error))
        fail_msg("%s", error.detail);
}

static int close_decoders(void **state)
{
    (void)state;
    gpu_heic_close();
    if (stream)
        cudaStreamDestroy(stream);
    stream = NULL;
    return 0;
}

/* Frees the device's copy. */
static struct image downloaded(struct image on_device)
{
    struct image image;
    assert_true(image_alloc(&image, on_device.shape, &(struct error){0}));
    assert_cuda(cudaMemcpy(image.pixels, on_device.pixels, shape_bytes(image.shape),
                           cudaMemcpyDeviceToHost));
    assert_cuda(cudaFree(on_device.pixels));
    return image;
}

/* A row of red tiles, of which the one at `cut` lacks the end of its data. */
static bool decode_red_tiles(size_t count, size_t cut, struct work *work)
{
    enum { MOST = 5 };
    uint8_t data[MOST][CODED_HEADROOM + sizeof red_data];
    struct placed_tile tiles[MOST];
    for (size_t i = 0; i < count; i++) {
        tiles[i] = (struct placed_tile){red_tile, data[i] + CODED_HEADROOM};
        memcpy(tiles[i].data, red_data, sizeof red_data);
        tiles[i].tile.data_bytes = i == cut ? 20 : sizeof red_data;
    }
    const struct shape shape = {(int)count * SIDE - 7, SIDE - 3, 3, 8};
    const struct coded_picture picture = {
        {view_whole(shape.width, shape.height), SIDE, SIDE}, count, tiles};
    const struct image target = image_at(poisoned_device_block(shape_bytes(shape)), shape);
    assert_cuda(cudaDeviceSynchronize());
    bool sound;
    assert_cuda(gpu_heic_decode(&picture, target, stream, work, &sound));
    struct image result = downloaded(target);
    for (int y = 0; sound && y < shape.height; y++)
        for (int i = 0; i < 3 * shape.width; i++)
            assert_int_equal(sample_at(&result, i, y), i % 3 ? 0 : 254);
    image_free(&result);
    return sound;
}

static void a_flaw_in_any_tile_is_noticed_and_harms_no_later_picture(void **state)
{
    (void)state;
    open_decoders();
    for (size_t count = 1; count <= 5; count += 2)
        for (size_t cut = 0; cut <= count; cut++)
            assert_int_equal(decode_red_tiles(count, cut, NULL), cut == count);
}

static void a_stopped_job_leaves_its_decoder_fit_for_the_next(void **state)
{
    (void)state;
    open_decoders();
    struct test_work work;
    test_work_init(&work, 1, 3);
    assert_false(decode_red_tiles(5, SIZE_MAX, &work.work));
    assert_true(decode_red_tiles(5, SIZE_MAX, NULL));
}

/* Decodes a blank picture into a surface, and says whether all of that then is grey. */
static bool is_grey_after_blank(struct nvdec_format format, int surface, bool ends_early)
{
    struct nvdec *decoder = kept_take(format);
    struct blank blank;
    struct nvdec_planes planes;
    assert_non_null(decoder);
    assert_true(blank_make(&blank, format.width, format.height, format.bits, ends_early));
    nvdec_submit(decoder, surface, &blank.settings, blank.slice);
    assert_int_equal(nvdec_map(decoder, surface, NULL, &planes), !ends_early);
    const size_t rows = (size_t)format.height * 3 / 2, step = format.bits > 8 ? 2 : 1;
    uint8_t *copy = malloc(rows * planes.stride);
    assert_cuda(cudaMemcpy(copy, planes.luma, rows * planes.stride, cudaMemcpyDeviceToHost));
    bool grey = true;
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < (size_t)format.width; x++)
            grey &= copy[y * planes.stride + x * step + step - 1] == GREY;
    nvdec_unmap(decoder);
    kept_give_back(decoder);
    free(copy);
    free(blank.memory);
    return grey;
}

static void a_blank_picture_covers_a_surface_of_any_size(void **state)
{
    (void)state;
    open_decoders();
    for (int i = 0; i < 4; i++)
        assert_true(is_grey_after_blank(
            (struct nvdec_format){160 + 8 * i, 216 - 8 * i, i % 2 ? 10 : 8}, 0, false));
}

static void a_job_erases_the_last_ones_picture(void **state)
{
    (void)state;
    open_decoders();
    for (int surface = 0; surface < NVDEC_SURFACES; surface++) {
        assert_true(decode_red_tiles(2, SIZE_MAX, NULL));
        assert_false(is_grey_after_blank(red_format, surface, true));
    }
    /* This job's own tiles do not reach the last block, so only its erasing can. */
    struct blank blank;
    assert_true(blank_make(&blank, SIDE, SIDE, 8, true));
    uint8_t *data = blank.memory + CODED_HEADROOM;
    const uint32_t size = (uint32_t)(blank.slice.data + blank.slice.size - data);
    const struct placed_tile tile = {{blank.settings, red_tile.coding, size}, data};
    struct placed_tile tiles[] = {tile, tile};
    const struct coded_picture picture = {{view_whole(2 * SIDE, SIDE), SIDE, SIDE}, 2, tiles};
    bool sound;
    assert_cuda(gpu_heic_decode(&picture, (struct image){0}, stream, NULL, &sound));
    assert_false(sound);
    free(blank.memory);
    for (int surface = 0; surface < NVDEC_SURFACES; surface++)
        assert_true(is_grey_after_blank(red_format, surface, true));
}

static void decoders_are_reused_and_bounded(void **state)
{
    (void)state;
    open_decoders();
    assert_null(kept_take((struct nvdec_format){8, 8, 8}));
    const struct nvdec_format usual = {512, 512, 8};
    struct nvdec *taken[KEPT_MOST_DECODERS];
    for (int i = 0; i < KEPT_MOST_DECODERS; i++)
        assert_non_null(taken[i] = kept_take(usual));
    assert_null(kept_take(usual));
    kept_give_back(taken[3]);
    assert_ptr_equal(kept_take(usual), taken[3]);
    for (int i = 0; i < KEPT_MOST_DECODERS; i++)
        kept_give_back(taken[i]);

    /* One of these takes over half of the memory, so some idle ones must go. */
    const struct nvdec_format large = {6144, 6144, 8};
    struct nvdec *first = kept_take(large);
    assert_non_null(first);
    assert_null(kept_take(large));
    kept_give_back(first);
    assert_true(is_grey_after_blank(usual, 0, false));
}

/* BT.709 in its full range, by the standard's own factors. */
static double expected_level(const struct image *planes, int bits, struct offset at, int channel)
{
    static const double factors[3][2] = {{0, 1.5748}, {-0.187324, -0.468124}, {1.8556, 0}};
    const int spare = planes->shape.depth - bits, luma_rows = planes->shape.height / 3 * 2;
    double level = sample_at(planes, at.x, at.y) >> spare;
    for (int c = 0; c < 2; c++) {
        const int chroma = sample_at(planes, at.x / 2 * 2 + c, luma_rows + at.y / 2) >> spare;
        level += factors[channel][c] * (chroma - (1 << (bits - 1)));
    }
    return CLAMP(level / ((1 << bits) - 1), 0, 1) * shape_top(planes->shape);
}

/* In each of the eight orientations, bit 0 reverses x, bit 1 reverses y and bit 2 swaps them. */
static struct offset oriented(int orientation, struct rect crop, int x, int y)
{
    const int column = orientation & 4 ? y : x, row = orientation & 4 ? x : y;
    return (struct offset){crop.x + (orientation & 1 ? crop.width - 1 - column : column),
                           crop.y + (orientation & 2 ? crop.height - 1 - row : row)};
}

static void check_painting(int bits, int orientation)
{
    enum { WIDTH = 80, HEIGHT = 56 };
    const struct rect crop = {3, 5, 75, 51};
    struct image planes = random_image((struct shape){WIDTH, HEIGHT * 3 / 2, 1, bits > 8 ? 16 : 8});
    const size_t plane_bytes = planes.stride * (size_t)planes.shape.height;
    uint8_t *luma = poisoned_device_block(plane_bytes);
    assert_cuda(cudaMemcpy(luma, planes.pixels, plane_bytes, cudaMemcpyHostToDevice));

    const struct offset corner = oriented(orientation, crop, 0, 0);
    const struct offset right = oriented(orientation, crop, 1, 0);
    const struct offset down = oriented(orientation, crop, 0, 1);
    const struct shape shape = {orientation & 4 ? crop.height : crop.width,
                                orientation & 4 ? crop.width : crop.height, 3, planes.shape.depth};
    struct gpu_heic_tile tile = {
        .planes = {luma, luma + HEIGHT * planes.stride, planes.stride, bits},
        .view = {shape.width,
                 shape.height,
                 corner,
                 {right.x - corner.x, right.y - corner.y},
                 {down.x - corner.x, down.y - corner.y}},
    };
    assert_true(ycbcr_find_conversion((struct colour_coding){.matrix = 1, .full_range = true},
                                      (int[]){bits, bits, bits}, shape_top(shape),
                                      &tile.conversion));
    const struct image target = image_at(poisoned_device_block(shape_bytes(shape)), shape);
    for (int half = 0; half < 2; half++) {
        const struct rect cell = {half * WIDTH / 2, 0, WIDTH / 2, HEIGHT};
        tile.to = view_place(tile.view, rect_overlap(cell, crop));
        assert_cuda(gpu_heic_paint(target, &tile, NULL));
    }
    struct image result = downloaded(target);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < 3 * shape.width; i++) {
            const struct offset at = oriented(orientation, crop, i / 3, y);
            assert_true(fabs(sample_at(&result, i, y) - expected_level(&planes, bits, at, i % 3)) <
                        0.7);
        }
    assert_cuda(cudaFree(luma));
    image_free(&result);
    image_free(&planes);
}

static void tiles_are_painted_in_every_orientation(void **state)
{
    (void)state;
    require_gpu();
    for (int orientation = 0; orientation < 8; orientation++) {
        check_painting(8, orientation);
        check_painting(10, orientation);
    }
}

#define WITH_DECODERS(test) cmocka_unit_test_teardown(test, close_decoders)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_are_painted_in_every_orientation),
        WITH_DECODERS(a_flaw_in_any_tile_is_noticed_and_harms_no_later_picture),
        WITH_DECODERS(a_stopped_job_leaves_its_decoder_fit_for_the_next),
        WITH_DECODERS(a_blank_picture_covers_a_surface_of_any_size),
        WITH_DECODERS(a_job_erases_the_last_ones_picture),
        WITH_DECODERS(decoders_are_reused_and_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
