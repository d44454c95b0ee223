/* The headers of a BMP file, in every version from OS/2's to Windows' fifth. Any thread. */
#pragma once

#include "codec/parse.h"

/* Where each field lies in the file. A shorter header leaves the later ones out. */
enum bmp_field {
    BMP_FILE_SIZE = 2,
    BMP_PIXELS_OFFSET = 10,
    BMP_HEADER_SIZE = 14, /* This size and the profile's offset both count from this field. */
    BMP_WIDTH = 18,
    BMP_HEIGHT = 22,
    BMP_PLANES = 26,
    BMP_BITS = 28,
    BMP_COMPRESSION = 30,
    BMP_PIXELS_SIZE = 34,
    BMP_DENSITY_X = 38,
    BMP_DENSITY_Y = 42,
    BMP_COLOURS_USED = 46,
    BMP_BIT_MASKS = 54, /* Red, green, blue and alpha. */
    BMP_COLOUR_SPACE = 70,
    BMP_INTENT = 122,
    BMP_PROFILE_OFFSET = 126,
    BMP_PROFILE_SIZE = 130,
};

enum { BMP_CORE_HEADER = 12, BMP_INFO_HEADER = 40, BMP_V5_HEADER = 124 };
enum { BMP_SPACE_SRGB = 0x73524742, BMP_SPACE_EMBEDDED = 0x4d424544 }; /* "sRGB", "MBED" */

enum bmp_compression {
    BMP_PLAIN,
    BMP_RLE8,
    BMP_RLE4,
    BMP_BITFIELDS,
    BMP_JPEG,
    BMP_PNG,
    BMP_ALPHA_BITFIELDS,
};

/* A BMP reader's state. `pixels` and `profile` point into the file. */
struct bmp_file {
    struct shape shape;
    int bits; /* To a pixel. */
    bool top_down, run_length;
    uint32_t bit_masks[4];  /* Above 8 bits: where a pixel keeps red, green, blue and alpha. */
    struct palette palette; /* Up to 8 bits. */
    struct bytes pixels;    /* To the end of the file. */
    struct bytes profile;
    struct density density;
};

/* The bytes in a stored row, which is padded to a multiple of four. */
static inline size_t bmp_stride(int width, int bits)
{
    return div_up((size_t)width * (size_t)bits, 32) * 4;
}

/* Between RGB and the order in which BMP stores it. */
static inline void reverse_triples(const uint8_t *in, size_t size, uint8_t *restrict out)
{
    for (size_t i = 0; i < size; i += 3) {
        out[i] = in[i + 2];
        out[i + 1] = in[i + 1];
        out[i + 2] = in[i];
    }
}

/* bmp_codec's open(). */
bool bmp_open(struct reader *reader, struct error *error);
