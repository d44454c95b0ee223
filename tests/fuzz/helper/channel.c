#include "tests/fuzz/helper/channel.h"

#include <stdlib.h>

#include "codec/helper/program/channel.h"
#include "codec/parse.h"

enum { MOST_PIXELS = 1 << 16 };

static struct bytes input;
static struct helper_description output_start;
static size_t output_bytes;

size_t channel_read(uint64_t offset, void *out, size_t size)
{
    struct bytes rest = bytes_from(input, offset);
    const struct bytes piece = bytes_take(&rest, size);
    if (piece.size)
        memcpy(out, piece.data, piece.size);
    return piece.size;
}

/* Touches every byte, for the sanitizer to check. */
void channel_write(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++, output_bytes++) {
        const uint8_t byte = ((const volatile uint8_t *)bytes)[i];
        if (output_bytes < sizeof output_start)
            ((uint8_t *)&output_start)[output_bytes] = byte;
    }
}

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool run(format_task *read, const struct helper_request *request)
{
    struct error error = {0};
    output_bytes = 0;
    const bool done = read(request, &error);
    require(done || error.code == ERROR_UNSUPPORTED_FORMAT || error.code == ERROR_CORRUPT_IMAGE ||
            error.code == ERROR_IMAGE_TOO_LARGE);
    return done;
}

void check_helper_reader(format_task *read, struct bytes file)
{
    input = file;
    struct helper_request request = {.task = HELPER_DESCRIBE, .input_bytes = file.size};
    if (!run(read, &request))
        return;
    const struct helper_description told = output_start;
    require(output_bytes == sizeof told + told.profile_bytes);
    const struct shape shape = {(int)told.width, (int)told.height, (int)told.channels,
                                (int)told.depth};
    if (shape_pixels(shape) > MOST_PIXELS || told.worst_bytes > 64 * MIB)
        return;
    request.task = HELPER_DECODE;
    request.shape = shape;
    require(!run(read, &request) ||
            output_bytes == sizeof(uint32_t) + shape_row_bytes(shape) * told.height);
}
