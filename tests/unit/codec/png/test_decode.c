/* libpng writes every kind of PNG, and says what each holds. */
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "codec/byte_order.h"
#include "tests/unit/codec/codec_check.h"

struct kind {
    int colour_type, bits;
};

static const struct kind kinds[] = {{0, 1}, {0, 2},  {0, 4},  {0, 8}, {0, 16},
                                    {2, 8}, {2, 16}, {3, 1},  {3, 2}, {3, 4},
                                    {3, 8}, {4, 8},  {4, 16}, {6, 8}, {6, 16}};

static void add_random_colours(png_structp png, png_infop info, struct kind kind, bool transparent)
{
    png_color palette[256];
    png_byte alphas[256];
    for (int i = 0; i < 256; i++) {
        const uint32_t bits = random_bits();
        palette[i] = (png_color){(uint8_t)bits, (uint8_t)(bits >> 8), (uint8_t)(bits >> 16)};
        alphas[i] = (uint8_t)(bits >> 24);
    }
    const bool indexed = kind.colour_type == PNG_COLOR_TYPE_PALETTE;
    png_color_16 black = {0}; /* Common in random_image(). */
    if (indexed)
        png_set_PLTE(png, info, palette, 1 << kind.bits);
    if (transparent && !(kind.colour_type & PNG_COLOR_MASK_ALPHA))
        png_set_tRNS(png, info, alphas, indexed ? random_between(1, 1 << kind.bits) : 1, &black);
}

/* Free the result with free(). */
static struct buffer write_random_png(struct kind kind, int width, int height, bool interlaced,
                                      bool transparent)
{
    struct buffer file;
    FILE *stream = open_memstream((char **)&file.data, &file.size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_set_IHDR(png, info, width, height, kind.bits, kind.colour_type, interlaced, 0, 0);
    add_random_colours(png, info, kind, transparent);
    png_set_filter(png, 0, random_between(0, 1) ? PNG_ALL_FILTERS : PNG_FILTER_PAETH);
    /* One IDAT or many; and when stored, too large to be joined inside the image. */
    png_set_compression_buffer_size(png, random_between(0, 1) ? 1 << 20 : random_between(6, 99));
    png_set_compression_level(png, random_between(0, 2));
    png_write_info(png, info);

    struct image rows = random_image((struct shape){width, height, 4, 16});
    for (int sweeps = png_set_interlace_handling(png); sweeps > 0; sweeps--)
        for (int y = 0; y < height; y++)
            png_write_row(png, image_row(&rows, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(stream);
    image_free(&rows);
    return file;
}

static struct image read_by_libpng(struct buffer file)
{
    FILE *stream = fmemopen(file.data, file.size, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_read_info(png, info);
    png_set_expand(png);
    png_set_swap(png);
    const int sweeps = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    struct image image = random_image(
        (struct shape){(int)png_get_image_width(png, info), (int)png_get_image_height(png, info),
                       png_get_channels(png, info), png_get_bit_depth(png, info)});
    for (int i = 0; i < sweeps * image.shape.height; i++)
        png_read_row(png, image_row(&image, i % image.shape.height), NULL);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(stream);
    return image;
}

static void every_kind_equals_libpng(void **state)
{
    (void)state;
    for (size_t trial = 0; trial < 40 * COUNT_OF(kinds); trial++) {
        const size_t variant = trial / COUNT_OF(kinds);
        const int most = variant & 4 ? 9 : 100;
        const struct buffer file =
            write_random_png(kinds[trial % COUNT_OF(kinds)], random_between(1, most),
                             random_between(1, most), variant & 1, variant & 2);
        struct image want = read_by_libpng(file);
        assert_decodes_to(bytes_of(file), &want, 0);
        image_free(&want);
        free(file.data);
    }
}

/* How much of a file zlib needs, given it a byte at a time, to put out the last row. */
static size_t bytes_to_last_pixel(struct buffer file)
{
    uint8_t rows[4096];
    z_stream zlib = {.next_out = rows, .avail_out = sizeof rows};
    assert_int_equal(inflateInit(&zlib), Z_OK);
    size_t needed = 0;
    for (size_t chunk = 8; chunk < file.size; chunk += 12 + load_be32(file.data + chunk)) {
        const bool is_idat = memcmp(file.data + chunk + 4, "IDAT", 4) == 0;
        for (size_t i = 0; is_idat && i < load_be32(file.data + chunk); i++) {
            const uLong before = zlib.total_out;
            zlib.next_in = file.data + chunk + 8 + i;
            zlib.avail_in = 1;
            assert_in_range(inflate(&zlib, Z_NO_FLUSH), Z_OK, Z_STREAM_END);
            if (zlib.total_out > before)
                needed = chunk + 8 + i + 1;
        }
    }
    inflateEnd(&zlib);
    return needed;
}

/* Stored black pixels can end in four zeros, and a cut just after those is refused. */
static bool pixels_end_like_padding(struct buffer file)
{
    const uint8_t *last_four = file.data + bytes_to_last_pixel(file) - 4;
    return memmem(last_four, 8, "\0\0\0\0", 4) != NULL;
}

static void only_what_follows_the_last_pixel_may_be_missing(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct buffer file = {0};
        do {
            free(file.data);
            file = write_random_png(kinds[i], 9, 7, i % 2, true);
        } while (pixels_end_like_padding(file));
        assert_cuts_are_refused(bytes_of(file), file.size - bytes_to_last_pixel(file));
        free(file.data);
    }
}

static void no_flipped_bit_changes_the_pixels(void **state)
{
    (void)state;
    const struct buffer file = write_random_png((struct kind){3, 4}, 13, 11, false, false);
    struct image want = read_by_libpng(file), got;
    const size_t needed = bytes_to_last_pixel(file);
    for (size_t bit = 0; bit < 8 * (file.size - 12); bit++) {
        file.data[bit / 8] ^= 1 << bit % 8;
        /* A last IDAT with no pixels in it can be turned into some other chunk, and ignored. */
        if (try_decode(bytes_of(file), NULL, &got) == ERROR_NONE) {
            assert_true(bit / 8 >= needed + 4);
            assert_images_match(&got, &want, 0, "a bit flipped after the pixels");
            image_free(&got);
        }
        file.data[bit / 8] ^= 1 << bit % 8;
    }
    assert_decodes_to(bytes_of(file), &want, 0);
    image_free(&want);
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_equals_libpng),
        cmocka_unit_test(only_what_follows_the_last_pixel_may_be_missing),
        cmocka_unit_test(no_flipped_bit_changes_the_pixels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
