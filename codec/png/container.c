#include "codec/png/container.h"

#include <libdeflate.h>
#include <string.h>

#include "codec/png/chunks.h"

static const uint8_t SIGNATURE[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};

/* The profile's name, its terminator, and 0 for the compression method. */
static const char PROFILE_PREFIX[] = "ICC profile\0";

/* The keyword; then no compression, no language and no translated keyword. */
static const char XMP_PREFIX[] = PNG_XMP_KEYWORD "\0\0\0\0";

enum { IHDR_BYTES = 13, PROFILE_LEVEL = 3 };

size_t png_seal_chunk(uint8_t *chunk, const char *type, size_t size)
{
    store_be32(chunk, (uint32_t)size);
    memcpy(chunk + 4, type, 4);
    store_be32(chunk + PNG_CHUNK_PREFIX_BYTES + size, libdeflate_crc32(0, chunk + 4, 4 + size));
    return PNG_CHUNK_OVERHEAD + size;
}

static size_t write_chunk(uint8_t *out, const char *type, const uint8_t *data, size_t size)
{
    memcpy(out + PNG_CHUNK_PREFIX_BYTES, data, size);
    return png_seal_chunk(out, type, size);
}

static size_t write_ihdr(uint8_t *out, struct shape shape)
{
    enum { HAS_COLOUR = 2, HAS_ALPHA = 4 };
    uint8_t ihdr[IHDR_BYTES] = {0};
    store_be32(ihdr, (uint32_t)shape.width);
    store_be32(ihdr + 4, (uint32_t)shape.height);
    ihdr[8] = (uint8_t)shape.depth;
    ihdr[9] =
        (shape_colours(shape) == 3 ? HAS_COLOUR : 0) | (shape_has_alpha(shape) ? HAS_ALPHA : 0);
    return write_chunk(out, "IHDR", ihdr, sizeof ihdr);
}

/* Returns the chunk's size, or 0 if memory ran out. */
static size_t write_iccp(uint8_t *out, struct bytes profile)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(PROFILE_LEVEL);
    if (!compressor)
        return 0;
    uint8_t *data = mempcpy(out + PNG_CHUNK_PREFIX_BYTES, PROFILE_PREFIX, sizeof PROFILE_PREFIX);
    const size_t size =
        libdeflate_zlib_compress(compressor, profile.data, profile.size, data,
                                 libdeflate_zlib_compress_bound(NULL, profile.size));
    libdeflate_free_compressor(compressor);
    return png_seal_chunk(out, "iCCP", sizeof PROFILE_PREFIX + size);
}

static size_t write_phys(uint8_t *out, struct density density)
{
    uint8_t phys[PNG_PHYS_BYTES] = {[8] = PNG_PER_METRE};
    store_be32(phys, density.x);
    store_be32(phys + 4, density.y);
    return write_chunk(out, "pHYs", phys, sizeof phys);
}

static size_t write_xmp(uint8_t *out, struct bytes xmp)
{
    uint8_t *text = mempcpy(out + PNG_CHUNK_PREFIX_BYTES, XMP_PREFIX, sizeof XMP_PREFIX);
    memcpy(text, xmp.data, xmp.size);
    return png_seal_chunk(out, "iTXt", sizeof XMP_PREFIX + xmp.size);
}

size_t png_head_bound(const struct colour_info *colour)
{
    enum { MOST_CHUNKS = 8 }; /* IHDR, cICP, iCCP or sRGB, gAMA, cHRM, pHYs, eXIf, iTXt. */
    return sizeof SIGNATURE + (size_t)MOST_CHUNKS * PNG_CHUNK_OVERHEAD + IHDR_BYTES +
           PNG_PHYS_BYTES + sizeof colour->cicp + sizeof colour->gama + sizeof colour->chrm +
           sizeof PROFILE_PREFIX + libdeflate_zlib_compress_bound(NULL, colour->icc.size) +
           sizeof XMP_PREFIX + colour_metadata_bytes(colour);
}

size_t png_write_head(uint8_t *out, struct shape shape, const struct colour_info *colour)
{
    uint8_t *end = mempcpy(out, SIGNATURE, sizeof SIGNATURE);
    end += write_ihdr(end, shape);
    if (colour->has_cicp)
        end += write_chunk(end, "cICP", colour->cicp, sizeof colour->cicp);

    /* A file should not have both, and a profile outranks sRGB. */
    const struct bytes profile = colour_profile_for(colour, shape);
    if (profile.size) {
        const size_t size = write_iccp(end, profile);
        if (!size)
            return 0;
        end += size;
    } else if (colour->has_srgb) {
        end += write_chunk(end, "sRGB", colour->srgb, sizeof colour->srgb);
    }

    if (colour->has_gama)
        end += write_chunk(end, "gAMA", colour->gama, sizeof colour->gama);
    if (colour->has_chrm)
        end += write_chunk(end, "cHRM", colour->chrm, sizeof colour->chrm);
    if (colour->density.x)
        end += write_phys(end, colour->density);
    if (colour->exif.size)
        end += write_chunk(end, "eXIf", colour->exif.data, colour->exif.size);
    if (colour->xmp.size)
        end += write_xmp(end, colour->xmp);
    return (size_t)(end - out);
}

void png_write_tail(uint8_t *out)
{
    png_seal_chunk(out, "IEND", 0);
}
