/* A JPEG file's headers, up to its first scan. libjpeg is not used for these, since it would copy
 * every EXIF and ICC segment before the job has reserved any memory. It reads its own tables when
 * it decodes. */
#include "codec/colour/cmyk.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/multi_picture.h"
#include "codec/jpeg/segments.h"
#include "codec/parse.h"

enum { FRAME_HEAD_BYTES = 6, COMPONENT_BYTES = 3, MAX_SAMPLING = 4, BLOCK_SIDE = 8 };
enum { MAX_MCU_BLOCKS = 10 }; /* In a scan of several components. */

/* The low bits of a frame header's marker (SOFn) say how the picture is coded. */
enum { PROCESS_BITS = 3, PROCESS_PROGRESSIVE = 2, PROCESS_LOSSLESS = 3 };
enum { HIERARCHICAL = 4, ARITHMETIC = 8 };

struct headers {
    struct jpeg_segment frame, scan;
    struct bytes jfif, exif, picture_index;
    struct bytes icc_pieces[256]; /* By their numbers. */
    int icc_count;
};

static bool is_frame(int marker)
{
    return marker == MARKER_JPEG_LS ||
           (marker >= MARKER_SOF0 && marker <= MARKER_SOF15 && marker != MARKER_DHT &&
            marker != MARKER_JPG && marker != MARKER_DAC);
}

static void note_segment(struct headers *headers, struct jpeg_segment segment)
{
    const struct bytes payload = segment.payload;
    if (is_frame(segment.marker) && !headers->frame.marker) {
        headers->frame = segment;
    } else if (segment.marker == MARKER_SOS) {
        headers->scan = segment;
    } else if (segment.marker == MARKER_APP0 && HAS_AT(payload, 0, "JFIF\0")) {
        headers->jfif = payload;
    } else if (segment.marker == MARKER_APP1 && HAS_AT(payload, 0, "Exif\0")) {
        if (!headers->exif.data)
            headers->exif = payload;
    } else if (segment.marker == MARKER_APP2 && HAS_AT(payload, 0, "MPF\0")) {
        headers->picture_index = bytes_from(payload, sizeof "MPF");
    } else if (segment.marker == MARKER_APP2 && payload.size >= JPEG_ICC_PREFIX_BYTES &&
               HAS_AT(payload, 0, JPEG_ICC_NAME "\0")) {
        const uint8_t *numbers = payload.data + sizeof JPEG_ICC_NAME;
        headers->icc_pieces[numbers[0]] = bytes_from(payload, JPEG_ICC_PREFIX_BYTES);
        headers->icc_count = numbers[1];
    }
}

/* libjpeg keeps a few rows of blocks; or, if there are several scans, every coefficient. */
static void note_blocks(const struct headers *headers, struct source_info *info)
{
    const struct shape shape = info->shape;
    const uint8_t *frame = headers->frame.payload.data;
    const size_t components = frame[5];
    size_t across = 1, down = 1, mcu_blocks = 0;
    for (size_t i = 0; i < components; i++) {
        const size_t sampling = frame[FRAME_HEAD_BYTES + i * COMPONENT_BYTES + 1];
        const size_t x = MIN(sampling >> 4, MAX_SAMPLING), y = MIN(sampling & 15, MAX_SAMPLING);
        across = MAX(across, x);
        down = MAX(down, y);
        mcu_blocks += x * y;
    }
    const size_t row_bytes = ((size_t)shape.width + 128) * components;
    info->scratch_bytes = 192 * KIB + row_bytes * down * (BLOCK_SIDE + 4);
    const size_t columns = div_up((size_t)shape.width, across * BLOCK_SIDE);
    const size_t rows = div_up((size_t)shape.height, down * BLOCK_SIDE);
    info->block_bytes =
        rows * mcu_blocks * (columns * BLOCK_SIDE * BLOCK_SIDE * sizeof(int16_t) + sizeof(void *));
    info->scratch_bytes +=
        32 * KIB + row_bytes * (2 * BLOCK_SIDE + 2); /* For codec/jpeg/pixels.h. */

    const struct bytes scan = headers->scan.payload;
    if ((headers->frame.marker & PROCESS_BITS) == PROCESS_PROGRESSIVE || scan.size == 0 ||
        scan.data[0] < components)
        info->scratch_bytes += info->block_bytes;

    if (components == 4)
        info->blocks_unfit = "is CMYK, and blurd writes only RGB and grey";
    else if (components == 3 && mcu_blocks > MAX_MCU_BLOCKS)
        info->blocks_unfit = "has over 10 blocks in an MCU, too many for the one scan that blurd "
                             "writes";
}

