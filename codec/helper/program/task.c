#include "codec/helper/program/task.h"

#include <stdlib.h>

void *task_alloc(size_t bytes, struct error *error)
{
    void *memory = malloc(MAX(bytes, 1));
    if (!memory)
        fail(error, ERROR_IMAGE_TOO_LARGE, "the image needs more memory than it should");
    return memory;
}

bool task_load(const struct helper_request *request, struct buffer *file, struct error *error)
{
    *file = (struct buffer){task_alloc(request->input_bytes, error), request->input_bytes};
    if (file->data)
        channel_read(0, file->data, file->size);
    return file->data != NULL;
}

bool task_describe(struct helper_description description, struct shape shape, struct bytes profile)
{
    description.width = (uint32_t)shape.width;
    description.height = (uint32_t)shape.height;
    description.channels = (uint32_t)shape.channels;
    description.depth = (uint32_t)shape.depth;
    /* One byte over the limit is enough for blurd to refuse it. */
    description.profile_bytes = MIN(profile.size, CODEC_MAX_PROFILE_BYTES + 1);
    channel_write(&description, sizeof description);
    channel_write(profile.data, description.profile_bytes);
    return true;
}

bool task_begin_frame(const struct helper_request *request, struct shape shape, uint32_t delay_ms,
                      struct error *error)
{
    if (memcmp(&shape, &request->shape, sizeof shape) != 0)
        return fail(error, ERROR_CORRUPT_IMAGE,
                    "the file is damaged: its picture is not the one that its headers describe");
    channel_write(&delay_ms, sizeof delay_ms);
    return true;
}

bool task_send_file(struct bytes file)
{
    channel_write(&(uint64_t){file.size}, sizeof(uint64_t));
    channel_write(file.data, file.size);
    return true;
}

bool profile_is_rgb(struct bytes profile)
{
    return HAS_AT(profile, 16, "RGB ");
}

uint64_t take_number(struct bytes *rest, size_t count)
{
    const struct bytes digits = bytes_take(rest, count);
    uint64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number << 8 | (i < digits.size ? digits.data[i] : 0);
    return number;
}
