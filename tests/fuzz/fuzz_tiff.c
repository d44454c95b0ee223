/* The helper's TIFF reader: its walk through the pages, its judgement of the tags, and its
 * unpacking of libtiff's blocks. Also what joins pages, given the input as one that the helper
 * wrote. */
#include "codec/helper/program/formats.h"
#include "codec/parse.h"
#include "codec/tiff/pages.h"
#include "tests/fuzz/helper/channel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct bytes input;

static bool write_input(struct writer *writer, const struct image *frame, struct work *work,
                        struct error *error)
{
    (void)frame, (void)work;
    return bytes_copy(bytes_from(input, writer->page.number * input.size / 2), &writer->file,
                      error);
}

static void join_two_pages(void)
{
    const struct codec codec = {.write = write_input, .animation = &tiff_container};
    struct writer writer = {.options.codec = &codec};
    struct animation_encoder encoder = {.writer = &writer, .frames = 2};
    struct error error;
    if (animation_encoder_add(&encoder, NULL, 0, NULL, &error))
        animation_encoder_add(&encoder, NULL, 0, NULL, &error);
    animation_encoder_free(&encoder);
    memory_free(writer.file.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = (struct bytes){data, size};
    check_helper_reader(tiff_read, input);
    join_two_pages();
    return 0;
}
