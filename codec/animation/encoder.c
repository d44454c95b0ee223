#include "codec/animation/encoder.h"

#include <string.h>

#include "core/budget.h"

#define LARGEST_FILE (2 * GIB) /* Containers count in 32 bits. */

size_t animation_encoder_bytes(const struct writer *writer, unsigned threads)
{
    const struct animation_container *container = writer->options.codec->animation;
    return container->bytes ? container->bytes(writer, threads)
                            : 2 * shape_bytes(writer->shape) + writer_bytes(writer, threads);
}

/* The least rectangle with an even corner that holds every pixel that differs. If none does, the
 * first pixel, so that the count of frames stays. */
static struct rect changed_place(const struct image *before, const struct image *now)
{
    const size_t row_bytes = shape_row_bytes(now->shape);
    size_t start = row_bytes, end = 0;
    int top = now->shape.height, bottom = 0;
    for (int y = 0; y < now->shape.height; y++) {
        const uint8_t *a = image_row(before, y), *b = image_row(now, y);
        if (memcmp(a, b, row_bytes) == 0)
            continue;
        top = MIN(top, y);
        bottom = y + 1;
        if (memcmp(a, b, start) != 0)
            for (start = 0; a[start] == b[start];)
                start++;
        if (memcmp(a + end, b + end, row_bytes - end) != 0)
            for (end = row_bytes; a[end - 1] == b[end - 1];)
                end--;
    }
    if (bottom == 0)
        return (struct rect){0, 0, 1, 1};
    const size_t pixel_bytes = (size_t)shape_pixel_bytes(now->shape);
    const int x = (int)(start / pixel_bytes) & ~1, y = top & ~1;
    return (struct rect){x, y, (int)div_up(end, pixel_bytes) - x, bottom - y};
}

/* A copy of an 8-bit frame whose clear pixels are black. Otherwise a patch's place would show where
 * colour that the file drops had changed. */
static struct image without_hidden_colour(const struct image *frame, uint8_t *room)
{
    const struct image copy = image_at(room, frame->shape);
    const int channels = frame->shape.channels;
    for (int y = 0; y < frame->shape.height; y++) {
        uint8_t *pixel =
            memcpy(image_row(&copy, y), image_row(frame, y), shape_row_bytes(copy.shape));
        for (int x = 0; x < frame->shape.width; x++, pixel += channels)
            if (pixel[channels - 1] == 0)
                pixel[0] = pixel[channels / 2 - 1] = pixel[channels - 2] = 0;
    }
    return copy;
}

static struct image cut_out(const struct image *frame, struct rect place, uint8_t *room)
{
    struct shape shape = frame->shape;
    shape.width = place.width;
    shape.height = place.height;
    const struct image part = image_at(room, shape);
    const size_t left = (size_t)place.x * (size_t)shape_pixel_bytes(shape);
    for (int y = 0; y < place.height; y++)
        memcpy(image_row(&part, y), image_row(frame, place.y + y) + left, shape_row_bytes(shape));
    return part;
}

bool animation_encoder_make_room(struct animation_encoder *encoder, size_t bytes, struct work *work,
                                 struct error *error)
{
    struct account *account = work_account(work);
    const size_t needed = encoder->file.size + bytes;
    if (needed <= encoder->capacity)
        return true;
    const size_t most =
        encoder->capacity + MIN(account_room(account), LARGEST_FILE - encoder->capacity);
    if (needed > most)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the result's file passed the %zu MiB that blurd has for it at frame "
                    "%zu of %zu; resize it",
                    most / MIB, encoder->written + 1, encoder->frames);
    const size_t capacity = MIN(needed + needed / 4, most);
    if (!account_charge(account, capacity - encoder->capacity, error))
        return false;
    encoder->capacity = capacity;
    uint8_t *data =
        encoder->file.data ? memory_grow(encoder->file.data, capacity) : memory_alloc(capacity);
    if (!data)
        return fail_out_of_memory(error);
    encoder->file.data = data;
    return true;
}

bool animation_encoder_begin(struct animation_encoder *encoder, const struct image *frame,
                             struct error *error)
{
    static const struct colour_info no_colour;
    const struct writer *whole = encoder->writer;
    if (encoder->begun)
        return true;
    if (!encoder->changed)
        encoder->changed = memory_alloc(shape_bytes(frame->shape));
    if (!encoder->changed ||
        (!encoder->latest.pixels && !image_alloc(&encoder->latest, frame->shape, error)))
        return fail_out_of_memory(error);
    const bool lossy = whole->options.codec->animation->may_be_lossy && !whole->options.lossless;
    const struct image kept = lossy && shape_has_alpha(frame->shape)
                                  ? without_hidden_colour(frame, encoder->changed)
                                  : *frame;
    const bool is_first = encoder->written == 0;
    const struct rect place =
        is_first ? shape_rect(kept.shape) : changed_place(&encoder->latest, &kept);
    memcpy(image_row(&encoder->latest, place.y), image_row(&kept, place.y),
           (size_t)place.height * kept.stride);
    encoder->place = place;
    encoder->still = (struct writer){
        .options = whole->options,
        .shape = {place.width, place.height, kept.shape.channels, kept.shape.depth},
        .colour = is_first ? whole->colour : &no_colour,
        .animated = true,
    };
    encoder->begun = true;
    return true;
}

static bool encode_still(struct animation_encoder *encoder, struct work *work, struct error *error)
{
    const struct image pixels = cut_out(&encoder->latest, encoder->place, encoder->changed);
    return writer_write(&encoder->still, &pixels, work, error);
}

static bool add_still(struct animation_encoder *encoder, int delay_ms, struct work *work,
                      struct error *error)
{
    struct buffer *still = &encoder->still.file, *file = &encoder->file;
    const size_t spare = colour_metadata_bytes(encoder->writer->colour) + ANIMATION_SPARE_BYTES;
    if (!animation_encoder_make_room(encoder, still->size + still->size / 3 + spare, work, error))
        return false;
    const struct encoded_patch patch = {{still->data, still->size}, encoder->place, delay_ms};
    const uint8_t *end = encoder->writer->options.codec->animation->put_patch(
        encoder, &patch, file->data + file->size);
    file->size = (size_t)(end - file->data);
    memory_free(still->data);
    *still = (struct buffer){0};
    return true;
}

static bool add_patch(struct animation_encoder *encoder, const struct image *frame, int delay_ms,
                      struct work *work, struct error *error)
{
    return animation_encoder_begin(encoder, frame, error) &&
           (encoder->still.file.data || encode_still(encoder, work, error)) &&
           add_still(encoder, delay_ms, work, error);
}

static void hand_over(struct animation_encoder *encoder)
{
    struct buffer *file = &encoder->writer->file;
    *file = encoder->file;
    const struct animation_container *container = encoder->writer->options.codec->animation;
    if (container->finish)
        container->finish(file);
    encoder->file = (struct buffer){0};
}

bool animation_encoder_add(struct animation_encoder *encoder, const struct image *frame,
                           int delay_ms, struct work *work, struct error *error)
{
    const struct animation_container *container = encoder->writer->options.codec->animation;
    if (!(container->add ? container->add : add_patch)(encoder, frame, delay_ms, work, error))
        return false;
    encoder->begun = false;
    if (++encoder->written == encoder->frames)
        hand_over(encoder);
    return true;
}

void animation_encoder_free(struct animation_encoder *encoder)
{
    image_free(&encoder->latest);
    writer_discard(&encoder->still);
    memory_free(encoder->changed);
    memory_free(encoder->state);
    memory_free(encoder->file.data);
    *encoder = (struct animation_encoder){0};
}
