/* A GIF's first frame on its screen, read by giflib a row at a time. As in browsers, any part of
 * the screen that the frame leaves bare is transparent. */
#include <gif_lib.h>

#include "codec/gif/gif.h"
#include "codec/parse.h"

#define GIFLIB_BYTES (64 * KIB)

struct gif_file {
    GifFileType *gif; /* Its Image is the first frame's header. */
    struct bytes rest;
    struct work *work;
    bool ran_out;
    size_t frames;
    int transparent_index;
    struct shape shape;
};

static int read_bytes(GifFileType *gif, GifByteType *out, int wanted)
{
    struct gif_file *parsed = gif->UserData;
    if (!work_continue(parsed->work)) /* One row can hold any number of clear codes. */
        return 0;
    const size_t size = MIN((size_t)wanted, parsed->rest.size);
    memcpy(out, parsed->rest.data, size);
    parsed->rest = bytes_from(parsed->rest, size);
    parsed->ran_out |= size < (size_t)wanted;
    return (int)size;
}

static bool fail_giflib(const struct gif_file *parsed, int code, struct error *error)
{
    if (!work_continue(parsed->work))
        return fail_stopped(error);
    if (parsed->ran_out)
        return fail_cut_short(error, "GIF");
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return fail_out_of_memory(error);
    const char *text = GifErrorString(code);
    return fail_damaged(error, "GIF", text ? text : "its pixel data is malformed");
}

/* The blocks between frames are walked here, as giflib would copy each and set up for each frame.
 * These return false if the file ends inside one. */
static bool skip_sub_blocks(struct bytes *rest, size_t at)
{
    while (at < rest->size && rest->data[at] != 0)
        at += 1 + (size_t)rest->data[at];
    const bool whole = at < rest->size;
    *rest = bytes_from(*rest, at + 1);
    return whole;
}

static bool skip_frame(struct bytes *rest)
{
    enum { FLAGS_AT = 8, HAS_PALETTE = 0x80, PALETTE_BITS = 7 };
    const int flags = rest->size > FLAGS_AT ? rest->data[FLAGS_AT] : 0;
    const size_t palette_bytes = flags & HAS_PALETTE ? 6U << (flags & PALETTE_BITS) : 0;
    return skip_sub_blocks(rest, FLAGS_AT + 1 + palette_bytes + 1);
}

/* Passes over extensions and stray bytes, to the next frame's header or the end. */
static bool find_frame(struct bytes *rest, bool *found, int *transparent_index)
{
    *found = false;
    while (rest->size > 0 && rest->data[0] != ';' && !*found) {
        const int introducer = rest->data[0];
        *rest = bytes_from(*rest, 1);
        *found = introducer == ',';
        if (introducer != '!')
            continue;
        if (HAS_AT(*rest, 0, "\xf9\4") && rest->size > 5) /* Graphic control. */
            *transparent_index = rest->data[2] & 1 ? rest->data[5] : NO_TRANSPARENT_COLOR;
        if (!skip_sub_blocks(rest, 1))
            return false;
    }
    return true;
}

/* Steps over every frame, since only that shows an animation, or a cut in one. */
static bool count_frames(struct bytes rest, size_t *count)
{
    int unused;
    bool found = true;
    for (*count = 0; found; ++*count)
        if (!skip_frame(&rest) || !find_frame(&rest, &found, &unused))
            return false;
    return true;
}

/* Call close_file() whatever the result. */
static bool open_file(struct gif_file *parsed, struct bytes file, struct work *work,
                      struct error *error)
{
    *parsed =
        (struct gif_file){.rest = file, .work = work, .transparent_index = NO_TRANSPARENT_COLOR};
    int code = 0;
    GifFileType *gif = parsed->gif = DGifOpen(parsed, read_bytes, &code);
    if (!gif)
        return fail_giflib(parsed, code, error);
    bool found;
    if (!find_frame(&parsed->rest, &found, &parsed->transparent_index) || !found ||
        !count_frames(parsed->rest, &parsed->frames))
        return fail_cut_short(error, "GIF");
    if (!DGifGetImageHeader(gif))
        return fail_giflib(parsed, gif->Error, error);

