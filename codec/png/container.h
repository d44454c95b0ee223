/* What surrounds a PNG's compressed rows, for the host's encoder and the device's. Any thread.
 *
 * Both cut the zlib stream into strips that start and end on a byte, and give each its own IDAT
 * chunk. The first also holds zlib's header, and one more chunk closes the stream. The caller
 * owns every buffer. */
#pragma once

#include "codec/byte_order.h"
#include "codec/codec.h"

C_API_BEGIN

enum {
    PNG_CHUNK_PREFIX_BYTES = 8, /* Length and type. */
    PNG_CHUNK_OVERHEAD = PNG_CHUNK_PREFIX_BYTES + 4,
    PNG_ZLIB_HEADER_BYTES = 2,
    PNG_CLOSING_DATA_BYTES = 6,
    PNG_CLOSING_CHUNK_BYTES = PNG_CHUNK_OVERHEAD + PNG_CLOSING_DATA_BYTES,
    PNG_TAIL_BYTES = PNG_CHUNK_OVERHEAD,
};

/* The keyword of the iTXt chunk that holds XMP. */
#define PNG_XMP_KEYWORD "XML:com.adobe.xmp"

/* zlib's header for deflate with a 32 KiB window. */
SHARED_INLINE void png_put_zlib_header(uint8_t *out)
{
    out[0] = 0x78;
    out[1] = 0x01;
}

/* An empty final block, and the Adler-32 of all the filtered rows. */
SHARED_INLINE void png_put_closing_data(uint8_t *out, uint32_t adler)
{
    out[0] = 0x03;
    out[1] = 0x00;
    store_be32(out + 2, adler);
}

/* Puts a length, `type` and a CRC around the `size` bytes at chunk + PNG_CHUNK_PREFIX_BYTES.
 * Returns the whole chunk's size. */
size_t png_seal_chunk(uint8_t *chunk, const char *type, size_t size);

/* The most that png_write_head() writes. */
size_t png_head_bound(const struct colour_info *colour);

/* Writes the signature, IHDR and all of `colour`; returns their size, or 0 without memory. */
size_t png_write_head(uint8_t *out, struct shape shape, const struct colour_info *colour);

/* Writes IEND, which takes PNG_TAIL_BYTES. */
void png_write_tail(uint8_t *out);

C_API_END
