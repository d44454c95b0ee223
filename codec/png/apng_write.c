/* Makes an APNG of the stills that png_write() makes. */
#include "codec/png/apng.h"
#include "codec/png/container.h"

static uint8_t *put_counts(const struct animation_encoder *encoder, uint8_t *out)
{
    store_be32(out + PNG_CHUNK_PREFIX_BYTES, (uint32_t)encoder->frames);
    store_be32(out + PNG_CHUNK_PREFIX_BYTES + 4, MIN(encoder->plays, (uint32_t)INT32_MAX));
    return out + png_seal_chunk(out, "acTL", 8);
}

/* Writes an fcTL chunk. Its blend and dispose fields stay 0: the patch replaces what is under it,
 * and is not disposed of. */
static uint8_t *put_control(struct animation_encoder *encoder, const struct encoded_patch *patch,
                            uint8_t *out)
{
    uint32_t delay = (uint32_t)patch->delay_ms, units = 1000;
    for (; delay > UINT16_MAX && units > 1; units /= 10)
        delay /= 10;
    uint8_t *at = memset(out + PNG_CHUNK_PREFIX_BYTES, 0, FCTL_BYTES);
    store_be32(at, encoder->sequence++);
    store_be32(at + FCTL_WIDTH, (uint32_t)patch->place.width);
    store_be32(at + FCTL_HEIGHT, (uint32_t)patch->place.height);
    store_be32(at + FCTL_X, (uint32_t)patch->place.x);
    store_be32(at + FCTL_Y, (uint32_t)patch->place.y);
    store_be16(at + FCTL_DELAY, MIN(delay, (uint32_t)UINT16_MAX));
    store_be16(at + FCTL_DELAY_UNITS, units);
    return out + png_seal_chunk(out, "fcTL", FCTL_BYTES);
}

static uint8_t *put_frame_data(struct animation_encoder *encoder, struct bytes data, uint8_t *out)
{
    store_be32(out + PNG_CHUNK_PREFIX_BYTES, encoder->sequence++);
    memcpy(out + PNG_CHUNK_PREFIX_BYTES + APNG_SEQUENCE_BYTES, data.data, data.size);
    return out + png_seal_chunk(out, "fdAT", APNG_SEQUENCE_BYTES + data.size);
}

static uint8_t *put_patch(struct animation_encoder *encoder, const struct encoded_patch *patch,
                          uint8_t *out)
{
    struct bytes idats = bytes_from(patch->still, PNG_SIGNATURE_BYTES);
    struct png_chunk chunk;
    for (struct bytes ahead = idats;
         png_next_chunk(&ahead, &chunk) && !png_chunk_is(chunk, "IDAT");)
        idats = ahead;
    idats.size -= PNG_TAIL_BYTES;

    if (encoder->written == 0) {
        out = mempcpy(out, patch->still.data, (size_t)(idats.data - patch->still.data));
        out = put_control(encoder, patch, put_counts(encoder, out));
        return mempcpy(out, idats.data, idats.size);
    }
    out = put_control(encoder, patch, out);
    while (png_next_chunk(&idats, &chunk))
        out = put_frame_data(encoder, chunk.payload, out);
    return out;
}

static void finish(struct buffer *file)
{
    png_write_tail(file->data + file->size);
    file->size += PNG_TAIL_BYTES;
}

const struct animation_container apng_container = {put_patch, finish, .may_be_lossy = false};
