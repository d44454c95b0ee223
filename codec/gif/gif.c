/* GIF, which blurd only reads: the first frame on its screen, decoded by giflib a row at a time. As
 * in browsers, any part of the screen that the frame leaves bare is transparent. */
#include <gif_lib.h>

#include "codec/parse.h"

#define GIFLIB_BYTES (64 * KIB)

/* A GIF reader's state. */
struct gif_file {
    struct bytes frame; /* From the first frame's header to the end of its pixel data. */
    int transparent_index;
};

/* giflib at work on a file. It cannot rewind, so each reading needs a new one. */
struct decoder {
    GifFileType *gif; /* Its Image is the first frame's header. */
    struct bytes rest;
    struct work *work;
    bool ran_out;
    bool in_pixels;    /* The headers have been read, and `rest` is a chain of sub-blocks. */
    size_t block_left; /* Of the current sub-block. */
};

static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "GIF87a") || HAS_AT(file, 0, "GIF89a");
}

/* Data comes in sub-blocks: a length byte and that many bytes, until a length of zero. giflib fails
 * on a chain that is cut, even after the last pixel. So the lengths that it is told are of the
 * bytes that are really there, and it fails only if it needs more. */
static GifByteType take_block_length(struct decoder *decoder)
{
    const bool ended = decoder->rest.size == 0;
    const size_t claimed = ended ? 0 : decoder->rest.data[0];
    decoder->rest = bytes_from(decoder->rest, 1);
    decoder->ran_out |= ended;
    decoder->block_left = MIN(claimed, decoder->rest.size);
    return (GifByteType)decoder->block_left;
}

static int read_bytes(GifFileType *gif, GifByteType *out, int wanted)
{
    struct decoder *decoder = gif->UserData;
    if (!work_continue(decoder->work)) /* One row can hold any number of clear codes. */
        return 0;
    if (decoder->in_pixels && decoder->block_left == 0) {
        *out = take_block_length(decoder);
        return 1;
    }
    const size_t size = MIN((size_t)wanted, decoder->rest.size);
    memcpy(out, decoder->rest.data, size);
    decoder->rest = bytes_from(decoder->rest, size);
    decoder->block_left -= MIN(size, decoder->block_left);
    decoder->ran_out |= size < (size_t)wanted;
    return (int)size;
}

static bool fail_giflib(const struct decoder *decoder, int code, struct error *error)
{
    if (!work_continue(decoder->work))
        return fail_stopped(error);
    if (decoder->ran_out)
        return fail_cut_short(error, "GIF");
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return fail_out_of_memory(error);
    const char *text = GifErrorString(code);
    return fail_damaged(error, "GIF", text ? text : "its pixel data is malformed");
}

/* Reads the screen's header and palette. Call decoder_close() whatever the result. */
static bool decoder_open(struct decoder *decoder, struct bytes file, struct work *work,
                         struct error *error)
{
    *decoder = (struct decoder){.rest = file, .work = work};
    int code = 0;
    decoder->gif = DGifOpen(decoder, read_bytes, &code);
    return decoder->gif || fail_giflib(decoder, code, error);
}

static bool decoder_start_frame(struct decoder *decoder, struct bytes frame, struct error *error)
{
    decoder->rest = frame;
    if (!DGifGetImageHeader(decoder->gif))
        return fail_giflib(decoder, decoder->gif->Error, error);
    decoder->in_pixels = true;
    return true;
}

static void decoder_close(const struct decoder *decoder)
{
    if (decoder->gif)
        DGifCloseFile(decoder->gif, NULL);
}

/* What follows the chain of sub-blocks that starts at `at`; empty if the file ends inside it.
 * Blocks between frames are walked here, since giflib would copy each one. */
static struct bytes after_sub_blocks(struct bytes rest, size_t at)
{
    while (at < rest.size && rest.data[at] != 0)
        at += 1 + (size_t)rest.data[at];
    return bytes_from(rest, at + 1);
}

static struct bytes after_frame(struct bytes frame)
{
    enum { FLAGS_AT = 8, HAS_PALETTE = 0x80, PALETTE_BITS = 7 };
    const int flags = frame.size > FLAGS_AT ? frame.data[FLAGS_AT] : 0;
    const size_t palette_bytes = flags & HAS_PALETTE ? 6U << (flags & PALETTE_BITS) : 0;
    return after_sub_blocks(frame, FLAGS_AT + 1 + palette_bytes + 1);
}

/* Moves `rest` past extensions and stray bytes to the next frame's header, if there is one. */
static bool find_frame(struct bytes *rest, int *transparent_index)
{
    *transparent_index = NO_TRANSPARENT_COLOR;
    while (rest->size > 0 && rest->data[0] != ';') {
        const int introducer = rest->data[0];
        *rest = bytes_from(*rest, 1);
        if (introducer == ',')
            return true;
        if (introducer != '!')
            continue;
        if (HAS_AT(*rest, 0, "\xf9\4") && rest->size > 5) /* Graphic control. */
            *transparent_index = rest->data[2] & 1 ? rest->data[5] : NO_TRANSPARENT_COLOR;
        *rest = after_sub_blocks(*rest, 1);
    }
    return false;
}

