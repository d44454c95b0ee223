#include "codec/codec.h"

#include <string.h>

#include "codec/detect.h"

static bool allocate_state(struct reader *reader, struct error *error)
{
    const size_t size = reader->codec->state_bytes;
    if (size == 0)
        return true;
    reader->state = memory_alloc(size);
    if (!reader->state)
        return fail_out_of_memory(error);
    memset(reader->state, 0, size);
    return true;
}

bool reader_open(struct reader *reader, struct bytes file, struct warnings *warnings,
                 struct error *error)
{
    return reader_open_for(reader, file, warnings, NULL, error);
}

bool reader_open_for(struct reader *reader, struct bytes file, struct warnings *warnings,
                     struct work *work, struct error *error)
{
    *reader = (struct reader){.codec = codec_of_file(file),
                              .file = file,
                              .info = {.orientation = 1, .frames = 1},
                              .warnings = warnings,
                              .opening_work = work,
                              .shrink = 1};
    if (!reader->codec)
        return fail_unknown_format(file, error);
    if (!codec_reads(reader->codec))
        return fail_missing_format(reader->codec, error);
    if (!allocate_state(reader, error) || !reader->codec->open(reader, error)) {
        reader_close(reader);
        return false;
    }
    struct source_info *info = &reader->info;
    info->file_frames = info->animated || info->paged || info->more_pictures ? 0 : 1;
    if (info->more_pictures && !info->animated)
        warn_of_unread_pictures(reader->codec, warnings);
    return true;
}

void warn_of_unread_pictures(const struct codec *codec, struct warnings *warnings)
{
    warnings_add(warnings, "the %s file has several pages or pictures, and only one was read",
                 codec->title);
}

bool reader_read(struct reader *reader, const struct image *frame, struct work *work,
                 struct error *error)
{
    if (!reader->info.animated || reader->info.first_frame == 0)
        return reader->codec->read(reader, frame, work, error);
    /* A frame is drawn over those before it. */
    for (size_t i = 0; i <= reader->info.first_frame; i++)
        if (!reader->codec->read_next(reader, frame, &(int){0}, work, error))
            return false;
    return true;
}

bool reader_open_animation(struct reader *reader, struct error *error)
{
    const struct codec *codec = reader->codec;
    struct source_info *info = &reader->info;
    if (info->paged)
        return codec->open_pages(reader, 0, SIZE_MAX, error);
    if (!info->animated || !codec->open_animation)
        return true;
    if (!codec->open_animation(reader, error))
        return false;
    info->file_frames = info->frames;
    return true;
}

bool reader_choose_frame(struct reader *reader, size_t number, struct error *error)
{
    struct source_info *info = &reader->info;
    if (number == 0)
        return true;
    if (info->paged)
        return reader->codec->open_pages(reader, number, 1, error);
    if (!reader_open_animation(reader, error))
        return false;
    info->frames = 1;
    info->first_frame = number < info->file_frames ? number : 0;
    return true;
}

bool reader_turn_to_page(struct reader *reader, size_t number, struct error *error)
{
    return reader->codec->turn_to_page(reader, number, error);
}

bool reader_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                      struct work *work, struct error *error)
{
    /* Many files say 0 or 10 ms and rely on browsers to slow them down. */
    enum { LONGEST_IGNORED_MS = 10, USUAL_MS = 100 };
    if (reader->info.paged)
        return reader_read(reader, frame, work, error);
    if (!reader->codec->read_next(reader, frame, delay_ms, work, error))
        return false;
    if (*delay_ms <= LONGEST_IGNORED_MS)
        *delay_ms = USUAL_MS;
    return true;
}

void reader_close(struct reader *reader)
{
    if (reader->state && reader->codec->close)
        reader->codec->close(reader);
    memory_free(reader->state);
    memory_free(reader->info.colour.icc.data);
    *reader = (struct reader){0};
}

bool writer_open(struct writer *writer, const struct file_options *options, struct shape shape,
                 const struct colour_info *colour, struct error *error)
{
    shape = turn_shape(options->turn, shape);
    *writer = (struct writer){.options = *options, .shape = shape, .colour = colour};
    const struct codec *codec = options->codec;
    if (!codec_writes(codec))
        return fail_at(error, ERROR_UNSUPPORTED_FORMAT, "format",
                       "this blurd was built or installed without the %s encoder; choose another "
                       "format, such as png or jpeg",
                       codec->title);
    if (MAX(shape.width, shape.height) > codec->holds.max_side)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the result is %dx%d, and %s holds at most %d pixels a side; resize it or "
                    "choose another format",
                    shape.width, shape.height, codec->title, codec->holds.max_side);
    if (shape_pixels(shape) > codec->holds.max_pixels)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the result is %dx%d, and %s holds at most %zu pixels; resize it or choose "
                    "another format",
                    shape.width, shape.height, codec->title, codec->holds.max_pixels);
    return true;
}

void writer_discard(struct writer *writer)
{
    memory_free(writer->file.data);
    memory_free(writer->draft.data);
    writer->file = writer->draft = (struct buffer){0};
}

size_t writer_bytes(const struct writer *writer, unsigned threads)
{
    return writer->options.codec->write_bytes(writer, threads);
}

bool writer_write(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error)
{
    return writer->options.codec->write(writer, frame, work, error);
}
