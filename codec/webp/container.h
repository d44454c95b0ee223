/* Puts a still's payloads into a WebP file, whichever encoder made them. Any thread. */
#pragma once

#include "codec/codec.h"

struct webp_payloads {
    bool lossless;       /* The pixels are a VP8L chunk's, and not a VP8 chunk's. */
    bool has_alpha;      /* A lossy picture may say so with no `alpha`; it is then opaque. */
    struct bytes pixels; /* With alpha, if they are lossless. */
    struct bytes alpha;  /* An ALPH chunk's, or empty. */
};

/* Fills writer->file, with the writer's profile and metadata. False if there is no memory for it.
 */
bool webp_wrap(struct writer *writer, const struct webp_payloads *payloads);

/* Writes the file's head and a VP8X chunk, and returns their end. webp_finish() adds the size. */
uint8_t *webp_put_extended_head(uint8_t *file, struct shape canvas, unsigned flags);
void webp_finish(struct buffer *file);

/* Writes at `out`, after the last frame, any EXIF and XMP, and flags them in the file's VP8X chunk.
 * Returns their end. */
uint8_t *webp_put_metadata(uint8_t *file, uint8_t *out, const struct colour_info *colour);