/* A frame that no other block follows may have been cut, and then given zeros or a trailer (';').
 * Those must not be decoded as its last pixels. */
static struct bytes without_filling(struct bytes frame)
{
    frame.size -= HAS_AT(frame, frame.size - 1, ";");
    frame.size -= trailing_run(frame, 0);
    return frame;
}

static bool read_headers(struct reader *reader, struct decoder *decoder, struct error *error)
{
    struct gif_file *file = reader->state;
    file->frame = decoder->rest;
    if (!find_frame(&file->frame, &file->transparent_index))
        return fail_cut_short(error, "GIF");
    struct bytes rest = after_frame(file->frame);
    if (rest.size == 0 || rest.data[0] == 0)
        file->frame = without_filling(file->frame);
    else
        file->frame.size -= rest.size;
    if (!decoder_start_frame(decoder, file->frame, error))
        return false;

    const GifFileType *gif = decoder->gif;
    const GifImageDesc *place = &gif->Image;
    if (place->Width == 0 || place->Height == 0)
        return fail_damaged(error, "GIF", "its first frame is empty");
    /* Viewers enlarge a screen that is too small for the first frame. */
    const int width = MAX(gif->SWidth, place->Left + place->Width);
    const int height = MAX(gif->SHeight, place->Top + place->Height);
    const bool opaque = file->transparent_index == NO_TRANSPARENT_COLOR && place->Width == width &&
                        place->Height == height;

    struct source_info *info = &reader->info;
    int unused;
    info->animated = find_frame(&rest, &unused);
    info->scratch_bytes = GIFLIB_BYTES + (size_t)width;
    info->shape = (struct shape){.channels = opaque ? 3 : 4, .depth = 8};
    return set_sides(&info->shape, "GIF", (uint64_t)width, (uint64_t)height, error);
}

static bool gif_open(struct reader *reader, struct error *error)
{
    struct decoder decoder;
    const bool sound =
        decoder_open(&decoder, reader->file, NULL, error) && read_headers(reader, &decoder, error);
    decoder_close(&decoder);
    return sound;
}

/* The standard leaves the colours of a file with no palette to the reader. Here each index is its
 * own level of grey, which keeps all of them apart. */
static void load_palette(const GifFileType *gif, int transparent_index, struct palette *palette)
{
    const ColorMapObject *map = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
    palette_init(palette);
    for (int i = 0; i < (map ? map->ColorCount : 256); i++) {
        palette->colours[i][0] = map ? map->Colors[i].Red : (uint8_t)i;
        palette->colours[i][1] = map ? map->Colors[i].Green : (uint8_t)i;
        palette->colours[i][2] = map ? map->Colors[i].Blue : (uint8_t)i;
    }
    if (transparent_index != NO_TRANSPARENT_COLOR)
        palette->colours[transparent_index][3] = 0;
}

static bool decode_rows(const struct decoder *decoder, int transparent_index,
                        const struct image *image, uint8_t *indices, struct error *error)
{
    /* A field is every `step`th row from `first`. A plain frame is stored as the first field here,
     * and an interlaced one as the other four. */
    static const struct {
        int first, step;
    } fields[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}};
    const GifImageDesc *place = &decoder->gif->Image;
    const int channels = image->shape.channels;
    struct palette palette;
    load_palette(decoder->gif, transparent_index, &palette);

    const size_t end = place->Interlace ? COUNT_OF(fields) : 1;
    for (size_t field = place->Interlace; field < end; field++) {
        for (int y = fields[field].first; y < place->Height; y += fields[field].step) {
            if (!work_continue(decoder->work))
                return fail_stopped(error);
            if (!DGifGetLine(decoder->gif, indices, place->Width))
                return fail_giflib(decoder, decoder->gif->Error, error);
            uint8_t *out = image_row(image, place->Top + y) + (size_t)(place->Left * channels);
            palette_expand(&palette, indices, 8, place->Width, out, channels);
        }
    }
    return true;
}

static bool gif_read(struct reader *reader, const struct image *frame, struct work *work,
                     struct error *error)
{
    const struct gif_file *file = reader->state;
    uint8_t *indices = memory_alloc((size_t)frame->shape.width);
    if (!indices)
        return fail_out_of_memory(error);
    if (shape_has_alpha(frame->shape))
        memset(frame->pixels, 0, shape_bytes(frame->shape));
    struct decoder decoder;
    const bool sound = decoder_open(&decoder, reader->file, work, error) &&
                       decoder_start_frame(&decoder, file->frame, error) &&
                       decode_rows(&decoder, file->transparent_index, frame, indices, error);
    decoder_close(&decoder);
    memory_free(indices);
    return sound;
}

const struct codec gif_codec = {
    .name = "gif",
    .title = "GIF",
    .media_type = "image/gif",
    .sniff = sniff,
    .state_bytes = sizeof(struct gif_file),
    .open = gif_open,
    .read = gif_read,
};
