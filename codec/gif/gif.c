/* GIF, and its reader. As in browsers, any part of the screen that the frames leave bare is
 * transparent. */
#include "codec/gif/decoder.h"
#include "codec/gif/encode.h"
#include "codec/parse.h"

/* A GIF reader's state. */
struct gif_file {
    struct gif_frame first;
    struct gif_blocks unread;
    struct composer composer;
};

static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "GIF87a") || HAS_AT(file, 0, "GIF89a");
}

static bool gif_open(struct reader *reader, struct error *error)
{
    struct gif_file *file = reader->state;
    int width, height;
    if (!gif_read_screen(reader->file, &width, &height, &file->unread.rest, error))
        return false;
    file->unread.plays = 1;
    struct gif_blocks blocks = file->unread;
    if (!gif_next_frame(&blocks, &file->first))
        return fail_cut_short(error, "GIF");
    if (!gif_check_frame(reader->file, &file->first, error))
        return false;

    const struct rect place = file->first.patch.place;
    if (place.width == 0 || place.height == 0)
        return fail_damaged(error, "GIF", "its first frame is empty");
    /* Viewers enlarge a screen that is too small for the first frame. */
    width = MAX(width, place.x + place.width);
    height = MAX(height, place.y + place.height);
    const bool opaque =
        !file->first.patch.has_alpha && place.width == width && place.height == height;

    struct source_info *info = &reader->info;
    info->animated = gif_next_frame(&blocks, &(struct gif_frame){0}) || blocks.is_cut;
    info->scratch_bytes = gif_decode_bytes(width);
    info->shape = (struct shape){.channels = opaque ? 3 : 4, .depth = 8};
    return set_sides(&info->shape, "GIF", (uint64_t)width, (uint64_t)height, error);
}

struct place_in_image {
    const struct image *image;
    struct rect place;
};

static void copy_row(const void *context, int y, const uint8_t *row)
{
    const struct place_in_image *to = context;
    const size_t channels = (size_t)to->image->shape.channels;
    memcpy(image_row(to->image, to->place.y + y) + (size_t)to->place.x * channels, row,
           (size_t)to->place.width * channels);
}

static bool gif_read(struct reader *reader, const struct image *frame, struct work *work,
                     struct error *error)
{
    const struct gif_frame *first = &((const struct gif_file *)reader->state)->first;
    const struct place_in_image to = {frame, first->patch.place};
    if (shape_has_alpha(frame->shape))
        memset(frame->pixels, 0, shape_bytes(frame->shape));
    return gif_decode(reader->file, first, (struct gif_rows){frame->shape.channels, copy_row, &to},
                      work, error);
}

static bool gif_open_animation(struct reader *reader, struct error *error)
{
    struct gif_blocks blocks = ((const struct gif_file *)reader->state)->unread;
    struct survey survey = {0};
    int widest = 0;
    for (struct gif_frame frame; gif_next_frame(&blocks, &frame);) {
        survey_add(&survey, &frame.patch, reader->info.shape);
        widest = MAX(widest, frame.patch.place.width);
    }
    if (blocks.is_cut)
        return fail_cut_short(error, "GIF");
    reader->info.plays = blocks.plays;
    reader->info.scratch_bytes = gif_decode_bytes(widest);
    survey_apply(&survey, &reader->info);
    return true;
}

static void compose_row(const void *context, int y, const uint8_t *row)
{
    const struct composer *composer = context;
    composer_draw_row(composer, y, row);
}

static bool gif_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                          struct work *work, struct error *error)
{
    struct gif_file *file = reader->state;
    struct gif_frame stored;
    gif_next_frame(&file->unread, &stored);
    const struct gif_rows rows = {3 + stored.patch.has_alpha, compose_row, &file->composer};
    const bool empty = stored.patch.place.width == 0 || stored.patch.place.height == 0;
    if (!composer_begin(&file->composer, frame->shape, &stored.patch, error) ||
        !(empty || gif_decode(reader->file, &stored, rows, work, error)))
        return false;
    composer_show(&file->composer, frame, delay_ms);
    return true;
}

static void gif_close(struct reader *reader)
{
    struct gif_file *file = reader->state;
    composer_free(&file->composer);
}

const struct codec gif_codec = {
    .name = "gif",
    .title = "GIF",
    .media_type = "image/gif",
    .sniff = sniff,
    .state_bytes = sizeof(struct gif_file),
    .open = gif_open,
    .read = gif_read,
    .close = gif_close,
    .open_animation = gif_open_animation,
    .read_next = gif_read_next,
    .holds = {IMAGE_MAX_SIDE, SIZE_MAX, .alpha = true, .few_colours = true},
    .write_bytes = gif_write_bytes,
    .write = gif_write,
    .animation = &gif_container,
};
