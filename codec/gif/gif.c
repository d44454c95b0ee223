/* GIF, which blurd only reads. As in browsers, any part of the screen that the frames leave bare is
 * transparent. */
#include "codec/gif/decoder.h"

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

static bool read_headers(struct reader *reader, struct gif_decoder *decoder, struct error *error)
{
    struct gif_file *file = reader->state;
    struct gif_blocks blocks = file->unread = (struct gif_blocks){decoder->rest, .plays = 1};
    if (!gif_next_frame(&blocks, &file->first))
        return fail_cut_short(error, "GIF");
    if (!gif_decoder_start(decoder, &file->first, error))
        return false;

    const struct rect place = file->first.patch.place;
    if (place.width == 0 || place.height == 0)
        return fail_damaged(error, "GIF", "its first frame is empty");
    /* Viewers enlarge a screen that is too small for the first frame. */
    const int width = MAX(decoder->gif->SWidth, place.x + place.width);
    const int height = MAX(decoder->gif->SHeight, place.y + place.height);
    const bool opaque = !file->first.patch.has_alpha && place.width == width && place.height == height;

    struct source_info *info = &reader->info;
    info->animated = gif_next_frame(&blocks, &(struct gif_frame){0}) || blocks.is_cut;
    info->scratch_bytes = GIFLIB_BYTES + (size_t)width;
    info->shape = (struct shape){.channels = opaque ? 3 : 4, .depth = 8};
    return set_sides(&info->shape, "GIF", (uint64_t)width, (uint64_t)height, error);
}

static bool gif_open(struct reader *reader, struct error *error)
{
    struct gif_decoder decoder;
    const bool sound = gif_decoder_open(&decoder, reader->file, NULL, error) && read_headers(reader, &decoder, error);
    gif_decoder_close(&decoder);
    return sound;
}

/* Draws the frame by `composer`, or if that is NULL straight into `canvas`. */
static bool draw_frame(struct bytes file, const struct gif_frame *frame, const struct image *canvas,
                       const struct composer *composer, struct work *work, struct error *error)
{
    const struct rect place = frame->patch.place;
    const int channels = composer ? 3 + frame->patch.has_alpha : canvas->shape.channels;
    uint8_t *indices = memory_alloc((size_t)place.width * (composer ? 1 + 4 : 1));
    if (!indices)
        return fail_out_of_memory(error);
    struct gif_decoder decoder;
    struct palette palette;
    bool sound = gif_decoder_open(&decoder, file, work, error) && gif_decoder_start(&decoder, frame, error);
    if (sound)
        gif_decoder_palette(&decoder, frame, &palette);
    for (int i = 0, y = 0; sound && i < place.height; i++) {
        sound = gif_decoder_row(&decoder, i, indices, &y, error);
        if (!sound)
            break;
        uint8_t *row = composer ? indices + place.width : image_row(canvas, place.y + y) + (size_t)(place.x * channels);
        palette_expand(&palette, indices, 8, place.width, row, channels);
        if (composer)
            composer_draw_row(composer, y, row, frame->patch.has_alpha);
    }
    gif_decoder_close(&decoder);
    memory_free(indices);
    return sound;
}

static bool gif_read(struct reader *reader, const struct image *frame, struct work *work,
                     struct error *error)
{
    const struct gif_file *file = reader->state;
    if (shape_has_alpha(frame->shape))
        memset(frame->pixels, 0, shape_bytes(frame->shape));
    return draw_frame(reader->file, &file->first, frame, NULL, work, error);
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
    reader->info.scratch_bytes = GIFLIB_BYTES + (1 + 4) * (size_t)widest;
    survey_apply(&survey, &reader->info);
    return true;
}

static bool gif_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                          struct work *work, struct error *error)
{
    struct gif_file *file = reader->state;
    struct gif_frame stored;
    gif_next_frame(&file->unread, &stored);
    const bool empty = stored.patch.place.width == 0 || stored.patch.place.height == 0;
    if (!composer_begin(&file->composer, frame->shape, &stored.patch, error) ||
        !(empty || draw_frame(reader->file, &stored, frame, &file->composer, work, error)))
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
};
