#include "codec/gif/decoder.h"

#include <gif_lib.h>

#include "codec/gif/lzw.h"
#include "codec/parse.h"

#define GIFLIB_BYTES (64 * KIB)

/* giflib at work on a file's headers. It cannot rewind, so each reading needs a new one. */
struct decoder {
    GifFileType *gif;
    struct bytes rest;
    struct work *work;
    bool ran_out;
};

static int read_bytes(GifFileType *gif, GifByteType *out, int wanted)
{
    struct decoder *decoder = gif->UserData;
    const size_t size = MIN((size_t)wanted, decoder->rest.size);
    memcpy(out, decoder->rest.data, size);
    decoder->rest = bytes_from(decoder->rest, size);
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

/* `lzw` is followed by room for a row of pixels. */
static bool decode_rows(const struct decoder *decoder, const struct gif_frame *frame,
                        struct gif_rows rows, struct lzw *lzw, struct error *error)
{
    const GifImageDesc *place = &decoder->gif->Image;
    uint8_t *row = (uint8_t *)lzw + lzw_bytes(place->Width);
    lzw_start(lzw, decoder->rest.data[-1], decoder->rest); /* giflib has read and checked that. */
    struct palette palette;
    load_palette(decoder, frame, &palette);
    for (int i = 0; i < place->Height; i++) {
        if (!work_continue(decoder->work))
            return fail_stopped(error);
        const uint8_t *indices = lzw_row(lzw, place->Width, decoder->work, error);
        if (!indices)
            return false;
        palette_expand(&palette, indices, 8, place->Width, row, rows.channels);
        rows.take(rows.context, place->Interlace ? interlaced_row(i, place->Height) : i, row);
    }
    return true;
}

static size_t rows_bytes(int width)
{
    return lzw_bytes(width) + (size_t)width * 4;
}

size_t gif_decode_bytes(int width)
{
    return GIFLIB_BYTES + rows_bytes(width);
}

bool gif_decode(struct bytes file, const struct gif_frame *frame, struct gif_rows rows,
                struct work *work, struct error *error)
{
    struct lzw *lzw = memory_alloc(rows_bytes(frame->patch.place.width));
    if (!lzw)
        return fail_out_of_memory(error);
    struct decoder decoder;
    const bool sound = decoder_open(&decoder, file, work, error) &&
                       decoder_start(&decoder, frame, error) &&
                       decode_rows(&decoder, frame, rows, lzw, error);
    decoder_close(&decoder);
    memory_free(lzw);
    return sound;
}
