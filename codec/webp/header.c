/* Finds a WebP's canvas, profile and first frame, by libwebpdemux.
 *
 * The demuxer allocates for every chunk that it sees, without limit, and refuses a whole file for a
 * fault in any frame. So it is shown the file only up to the end of the first frame, and only if
 * that part has few chunks. */
#include <webp/demux.h>

#include "codec/webp/frame.h"
#include "codec/webp/webp.h"

/* What the chunks' heads alone tell. */
struct outline {
    struct bytes front; /* The file up to the end of its first frame. */
    struct bytes exif;  /* It comes after the last frame, where the demuxer does not look. */
    bool animated;
};

static bool is_frame(struct bytes chunk)
{
    return HAS_AT(chunk, 0, "VP8 ") || HAS_AT(chunk, 0, "VP8L") || HAS_AT(chunk, 0, "ANMF");
}

static bool outline_file(struct bytes file, struct outline *outline, struct error *error)
{
    const size_t claimed = WEBP_CHUNK_HEAD_BYTES + (size_t)load_le32(file.data + 4);
    const bool cut = file.size < claimed;
    file.size = MIN(file.size, claimed);
    struct bytes rest = bytes_from(file, WEBP_FILE_HEAD_BYTES);
    while (rest.size >= WEBP_CHUNK_HEAD_BYTES) {
        const size_t length = load_le32(rest.data + 4);
        outline->animated |= outline->front.size > 0 && HAS_AT(rest, 0, "ANMF");
        if (length > rest.size - WEBP_CHUNK_HEAD_BYTES)
            break;
        const struct bytes chunk = bytes_take(&rest, webp_chunk_bytes(rest.data));
        if (HAS_AT(chunk, 0, "EXIF"))
            outline->exif = (struct bytes){chunk.data + WEBP_CHUNK_HEAD_BYTES, length};
        if (outline->front.size == 0 && is_frame(chunk))
            outline->front = (struct bytes){file.data, file.size - rest.size};
    }
    /* A cut just after an animation's first frame leaves no sign of a second but this flag. */
    outline->animated |= cut && HAS_AT(file, WEBP_FILE_HEAD_BYTES, "VP8X") &&
                         file.size > WEBP_FLAGS_AT && file.data[WEBP_FLAGS_AT] & ANIMATION_FLAG;
    if (outline->front.size > 0)
        return true;
    return cut || is_frame(rest) ? fail_cut_short(error, "WebP")
                                 : fail_damaged(error, "WebP", "it has no pixel data");
}

/* Counts as the demuxer does, which also keeps the chunks inside an animation's frame. */
static bool has_few_chunks(struct bytes front)
{
    struct bytes rest = bytes_from(front, WEBP_FILE_HEAD_BYTES);
    for (int count = 0; rest.size >= WEBP_CHUNK_HEAD_BYTES; count++) {
        if (count == WEBP_MAX_CHUNKS)
            return false;
        rest = bytes_from(rest, HAS_AT(rest, 0, "ANMF") ? WEBP_CHUNK_HEAD_BYTES + ANMF_HEAD_BYTES
                                                        : webp_chunk_bytes(rest.data));
    }
    return true;
}

struct canvas {
    uint32_t width, height;
    uint32_t plays;
    struct bytes profile;
};

/* The views that this takes point into the file, and so outlive the demuxer. */
static bool demux(struct bytes front, struct webp_frame *webp, struct canvas *canvas,
                  struct error *error)
{
    if (!has_few_chunks(front))
        return fail(
            error, ERROR_IMAGE_TOO_LARGE,
            "the WebP file has more than %d chunks up to its first frame's end; save it again",
            WEBP_MAX_CHUNKS);
    WebPDemuxer *demuxer = WebPDemuxPartial(&(WebPData){front.data, front.size}, NULL);
    WebPIterator first;
    WebPChunkIterator iccp;
    const bool found = demuxer && WebPDemuxGetFrame(demuxer, 1, &first);
    if (found) {
        webp->place = (struct rect){.x = first.x_offset, .y = first.y_offset};
        webp->bitstream = (struct bytes){first.fragment.bytes, first.fragment.size};
        WebPDemuxReleaseIterator(&first);
        canvas->width = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH);
        canvas->plays = WebPDemuxGetI(demuxer, WEBP_FF_LOOP_COUNT);
        canvas->height = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
    }
    if (found && WebPDemuxGetChunk(demuxer, "ICCP", 1, &iccp)) {
        canvas->profile = (struct bytes){iccp.chunk.bytes, iccp.chunk.size};
        WebPDemuxReleaseChunkIterator(&iccp);
    }
    WebPDemuxDelete(demuxer);
    return found || fail_damaged(error, "WebP",
                                 "its chunks are malformed, or its frame does not fit its canvas");
}

static bool find_frame(struct bytes front, struct webp_frame *webp, struct canvas *canvas,
                       struct error *error)
{
    /* Only a file that starts with a VP8X chunk has a container to take apart. */
    const bool extended = HAS_AT(front, WEBP_FILE_HEAD_BYTES, "VP8X");
    if (!extended)
        webp->bitstream = bytes_from(front, WEBP_FILE_HEAD_BYTES);
    else if (!demux(front, webp, canvas, error))
        return false;
    if (!webp_check_frame(webp, extended ? canvas->width : UINT32_MAX,
                          extended ? canvas->height : UINT32_MAX, error))
        return false;
    if (!extended)
        *canvas = (struct canvas){.width = (uint32_t)webp->place.width,
                                  .height = (uint32_t)webp->place.height};
    return true;
}

bool webp_open(struct reader *reader, struct error *error)
{
    struct webp_frame *webp = &((struct webp_file *)reader->state)->first;
    struct outline outline = {0};
    struct canvas canvas = {0};
    if (!outline_file(reader->file, &outline, error) ||
        !find_frame(outline.front, webp, &canvas, error))
        return false;

    struct source_info *info = &reader->info;
    const bool opaque = !webp->features.has_alpha && (uint32_t)webp->place.width == canvas.width &&
                        (uint32_t)webp->place.height == canvas.height;
    info->shape = (struct shape){.channels = opaque ? 3 : 4, .depth = 8};
    info->animated = outline.animated;
    info->lossless = webp_is_lossless(webp);
    info->plays = canvas.plays;
    info->browsers_ignore_orientation = true;
    info->orientation = exif_orientation(outline.exif);
    info->colour.density = exif_density(outline.exif);
    info->scratch_bytes = webp_decode_bytes(webp);
    return set_sides(&info->shape, "WebP", canvas.width, canvas.height, error) &&
           colour_keep_profile(&info->colour, canvas.profile, error);
}
