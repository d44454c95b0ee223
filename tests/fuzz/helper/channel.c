#include "tests/fuzz/helper/channel.h"

#include <stdlib.h>

#include "codec/helper/program/channel.h"
#include "codec/parse.h"

enum { MOST_PIXELS = 1 << 16, MOST_PAGES = 3 };

static struct bytes input;
static union {
    struct helper_description description;
    struct {
        uint64_t place;
        struct helper_description description;
    } page;
} output_start;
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

static void check_decoding(format_task *read, const struct helper_description *told, uint64_t place)
{
    const struct shape shape = {(int)told->width, (int)told->height, (int)told->channels,
                                (int)told->depth};
    if (shape_pixels(shape) > MOST_PIXELS || told->worst_bytes > 64 * MIB)
        return;
    const struct helper_request request = {
        .task = HELPER_DECODE, .input_bytes = input.size, .shape = shape, .place = place};
    require(!run(read, &request) ||
            output_bytes == sizeof(uint32_t) + shape_row_bytes(shape) * told->height);
}

static void check_page(format_task *read, size_t number)
{
    const struct helper_request request = {
        .task = HELPER_LIST_PAGES, .input_bytes = input.size, .frames = 1, .first_page = number};
    if (!run(read, &request))
        return;
    const uint64_t place = output_start.page.place;
    const struct helper_description told = output_start.page.description;
    const size_t page_bytes = place ? sizeof output_start.page + told.profile_bytes : 0;
    require(output_bytes == page_bytes + 2 * sizeof(uint64_t));
    if (place)
        check_decoding(read, &told, place);
}

void check_helper_reader(format_task *read, struct bytes file)
{
    input = file;
    if (!run(read, &(struct helper_request){.task = HELPER_DESCRIBE, .input_bytes = file.size}))
        return;
    const struct helper_description told = output_start.description;
    require(output_bytes == sizeof told + told.profile_bytes);
    check_decoding(read, &told, 0);
    for (size_t number = 0; (told.remarks & HELPER_PAGED) && number < MOST_PAGES; number++)
        check_page(read, number);
}
