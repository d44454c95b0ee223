#include "codec/gif/decoder.h"

#include <gif_lib.h>

#include "codec/parse.h"

#define GIFLIB_BYTES (64 * KIB)

/* giflib at work on a file. It cannot rewind, so each reading needs a new one. */
struct decoder {
    GifFileType *gif;
    struct bytes rest;
    struct work *work;
    bool ran_out;
    bool in_pixels;    /* The headers have been read, and `rest` is a chain of sub-blocks. */
    size_t block_left; /* Of the current sub-block. */
};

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

static bool decoder_start(struct decoder *decoder, const struct gif_frame *frame,
                          struct error *error)
{
    decoder->rest = frame->data;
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

bool gif_read_screen(struct bytes file, int *width, int *height, struct bytes *rest,
                     struct error *error)
{
    struct decoder decoder;
    const bool sound = decoder_open(&decoder, file, NULL, error);
    if (sound) {
        *width = decoder.gif->SWidth;
        *height = decoder.gif->SHeight;
        *rest = decoder.rest;
    }
    decoder_close(&decoder);
    return sound;
}

bool gif_check_frame(struct bytes file, const struct gif_frame *frame, struct error *error)
{
    struct decoder decoder;
    const bool sound =
        decoder_open(&decoder, file, NULL, error) && decoder_start(&decoder, frame, error);
    decoder_close(&decoder);
    return sound;
}

/* The standard leaves the colours of a file with no palette to the reader. Here each index is its
 * own level of grey, which keeps all of them apart. */
static void load_palette(const struct decoder *decoder, const struct gif_frame *frame,
                         struct palette *palette)
{
    const GifFileType *gif = decoder->gif;
    const ColorMapObject *map = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
    palette_init(palette);
    for (int i = 0; i < (map ? map->ColorCount : 256); i++) {
        palette->colours[i][0] = map ? map->Colors[i].Red : (uint8_t)i;
        palette->colours[i][1] = map ? map->Colors[i].Green : (uint8_t)i;
        palette->colours[i][2] = map ? map->Colors[i].Blue : (uint8_t)i;
    }
    if (frame->transparent_index != GIF_NO_INDEX)
        palette->colours[frame->transparent_index][3] = 0;
}

/* An interlaced frame is stored as four fields, each of every `step`th row from `first`. */
static int interlaced_row(int index, int height)
{
    static const struct {
        int first, step;
    } fields[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}};
    size_t i = 0;
    for (; i + 1 < COUNT_OF(fields); i++) {
        const int rows = (height - fields[i].first + fields[i].step - 1) / fields[i].step;
        if (index < rows)
            break;
        index -= rows;
    }
    return fields[i].first + index * fields[i].step;
}

/* `indices` has room for a row of them, and then for one of pixels. */
static bool decode_rows(const struct decoder *decoder, const struct gif_frame *frame,
                        struct gif_rows rows, uint8_t *indices, struct error *error)
{
    const GifImageDesc *place = &decoder->gif->Image;
    uint8_t *row = indices + place->Width;
    struct palette palette;
    load_palette(decoder, frame, &palette);
    for (int i = 0; i < place->Height; i++) {
        if (!work_continue(decoder->work))
            return fail_stopped(error);
        if (!DGifGetLine(decoder->gif, indices, place->Width))
            return fail_giflib(decoder, decoder->gif->Error, error);
        palette_expand(&palette, indices, 8, place->Width, row, rows.channels);
        rows.take(rows.context, place->Interlace ? interlaced_row(i, place->Height) : i, row);
    }
    return true;
}

static size_t rows_bytes(int width)
{
    return (size_t)width * (1 + 4);
}

size_t gif_decode_bytes(int width)
{
    return GIFLIB_BYTES + rows_bytes(width);
}

bool gif_decode(struct bytes file, const struct gif_frame *frame, struct gif_rows rows,
                struct work *work, struct error *error)
{
    uint8_t *indices = memory_alloc(rows_bytes(frame->patch.place.width));
    if (!indices)
        return fail_out_of_memory(error);
    struct decoder decoder;
    const bool sound = decoder_open(&decoder, file, work, error) &&
                       decoder_start(&decoder, frame, error) &&
                       decode_rows(&decoder, frame, rows, indices, error);
    decoder_close(&decoder);
    memory_free(indices);
    return sound;
}
