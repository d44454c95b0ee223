/* What the readers of all formats share. Any thread. */
#pragma once

#include <string.h>

#include "codec/byte_order.h"
#include "codec/codec.h"

/* Whether `bytes` holds a string literal, without its terminator, at `offset`. */
#define HAS_AT(bytes, offset, literal) bytes_match(bytes, offset, literal, sizeof(literal) - 1)

static inline bool bytes_match(struct bytes bytes, size_t offset, const char *text, size_t size)
{
    return offset <= bytes.size && size <= bytes.size - offset &&
           memcmp(bytes.data + offset, text, size) == 0;
}

/* What follows `offset`; empty if that is past the end. */
static inline struct bytes bytes_from(struct bytes bytes, size_t offset)
{
    offset = MIN(offset, bytes.size);
    return offset ? (struct bytes){bytes.data + offset, bytes.size - offset} : bytes;
}

/* Takes `size` bytes off the front of `rest`, or all of it if it is shorter. */
static inline struct bytes bytes_take(struct bytes *rest, size_t size)
{
    const struct bytes taken = {rest->data, MIN(size, rest->size)};
    *rest = bytes_from(*rest, size);
    return taken;
}

/* Sets `*copy` to a new block from memory_alloc() with these bytes. */
static inline bool bytes_copy(struct bytes bytes, struct buffer *copy, struct error *error)
{
    uint8_t *data = memory_alloc(bytes.size);
    if (data)
        *copy = (struct buffer){memcpy(data, bytes.data, bytes.size), bytes.size};
    return data || fail_out_of_memory(error);
}

/* How many bytes at the end of `bytes` equal `value`. */
size_t trailing_run(struct bytes bytes, uint8_t value);

/* RGBA for every index. Those that a file leaves out are opaque black, as in viewers. */
struct palette {
    uint8_t colours[256][4];
};
void palette_init(struct palette *palette);

/* Writes the first `channels` bytes of the entries for `count` indices of 1, 2, 4 or 8 `bits`. */
void palette_expand(const struct palette *palette, const uint8_t *indices, int bits, int count,
                    uint8_t *out, int channels);

/* Sets the sides that a header claims, unless one is zero or over IMAGE_MAX_SIDE. */
bool set_sides(struct shape *shape, const char *format, uint64_t width, uint64_t height,
               struct error *error);

/* Both set ERROR_CORRUPT_IMAGE and return false. `reason` follows "the PNG file is damaged: ". */
bool fail_damaged(struct error *error, const char *format, const char *reason);
bool fail_cut_short(struct error *error, const char *format);

/* 1 to 8 from a TIFF block, with or without its "Exif" prefix; 1 if it is absent or broken. */
int exif_orientation(struct bytes exif);

/* The value of a tag that holds over four bytes, in a TIFF block with no prefix; else empty. */
struct bytes exif_block(struct bytes exif, int tag);

/* A 32-bit number in the byte order of that TIFF block. */
uint32_t exif_load32(struct bytes exif, const uint8_t *at);

/* From the same block; zero if it is absent or broken. */
struct density exif_density(struct bytes exif);

/* From pixels in a unit that is `metres` long. Zero unless both are plausible. */
#define METRES_PER_INCH 0.0254
struct density density_of(double x, double y, double metres);

/* Copies a sound grey, RGB or CMYK profile into `colour`, up to its stated size, and notes any
 * other as broken. Fails for one over CODEC_MAX_PROFILE_BYTES, so a caller need gather only that
 * many bytes and one more. The copy is freed by reader_close(). */
bool colour_keep_profile(struct colour_info *colour, struct bytes profile, struct error *error);

/* Keeps the code points (ITU-T H.273) of a picture that is decoded to full-range RGB, as an nclx
 * box gives them, unless they mean sRGB or nothing. In such files a profile outranks them, so call
 * this after colour_keep_profile(): it does nothing if that kept one. */
void colour_keep_cicp(struct colour_info *colour, int primaries, int transfer);
