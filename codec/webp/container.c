#include "codec/webp/container.h"

#include <webp/mux_types.h>

#include "codec/webp/frame.h"

enum { VP8X_BYTES = 10, MOST_CHUNKS = 6 };

static uint8_t *put_chunk(uint8_t *out, const char *type, struct bytes payload)
{
    if (payload.size == 0)
        return out;
    store_le32(mempcpy(out, type, 4), (uint32_t)payload.size);
    out = mempcpy(out + WEBP_CHUNK_HEAD_BYTES, payload.data, payload.size);
    if (payload.size % 2)
        *out++ = 0;
    return out;
}

static uint8_t *put_head(uint8_t *file)
{
    return mempcpy(file, "RIFF....WEBP", WEBP_FILE_HEAD_BYTES);
}

uint8_t *webp_put_extended_head(uint8_t *file, struct shape canvas, unsigned flags)
{
    uint8_t fields[VP8X_BYTES];
    store_le32(fields, flags);
    store_le24(fields + 4, (uint32_t)canvas.width - 1);
    store_le24(fields + 7, (uint32_t)canvas.height - 1);
    return put_chunk(put_head(file), "VP8X", (struct bytes){fields, sizeof fields});
}

uint8_t *webp_put_metadata(uint8_t *file, uint8_t *out, const struct colour_info *colour)
{
    if (colour->exif.size)
        file[WEBP_FLAGS_AT] |= EXIF_FLAG;
    if (colour->xmp.size)
        file[WEBP_FLAGS_AT] |= XMP_FLAG;
    return put_chunk(put_chunk(out, "EXIF", colour->exif), "XMP ", colour->xmp);
}

void webp_finish(struct buffer *file)
{
    store_le32(file->data + 4, (uint32_t)(file->size - WEBP_CHUNK_HEAD_BYTES));
}

bool webp_wrap(struct writer *writer, const struct webp_payloads *payloads)
{
    const struct bytes profile = colour_rgb_profile(writer->colour); /* Grey is stored as RGB. */
    const size_t described = profile.size + colour_metadata_bytes(writer->colour);
    uint8_t *file =
        memory_alloc(WEBP_FILE_HEAD_BYTES + MOST_CHUNKS * (WEBP_CHUNK_HEAD_BYTES + 1) + VP8X_BYTES +
                     described + payloads->alpha.size + payloads->pixels.size);
    if (!file)
        return false;
    const unsigned flags = (profile.size ? ICCP_FLAG : 0) | (payloads->has_alpha ? ALPHA_FLAG : 0);
    const bool extended = described || (payloads->has_alpha && !payloads->lossless);
    uint8_t *out = extended ? webp_put_extended_head(file, writer->shape, flags) : put_head(file);
    out = put_chunk(out, "ICCP", profile);
    out = put_chunk(out, "ALPH", payloads->alpha);
    out = put_chunk(out, payloads->lossless ? "VP8L" : "VP8 ", payloads->pixels);
    out = webp_put_metadata(file, out, writer->colour);
    writer->file = (struct buffer){file, (size_t)(out - file)};
    webp_finish(&writer->file);
    return true;
}
