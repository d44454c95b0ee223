/* A GIF's first frame on its screen, read by giflib a row at a time. As in browsers, any part of
 * the screen that the frame leaves bare is transparent. */
#include <gif_lib.h>

#include "codec/formats.h"
#include "codec/parse.h"

#define GIFLIB_BYTES (64 * KIB)

struct reader {
    GifFileType *gif; /* Its Image is the first frame's header. */
    struct bytes rest;
    bool ran_out;
    int transparent_index;
    struct shape shape;
};

static int read_bytes(GifFileType *gif, GifByteType *out, int wanted)
{
    struct reader *reader = gif->UserData;
    const size_t size = MIN((size_t)wanted, reader->rest.size);
    memcpy(out, reader->rest.data, size);
    reader->rest = bytes_from(reader->rest, size);
    reader->ran_out |= size < (size_t)wanted;
    return (int)size;
}

static bool fail_giflib(const struct reader *reader, int code, struct error *error)
{
    if (reader->ran_out)
        return fail_cut_short(error, FORMAT_GIF);
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return fail_out_of_memory(error);
    const char *text = GifErrorString(code);
    return fail_damaged(error, FORMAT_GIF, text ? text : "its pixel data is malformed");
}

static bool read_extension(struct reader *reader)
{
    int kind;
    GifByteType *block;
    GraphicsControlBlock control;
    if (!DGifGetExtension(reader->gif, &kind, &block))
        return false;
    if (kind == GRAPHICS_EXT_FUNC_CODE && block &&
        DGifExtensionToGCB(block[0], block + 1, &control))
        reader->transparent_index = control.TransparentColor;
    while (block)
        if (!DGifGetExtensionNext(reader->gif, &block))
            return false;
    return true;
}

/* Stops after the next frame's header, or at the end, which may lack its trailer. */
static bool find_frame(struct reader *reader, bool *found)
{
    *found = false;
    while (reader->rest.size > 0) {
        GifRecordType type = UNDEFINED_RECORD_TYPE;
        if (!DGifGetRecordType(reader->gif, &type) && reader->gif->Error != D_GIF_ERR_WRONG_RECORD)
            return false;
        if (type == TERMINATE_RECORD_TYPE)
            break;
        if (type == EXTENSION_RECORD_TYPE && !read_extension(reader))
            return false;
        if (type == IMAGE_DESC_RECORD_TYPE) {
            *found = true;
            return DGifGetImageHeader(reader->gif) && !reader->ran_out;
        }
    }
    return true;
}

/* Call close_reader() whatever the result. */
static bool open_reader(struct reader *reader, struct bytes file, struct error *error)
{
    *reader = (struct reader){.rest = file, .transparent_index = NO_TRANSPARENT_COLOR};
    int code = 0;
    bool found;
    GifFileType *gif = reader->gif = DGifOpen(reader, read_bytes, &code);
    if (!gif || !find_frame(reader, &found))
        return fail_giflib(reader, gif ? gif->Error : code, error);
    if (!found)
        return fail_cut_short(error, FORMAT_GIF);

    const GifImageDesc *frame = &gif->Image;
    if (frame->Width == 0 || frame->Height == 0)
        return fail_damaged(error, FORMAT_GIF, "its first frame is empty");
    if (!frame->ColorMap && !gif->SColorMap)
        return fail_damaged(error, FORMAT_GIF, "it has no palette");
    /* Viewers enlarge a screen that is too small for the first frame. */
    const int width = MAX(gif->SWidth, frame->Left + frame->Width);
    const int height = MAX(gif->SHeight, frame->Top + frame->Height);
    const bool opaque = reader->transparent_index == NO_TRANSPARENT_COLOR &&
                        frame->Width == width && frame->Height == height;
    reader->shape = (struct shape){.channels = opaque ? 3 : 4, .depth = 8};
    return set_sides(&reader->shape, FORMAT_GIF, (uint64_t)width, (uint64_t)height, error);
}

static void close_reader(const struct reader *reader)
{
    if (reader->gif)
        DGifCloseFile(reader->gif, NULL);
}

/* Steps over every frame's data, since only that shows an animation, or a cut in one. */
static bool look_for_more_frames(struct reader *reader, bool *animated, struct error *error)
{
    for (bool found = true; found;) {
        GifByteType *block;
        do {
            if (!DGifGetCodeNext(reader->gif, &block))
                return fail_giflib(reader, reader->gif->Error, error);
        } while (block);
        if (!find_frame(reader, &found))
            return fail_giflib(reader, reader->gif->Error, error);
        *animated |= found;
    }
    return true;
}

bool gif_probe(struct bytes file, struct source_info *info, struct error *error)
{
    struct reader reader;
    const bool sound =
        open_reader(&reader, file, error) && look_for_more_frames(&reader, &info->animated, error);
    close_reader(&reader);
    info->shape = reader.shape;
    info->scratch_bytes = GIFLIB_BYTES + (size_t)reader.shape.width;
    return sound;
}

static void load_palette(const struct reader *reader, struct palette *palette)
{
    const GifFileType *gif = reader->gif;
    const ColorMapObject *map = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
    palette_init(palette);
    for (int i = 0; i < map->ColorCount; i++) {
        palette->colours[i][0] = map->Colors[i].Red;
        palette->colours[i][1] = map->Colors[i].Green;
        palette->colours[i][2] = map->Colors[i].Blue;
    }
    if (reader->transparent_index != NO_TRANSPARENT_COLOR)
        palette->colours[reader->transparent_index][3] = 0;
}

static bool read_frame(const struct reader *reader, const struct image *image, uint8_t *indices,
                       struct work *work, struct error *error)
{
    /* The plain order, then the four interlaced passes. */
    static const struct {
        int first, step;
    } passes[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}};
    const GifImageDesc *frame = &reader->gif->Image;
    const int channels = image->shape.channels;
    struct palette palette;
    load_palette(reader, &palette);

    const size_t end = frame->Interlace ? COUNT_OF(passes) : 1;
    for (size_t pass = frame->Interlace; pass < end; pass++) {
        for (int y = passes[pass].first; y < frame->Height; y += passes[pass].step) {
            if (!work_continue(work))
                return fail_stopped(error);
            if (!DGifGetLine(reader->gif, indices, frame->Width))
                return fail_giflib(reader, reader->gif->Error, error);
            uint8_t *out = image_row(image, frame->Top + y) + (size_t)(frame->Left * channels);
            palette_expand(&palette, indices, 8, frame->Width, out, channels);
        }
    }
    return true;
}

bool gif_decode(struct bytes file, const struct image *image, struct work *work,
                struct error *error)
{
    uint8_t *indices = memory_alloc((size_t)image->shape.width);
    if (!indices)
        return fail_out_of_memory(error);
    if (shape_has_alpha(image->shape))
        memset(image->pixels, 0, shape_bytes(image->shape));
    struct reader reader;
    const bool sound =
        open_reader(&reader, file, error) && read_frame(&reader, image, indices, work, error);
    close_reader(&reader);
    memory_free(indices);
    return sound;
}