static bool fail_kind(struct error *error, const char *kind)
{
    return fail(error, ERROR_UNSUPPORTED_FORMAT,
                "the image is %s; use an ordinary 8-bit JPEG, or a PNG", kind);
}

static bool read_frame(const struct headers *headers, struct source_info *info, struct error *error)
{
    const struct jpeg_segment frame = headers->frame;
    if (frame.marker == MARKER_JPEG_LS)
        return fail_kind(error, "JPEG-LS");
    const uint8_t *head = frame.payload.data;
    if (frame.payload.size < FRAME_HEAD_BYTES ||
        frame.payload.size != FRAME_HEAD_BYTES + (size_t)head[5] * COMPONENT_BYTES)
        return fail_damaged(error, "JPEG", "its frame header is missing or malformed");
    const int precision = head[0], height = load_be16(head + 1), width = load_be16(head + 3);
    const int components = head[5];

    if ((frame.marker & PROCESS_BITS) == PROCESS_LOSSLESS)
        return fail_kind(error, "a lossless JPEG");
    if (frame.marker & HIERARCHICAL)
        return fail_kind(error, "a hierarchical JPEG");
    if (precision == 12)
        return fail_kind(error, "a 12-bit JPEG");
    if (precision != 8 || components == 0)
        return fail_damaged(error, "JPEG", "its frame header is malformed");
    if (components == 2 || components > 4)
        return fail_kind(error, "a JPEG that is neither grey, colour nor CMYK");
    if (height == 0 && width > 0)
        return fail_damaged(error, "JPEG",
                            "its header gives no height, which some scanners leave to a DNL "
                            "marker; scan to PNG instead");
    if (MAX(width, height) > JPEG_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the image is %dx%d; a JPEG's side may be at most %d pixels", width, height,
                    JPEG_MAX_SIDE);
    info->shape = (struct shape){.channels = components == 1 ? 1 : 3, .depth = 8};
    if (!set_sides(&info->shape, "JPEG", (uint64_t)width, (uint64_t)height, error))
        return false;
    note_blocks(headers, info);
    /* A mean of inks is not the mean of their colours. And it takes all its pixels to tell whether
     * an arithmetic file was cut. */
    info->shrinks = components < 4 && !(frame.marker & ARITHMETIC);
    return true;
}

/* A profile is spread over numbered segments. One with a piece missing is ignored. */
static bool join_profile(const struct headers *headers, struct colour_info *colour,
                         struct error *error)
{
    size_t size = 0;
    for (int i = 1; i <= headers->icc_count; i++) {
        colour->broken_profile = !headers->icc_pieces[i].data;
        if (colour->broken_profile)
            return true;
        size += headers->icc_pieces[i].size;
    }
    if (size == 0)
        return true;
    size = MIN(size, CODEC_MAX_PROFILE_BYTES + 1);
    uint8_t *joined = memory_alloc(size);
    if (!joined)
        return fail_out_of_memory(error);
    for (size_t i = 1, at = 0; at < size; at += headers->icc_pieces[i++].size)
        memcpy(joined + at, headers->icc_pieces[i].data,
               MIN(headers->icc_pieces[i].size, size - at));
    const bool kept = colour_keep_profile(colour, (struct bytes){joined, size}, error);
    memory_free(joined);
    return kept;
}

bool jpeg_open(struct reader *reader, struct error *error)
{
    struct bytes rest = reader->file;
    struct headers headers = {0};
    while (!headers.scan.marker) {
        struct jpeg_segment segment;
        if (!jpeg_next_segment(&rest, &segment) || segment.marker == MARKER_EOI)
            return fail_cut_short(error, "JPEG");
        note_segment(&headers, segment);
    }
    reader->info.orientation = exif_orientation(headers.exif);
    const struct density density = jpeg_read_density(headers.jfif);
    reader->info.colour.density = density.x ? density : exif_density(headers.exif);
    if (!read_frame(&headers, &reader->info, error) ||
        !join_profile(&headers, &reader->info.colour, error))
        return false;
    reader->info.more_pictures =
        headers.picture_index.data && jpeg_has_more_pictures(reader->file, headers.picture_index);
    reader->info.scratch_bytes += cmyk_bytes(colour_cmyk_profile(&reader->info.colour));
    return true;
}
