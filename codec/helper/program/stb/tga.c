/* TGA, by stb_image and stb_image_write. */
#include <stb/stb_image_write.h>
#include <stdlib.h>

#include "codec/helper/program/formats.h"
#include "codec/helper/program/picture.h"
#include "codec/helper/program/stb/stb.h"
#include "codec/helper/program/task.h"

enum { HEADER_BYTES = 18, PALETTED = 1, GREY = 3, RIGHT_TO_LEFT = 0x10, TOP_DOWN = 0x20 };

/* The meaning of the fourth channel, from TGA 2.0's extension area. By the standard, 0 means
 * that there is no alpha, but programs that write alpha often leave it at 0. */
enum { UNSTATED, IGNORABLE, NOT_ALPHA, ALPHA, PREMULTIPLIED };

static int read_attributes(size_t file_bytes)
{
    enum { FOOTER_BYTES = 26, ATTRIBUTES_AT = 494 };
    uint8_t footer[FOOTER_BYTES], attributes;
    const bool stated =
        file_bytes >= HEADER_BYTES + FOOTER_BYTES &&
        channel_read(file_bytes - FOOTER_BYTES, footer, FOOTER_BYTES) == FOOTER_BYTES &&
        memcmp(footer + 8, "TRUEVISION-XFILE", 16) == 0 && load_le32(footer) > 0 &&
        channel_read((uint64_t)load_le32(footer) + ATTRIBUTES_AT, &attributes, 1) == 1;
    return stated ? attributes : UNSTATED;
}

/* As stb_image decodes it. */
static int stored_channels(const uint8_t *header)
{
    const int type = header[2] & 7, bits = header[type == PALETTED ? 7 : 16];
    if (bits == 15 || bits == 16)
        return type == GREY && bits == 16 ? 2 : 3;
    return CLAMP(bits / 8, 1, 4);
}

/* Many programs write 32 bits and leave the last 8 zero. */
static void fill_unused_alpha(uint8_t *pixels, struct shape shape)
{
    const size_t step = (size_t)shape.channels, size = shape_pixels(shape) * step;
    for (size_t i = step - 1; i < size; i += step)
        if (pixels[i])
            return;
    for (size_t i = step - 1; i < size; i += step)
        pixels[i] = UINT8_MAX;
}

bool tga_read(const struct helper_request *request, struct error *error)
{
    uint8_t header[HEADER_BYTES];
    if (channel_read(0, header, sizeof header) < sizeof header)
        return fail_cut_short(error, "TGA");
    struct shape stored = {.channels = stored_channels(header), .depth = 8};
    if (!set_sides(&stored, "TGA", load_le16(header + 12), load_le16(header + 14), error))
        return false;
    const int attributes =
        shape_has_alpha(stored) ? read_attributes(request->input_bytes) : UNSTATED;
    struct shape shape = stored;
    shape.channels -= attributes == IGNORABLE || attributes == NOT_ALPHA;
    if (request->task == HELPER_DESCRIBE) {
        const size_t bytes = TASK_BASE_BYTES / 2 + shape_bytes(stored);
        const struct helper_description description = {.usual_bytes = bytes, .worst_bytes = bytes};
        return task_describe(description, shape, (struct bytes){0});
    }

    /* stb_image ignores the order of the columns, and is slow to reverse the rows. */
    struct view view = view_whole(shape.width, shape.height);
    if (header[17] & RIGHT_TO_LEFT)
        view_mirror(&view, true);
    if (!(header[17] & TOP_DOWN))
        view_mirror(&view, false);
    header[17] |= TOP_DOWN;
    uint8_t *pixels =
        stb_decode("TGA", (struct bytes){header, sizeof header}, sizeof header, stored, error);
    if (!pixels)
        return false;
    if (shape_has_alpha(stored) && attributes == UNSTATED)
        fill_unused_alpha(pixels, stored);
    const struct picture picture = {pixels, shape_row_bytes(stored), stored.channels,
                                    attributes == PREMULTIPLIED};
    const bool sent =
        task_begin_frame(request, shape, 0, error) && picture_send(&picture, view, shape, error);
    free(pixels);
    return sent;
}

struct output {
    uint8_t *data;
    size_t size, capacity; /* A size over the capacity means that it did not fit. */
};

static void append(void *context, void *bytes, int size)
{
    struct output *output = context;
    if (output->size + (size_t)size <= output->capacity)
        memcpy(output->data + output->size, bytes, (size_t)size);
    output->size += (size_t)size;
}

bool tga_write(const struct helper_request *request, struct error *error)
{
    const struct shape shape = request->shape;
    struct buffer input;
    if (!task_load(request, &input, error))
        return false;
    stbi_write_tga_with_rle = request->small;
    struct output file = {task_alloc(request->most_file_bytes, error), 0, request->most_file_bytes};
    const bool written =
        file.data &&
        stbi_write_tga_to_func(append, &file, shape.width, shape.height, shape.channels,
                               input.data + request->profile_bytes) &&
        file.size <= file.capacity && task_send_file((struct bytes){file.data, file.size});
    free(file.data);
    free(input.data);
    return written || fail(error, ERROR_INTERNAL, "stb_image_write could not encode the result");
}
