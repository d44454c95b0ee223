/* An APNG's frames. Each is an fcTL chunk and then a PNG's pixel data, for a patch of the canvas.
 */
#include "codec/png/apng.h"
#include "codec/png/decode.h"

struct stored_frame {
    struct patch patch;
    struct png_file pixels;
};

static bool read_control(struct png_chunk chunk, const struct png_file *png, struct patch *patch,
                         struct error *error)
{
    static const enum disposal disposals[] = {DISPOSE_KEEP, DISPOSE_CLEAR, DISPOSE_RESTORE};
    const uint8_t *at = chunk.payload.data;
    if (png_chunk_is_cut(chunk))
        return fail_cut_short(error, "PNG");
    if (chunk.payload.size != FCTL_BYTES || !png_crc_is_true(chunk) ||
        at[FCTL_DISPOSAL] >= COUNT_OF(disposals) || at[FCTL_BLEND] > 1)
        return fail_damaged(error, "PNG", "a frame's header is malformed or has a false checksum");
    const int64_t x = load_be32(at + FCTL_X), width = load_be32(at + FCTL_WIDTH);
    const int64_t y = load_be32(at + FCTL_Y), height = load_be32(at + FCTL_HEIGHT);
    if (width == 0 || height == 0 || x + width > png->shape.width || y + height > png->shape.height)
        return fail_damaged(error, "PNG", "a frame does not fit its canvas");
    const int units = load_be16(at + FCTL_DELAY_UNITS) ? load_be16(at + FCTL_DELAY_UNITS) : 100;
    *patch = (struct patch){
        .place = {(int)x, (int)y, (int)width, (int)height},
        .has_alpha = shape_has_alpha(png->shape),
        .blends = at[FCTL_BLEND],
        .disposal = disposals[at[FCTL_DISPOSAL]],
        .delay_ms = (1000 * load_be16(at + FCTL_DELAY) + units / 2) / units,
    };
    return true;
}

/* Notes in `pixels` the chunks of this type up to the next frame, and moves `rest` there. */
static void find_data(struct bytes *rest, const char *type, struct png_file *pixels)
{
    const size_t prefix = strcmp(type, "fdAT") == 0 ? APNG_SEQUENCE_BYTES : 0;
    pixels->idat_count = pixels->idat_bytes = 0;
    pixels->idats_have_gap = false;
    struct png_chunk chunk;
    bool after_data = false;
    for (struct bytes ahead = *rest; png_next_chunk(&ahead, &chunk) &&
                                     !png_chunk_is(chunk, "fcTL") && !png_chunk_is(chunk, "IEND");
         *rest = ahead) {
        const bool is_data = png_chunk_is(chunk, type);
        if (is_data) {
            if (pixels->idat_count++ == 0)
                pixels->from_idat = *rest;
            else
                pixels->idats_have_gap |= !after_data;
            pixels->idat_bytes += bytes_from(chunk.payload, prefix).size;
            pixels->last_idat_is_cut = png_chunk_is_cut(chunk);
        }
        after_data = is_data;
    }
    if (pixels->idat_count)
        pixels->from_idat.size -= rest->size;
}

static bool next_frame(const struct png_file *png, struct bytes *rest, struct stored_frame *frame,
                       struct error *error)
{
    struct png_chunk chunk;
    do {
        if (!png_next_chunk(rest, &chunk) || png_chunk_is(chunk, "IEND"))
            return fail_cut_short(error, "PNG");
    } while (!png_chunk_is(chunk, "fcTL"));
    if (!read_control(chunk, png, &frame->patch, error))
        return false;

    struct png_file *pixels = &frame->pixels;
    *pixels = *png;
    pixels->shape.width = frame->patch.place.width;
    pixels->shape.height = frame->patch.place.height;
    find_data(rest, chunk.type < png->from_idat.data ? "IDAT" : "fdAT", pixels);
    if (pixels->idat_count == 0 ||
        (pixels->last_idat_is_cut && png_ends_with_iend(pixels->from_idat)))
        return fail_cut_short(error, "PNG");
    return true;
}

static bool survey_frames(struct reader *reader, uint32_t count, struct error *error)
{
    struct png_reader *apng = reader->state;
    struct bytes rest = apng->unread = bytes_from(reader->file, PNG_SIGNATURE_BYTES);
    struct survey survey = {0};
    size_t most = 0;
    for (struct stored_frame frame = {0}; survey.frames < count;) {
        if (!next_frame(&apng->png, &rest, &frame, error))
            return false;
        survey_add(&survey, &frame.patch, apng->png.shape);
        most = MAX(most, shape_bytes(frame.pixels.shape) + png_decode_bytes(&frame.pixels));
    }
    reader->info.scratch_bytes = most;
    survey_apply(&survey, &reader->info);
    return true;
}

bool apng_open(struct reader *reader, struct error *error)
{
    const struct png_file *png = reader->state;
    reader->info.plays = png->plays;
    return survey_frames(reader, png->frames, error);
}

bool apng_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                    struct work *work, struct error *error)
{
    struct png_reader *apng = reader->state;
    struct stored_frame stored = {0};
    struct image pixels = {0};
    const bool drawn = next_frame(&apng->png, &apng->unread, &stored, error) &&
                       image_alloc(&pixels, stored.pixels.shape, error) &&
                       png_decode(&stored.pixels, &pixels, work, error) &&
                       composer_begin(&apng->composer, frame->shape, &stored.patch, error) &&
                       composer_draw(&apng->composer, &pixels, work, error);
    image_free(&pixels);
    if (drawn)
        composer_show(&apng->composer, frame, delay_ms);
    return drawn;
}

void apng_close(struct reader *reader)
{
    struct png_reader *apng = reader->state;
    composer_free(&apng->composer);
}

bool apng_open_first(struct reader *reader, struct error *error)
{
    return survey_frames(reader, 1, error);
}

bool apng_read_first(struct reader *reader, const struct image *frame, struct work *work,
                     struct error *error)
{
    struct png_reader *apng = reader->state;
    const struct png_reader before = *apng;
    const bool read = apng_read_next(reader, frame, &(int){0}, work, error);
    apng_close(reader);
    *apng = before;
    return read;
}
