/* Makes an animated WebP of stills. libwebpmux would keep every frame
 * outside the memory budget, and then copy them all. */
#include <webp/mux_types.h>

#include "codec/webp/container.h"
#include "codec/webp/frame.h"
#include "codec/webp/webp.h"

enum { MOST_IN_24_BITS = 0xffffff };

/* Copies those of the still's chunks that have this type. */
static uint8_t *copy_chunks(struct bytes still, const char *type, uint8_t *out)
{
    for (struct bytes rest = bytes_from(still, WEBP_FILE_HEAD_BYTES); rest.size > 0;) {
        const struct bytes chunk = bytes_take(&rest, webp_chunk_bytes(rest.data));
        if (bytes_match(chunk, 0, type, 4))
            out = mempcpy(out, chunk.data, chunk.size);
    }
    return out;
}

static uint8_t *put_head(const struct animation_encoder *encoder, struct bytes still, uint8_t *file)
{
    static const char animation[] = "ANIM\6\0\0\0\0\0\0\0"; /* With a clear background. */
    const struct shape shape = encoder->writer->shape;
    const unsigned flags = ANIMATION_FLAG | (shape_has_alpha(shape) ? ALPHA_FLAG : 0);
    uint8_t *profile = webp_put_extended_head(file, shape, flags);
    uint8_t *out = copy_chunks(still, "ICCP", profile);
    file[WEBP_FLAGS_AT] |= out > profile ? ICCP_FLAG : 0;
    out = mempcpy(out, animation, sizeof animation - 1);
    store_le16(out, MIN(encoder->plays, (uint32_t)UINT16_MAX));
    return out + 2;
}

static uint8_t *put_patch(struct animation_encoder *encoder, const struct encoded_patch *patch,
                          uint8_t *out)
{
    uint8_t *chunk = encoder->written == 0 ? put_head(encoder, patch->still, out) : out;
    uint8_t *at = chunk + WEBP_CHUNK_HEAD_BYTES;
    store_le24(at + ANMF_HALF_X, (uint32_t)patch->place.x / 2);
    store_le24(at + ANMF_HALF_Y, (uint32_t)patch->place.y / 2);
    store_le24(at + ANMF_WIDTH_LESS_1, (uint32_t)patch->place.width - 1);
    store_le24(at + ANMF_HEIGHT_LESS_1, (uint32_t)patch->place.height - 1);
    store_le24(at + ANMF_DELAY, (uint32_t)MIN(patch->delay_ms, MOST_IN_24_BITS));
    at[ANMF_FLAGS] = ANMF_REPLACES;
    out = copy_chunks(patch->still, "ALPH", at + ANMF_HEAD_BYTES);
    out = copy_chunks(patch->still, "VP8 ", out);
    out = copy_chunks(patch->still, "VP8L", out);
    store_le32(mempcpy(chunk, "ANMF", 4), (uint32_t)(out - at));
    const bool is_last = encoder->written + 1 == encoder->frames;
    return is_last ? webp_put_metadata(encoder->file.data, out, encoder->writer->colour) : out;
}

const struct animation_container webp_container = {put_patch, webp_finish, .may_be_lossy = true};
