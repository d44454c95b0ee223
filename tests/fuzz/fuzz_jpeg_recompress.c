/* Any JPEG that is read is written again with some of its blocks kept. That must fail cleanly, or
 * give a file whose pixels below the marks' row of MCUs are exactly the source's. */
#include <stdlib.h>
#include <string.h>

#include "codec/codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { TALLEST_MCU = 32 };

static bool read_keeping_blocks(struct reader *reader, struct bytes file, struct image *image)
{
    struct error error;
    if (!reader_open(reader, file, NULL, &error) || reader->info.blocks_unfit ||
        shape_pixels(reader->info.shape) > MIB / 4)
        return false;
    reader->keeps_blocks = true;
    return image_alloc(image, reader->info.shape, &error) &&
           reader_read(reader, image, NULL, &error);
}

static void check_result(struct buffer file, const struct image *source)
{
    struct reader reader;
    struct image result = {0};
    if (!read_keeping_blocks(&reader, (struct bytes){file.data, file.size}, &result) ||
        !shape_equals(result.shape, source->shape))
        abort();
    for (int y = TALLEST_MCU; y < source->shape.height; y++)
        if (memcmp(image_row(&result, y), image_row(source, y), shape_row_bytes(result.shape)) != 0)
            abort();
    image_free(&result);
    reader_close(&reader);
}

static void recompress(const struct reader *reader, const struct image *source, bool mirrored)
{
    static const struct colour_info colour;
    const struct file_options options = {
        .codec = reader->codec, .quality = 85, .keeps_blocks = true, .turn.mirrors_x = mirrored};
    const struct shape grey = {source->shape.width, source->shape.height, 1, 8};
    struct writer writer;
    struct error error;
    if (!writer_open(&writer, &options, source->shape, &colour, &error) ||
        !image_alloc(&writer.marks, grey, &error))
        abort();
    writer.source = reader;
    memset(writer.marks.pixels, 0, shape_bytes(grey));
    memset(writer.marks.pixels, 1, (size_t)grey.width / 2);
    if (writer_write(&writer, source, NULL, &error))
        check_result(writer.file, source);
    else if (error.code == ERROR_INTERNAL)
        abort();
    memory_free(writer.file.data);
    image_free(&writer.marks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes file = {data, size};
    struct reader reader = {0};
    struct image source = {0};
    if (codec_of_file(file) == codec_named("jpeg") && read_keeping_blocks(&reader, file, &source))
        recompress(&reader, &source, size % 2);
    image_free(&source);
    reader_close(&reader);
    return 0;
}