    const GifImageDesc *frame = &gif->Image;
    if (frame->Width == 0 || frame->Height == 0)
        return fail_damaged(error, "GIF", "its first frame is empty");
    if (!frame->ColorMap && !gif->SColorMap)
        return fail_damaged(error, "GIF", "it has no palette");
    /* Viewers enlarge a screen that is too small for the first frame. */
    const int width = MAX(gif->SWidth, frame->Left + frame->Width);
    const int height = MAX(gif->SHeight, frame->Top + frame->Height);
    const bool opaque = parsed->transparent_index == NO_TRANSPARENT_COLOR &&
                        frame->Width == width && frame->Height == height;
    parsed->shape = (struct shape){.channels = opaque ? 3 : 4, .depth = 8};
    return set_sides(&parsed->shape, "GIF", (uint64_t)width, (uint64_t)height, error);
}

static void close_file(const struct gif_file *parsed)
{
    if (parsed->gif)
        DGifCloseFile(parsed->gif, NULL);
}

bool gif_open(struct reader *reader, struct error *error)
{
    struct bytes file = reader->file;
    struct source_info *info = &reader->info;
    struct gif_file parsed;
    const bool sound = open_file(&parsed, file, NULL, error);
    close_file(&parsed);
    info->shape = parsed.shape;
    info->animated = parsed.frames > 1;
    info->scratch_bytes = GIFLIB_BYTES + (size_t)parsed.shape.width;
    return sound;
}

static void load_palette(const struct gif_file *parsed, struct palette *palette)
{
    const GifFileType *gif = parsed->gif;
    const ColorMapObject *map = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
    palette_init(palette);
    for (int i = 0; i < map->ColorCount; i++) {
        palette->colours[i][0] = map->Colors[i].Red;
        palette->colours[i][1] = map->Colors[i].Green;
        palette->colours[i][2] = map->Colors[i].Blue;
    }
    if (parsed->transparent_index != NO_TRANSPARENT_COLOR)
        palette->colours[parsed->transparent_index][3] = 0;
}

static bool read_frame(const struct gif_file *parsed, const struct image *image, uint8_t *indices,
                       struct error *error)
{
    /* The plain order, then the four interlaced passes. */
    static const struct {
        int first, step;
    } passes[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}};
    const GifImageDesc *frame = &parsed->gif->Image;
    const int channels = image->shape.channels;
    struct palette palette;
    load_palette(parsed, &palette);

    const size_t end = frame->Interlace ? COUNT_OF(passes) : 1;
    for (size_t pass = frame->Interlace; pass < end; pass++) {
        for (int y = passes[pass].first; y < frame->Height; y += passes[pass].step) {
            if (!work_continue(parsed->work))
                return fail_stopped(error);
            if (!DGifGetLine(parsed->gif, indices, frame->Width))
                return fail_giflib(parsed, parsed->gif->Error, error);
            uint8_t *out = image_row(image, frame->Top + y) + (size_t)(frame->Left * channels);
            palette_expand(&palette, indices, 8, frame->Width, out, channels);
        }
    }
    return true;
}

bool gif_read(struct reader *reader, const struct image *image, struct work *work,
              struct error *error)
{
    const struct bytes file = reader->file;
    uint8_t *indices = memory_alloc((size_t)image->shape.width);
    if (!indices)
        return fail_out_of_memory(error);
    if (shape_has_alpha(image->shape))
        memset(image->pixels, 0, shape_bytes(image->shape));
    struct gif_file parsed;
    const bool sound =
        open_file(&parsed, file, work, error) && read_frame(&parsed, image, indices, error);
    close_file(&parsed);
    memory_free(indices);
    return sound;
}
