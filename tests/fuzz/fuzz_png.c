/* Mutations rarely survive a checksum, so this target takes PNG files whose IDAT chunks hold plain
 * filtered rows, compresses those, and gives every chunk a true CRC. */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "codec/parse.h"
#include "tests/fuzz/image_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_be32(FILE *stream, size_t value)
{
    uint8_t bytes[4];
    store_be32(bytes, (uint32_t)value);
    fwrite(bytes, 1, sizeof bytes, stream);
}

static void write_chunk(FILE *stream, const uint8_t *type, const uint8_t *payload, size_t size)
{
    write_be32(stream, size);
    fwrite(type, 1, 4, stream);
    fwrite(payload, 1, size, stream);
    write_be32(stream, crc32_z(crc32(0, type, 4), payload, size));
}

/* In two chunks if the rows' size is odd. */
static void write_rows(FILE *stream, const uint8_t *type, const uint8_t *rows, size_t size)
{
    uLongf deflated_size = compressBound(size);
    uint8_t *deflated = malloc(deflated_size);
    if (compress2(deflated, &deflated_size, rows, size, 1) != Z_OK)
        abort();
    const size_t split = size % 2 ? size % deflated_size : 0;
    if (split > 0)
        write_chunk(stream, type, deflated, split);
    write_chunk(stream, type, deflated + split, deflated_size - split);
    free(deflated);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer file;
    FILE *stream = open_memstream((char **)&file.data, &file.size);
    fputs("\x89PNG\r\n\x1a\n", stream);
    for (struct bytes rest = bytes_from((struct bytes){data, size}, 8); rest.size >= 8;) {
        const size_t length = MIN(load_be32(rest.data), rest.size - 8);
        (HAS_AT(rest, 4, "IDAT") ? write_rows : write_chunk)(stream, rest.data + 4, rest.data + 8,
                                                             length);
        rest = bytes_from(rest, length + 12);
    }
    fclose(stream);
    /* A block with no byte to spare shows any overrun. */
    uint8_t *exact = malloc(file.size);
    check_image_file((struct bytes){memcpy(exact, file.data, file.size), file.size});
    free(exact);
    free(file.data);
    return 0;
}
