/* An animated WebP's frames. Its ANMF chunks are walked here: libwebp's own animation decoder
 * cannot be stopped, and allocates for every frame at once. */
#include "codec/webp/frame.h"
#include "codec/webp/webp.h"

/* Moves `rest` to the next ANMF chunk. False if there is none. */
static bool find_frame(struct bytes *rest)
{
    while (rest->size >= WEBP_CHUNK_HEAD_BYTES && !HAS_AT(*rest, 0, "ANMF"))
        *rest = bytes_from(*rest, webp_chunk_bytes(rest->data));
    return rest->size >= WEBP_CHUNK_HEAD_BYTES;
}

static bool take_frame(struct bytes *rest, struct shape canvas, struct webp_frame *frame,
                       struct patch *patch, struct error *error)
{
    const size_t length = load_le32(rest->data + 4);
    if (length > rest->size - WEBP_CHUNK_HEAD_BYTES)
        return fail_cut_short(error, "WebP");
    if (length < ANMF_HEAD_BYTES)
        return fail_damaged(error, "WebP", "its frame header is malformed");
    const uint8_t *at = bytes_take(rest, webp_chunk_bytes(rest->data)).data + WEBP_CHUNK_HEAD_BYTES;
    *frame = (struct webp_frame){
        .place = {.x = 2 * (int)load_le24(at + ANMF_HALF_X),
                  .y = 2 * (int)load_le24(at + ANMF_HALF_Y)},
        .bitstream = {at + ANMF_HEAD_BYTES, length - ANMF_HEAD_BYTES},
    };
    if (!webp_check_frame(frame, (uint32_t)canvas.width, (uint32_t)canvas.height, error))
        return false;
    *patch = (struct patch){
        .place = frame->place,
        .has_alpha = frame->features.has_alpha,
        .blends = !(at[ANMF_FLAGS] & ANMF_REPLACES),
        .disposal = at[ANMF_FLAGS] & ANMF_CLEARS ? DISPOSE_CLEAR : DISPOSE_KEEP,
        .delay_ms = (int)load_le24(at + ANMF_DELAY),
    };
    return true;
}

static struct shape shape_of(const struct patch *patch)
{
    return (struct shape){patch->place.width, patch->place.height, 3 + patch->has_alpha, 8};
}

/* A cut may have taken whole frames, unless it falls in the metadata that comes after them. */
static bool may_lack_frames(struct bytes file, struct bytes after_frames)
{
    return file.size < WEBP_CHUNK_HEAD_BYTES + (size_t)load_le32(file.data + 4) &&
           !HAS_AT(after_frames, 0, "EXIF") && !HAS_AT(after_frames, 0, "XMP ");
}

bool webp_open_animation(struct reader *reader, struct error *error)
{
    struct webp_file *webp = reader->state;
    struct bytes file = reader->file;
    file.size = MIN(file.size, WEBP_CHUNK_HEAD_BYTES + (size_t)load_le32(file.data + 4));
    struct bytes after_frames = webp->unread = bytes_from(file, WEBP_FILE_HEAD_BYTES);
    struct survey survey = {0};
    size_t most = 0;
    for (struct bytes rest = webp->unread; find_frame(&rest); after_frames = rest) {
        struct webp_frame frame = {0};
        struct patch patch = {0};
        if (!take_frame(&rest, reader->info.shape, &frame, &patch, error))
            return false;
        survey_add(&survey, &patch, reader->info.shape);
        reader->info.lossless &= webp_is_lossless(&frame);
        most = MAX(most, shape_bytes(shape_of(&patch)) + webp_decode_bytes(&frame));
    }
    if (may_lack_frames(file, after_frames))
        return fail_cut_short(error, "WebP");
    if (survey.frames < 2)
        return true;
    reader->info.scratch_bytes = most;
    survey_apply(&survey, &reader->info);
    return true;
}

bool webp_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                    struct work *work, struct error *error)
{
    struct webp_file *webp = reader->state;
    struct webp_frame stored;
    struct patch patch = {0};
    struct image pixels = {0};
    find_frame(&webp->unread);
    if (!take_frame(&webp->unread, frame->shape, &stored, &patch, error))
        return false;
    stored.place.x = stored.place.y = 0;
    const bool drawn = image_alloc(&pixels, shape_of(&patch), error) &&
                       webp_decode(&stored, &pixels, work, error) &&
                       composer_begin(&webp->composer, frame->shape, &patch, error) &&
                       composer_draw(&webp->composer, &pixels, work, error);
    image_free(&pixels);
    if (drawn)
        composer_show(&webp->composer, frame, delay_ms);
    return drawn;
}

void webp_close(struct reader *reader)
{
    struct webp_file *webp = reader->state;
    composer_free(&webp->composer);
}
