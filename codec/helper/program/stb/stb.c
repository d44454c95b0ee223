#include "codec/helper/program/stb/stb.h"

#include "codec/helper/program/task.h"

/* Compiled here, since the system's libstb has every format in it. It is not used for PNG or JPEG:
 * it is slower, checks no checksum, reads half a JPEG as whole, and drops profiles and
 * orientation. */
#define STBI_ONLY_TGA
#define STBI_ONLY_PSD
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_WRITE_NO_STDIO
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

struct source {
    struct bytes header;
    uint64_t offset;
    const char *stb_buffer;
    bool cut;
};

/* stb_image pads a cut file with zeros and reports no error, so the cut is detected here. A
 * short read is harmless only when stb_image is filling its read-ahead buffer, which is the buffer
 * that its first read passes. Any other short read, or an empty one, lacks bytes that it needs. */
static int read_source(void *context, char *out, int size)
{
    struct source *source = context;
    if (!source->stb_buffer)
        source->stb_buffer = out;
    const struct bytes head = bytes_take(&source->header, (size_t)size);
    if (head.size)
        memcpy(out, head.data, head.size);
    const size_t tail = channel_read(source->offset, out + head.size, (size_t)size - head.size);
    source->offset += tail;
    const int count = (int)(head.size + tail);
    source->cut |= count < size && (count == 0 || out != source->stb_buffer);
    return count;
}

static void skip_source(void *context, int size)
{
    struct source *source = context;
    source->offset += (size_t)size - bytes_take(&source->header, (size_t)size).size;
}

static int source_has_ended(void *context)
{
    return ((const struct source *)context)->cut;
}

uint8_t *stb_decode(const char *title, struct bytes header, uint64_t offset, struct shape shape,
                    struct error *error)
{
    static const stbi_io_callbacks callbacks = {read_source, skip_source, source_has_ended};
    struct source source = {.header = header, .offset = offset};
    int width = 0, height = 0;
    uint8_t *pixels =
        stbi_load_from_callbacks(&callbacks, &source, &width, &height, NULL, shape.channels);
    if (pixels && !source.cut && width == shape.width && height == shape.height)
        return pixels;
    if (source.cut)
        fail_cut_short(error, title);
    else if (shape_bytes(shape) > INT32_MAX)
        fail(error, ERROR_IMAGE_TOO_LARGE, "the %s picture is over stb_image's 2 GiB", title);
    else
        fail_damaged(error, title, pixels ? "its size is unclear" : stbi_failure_reason());
    stbi_image_free(pixels);
    return NULL;
}
