/* The functions behind webp_codec, as `struct codec` describes them. */
#pragma once

#include "codec/animation/encoder.h"

bool webp_open(struct reader *reader, struct error *error);
bool webp_read(struct reader *reader, const struct image *frame, struct work *work,
               struct error *error);
size_t webp_write_bytes(const struct writer *writer, unsigned threads);
bool webp_write(struct writer *writer, const struct image *frame, struct work *work,
                struct error *error);

bool webp_open_animation(struct reader *reader, struct error *error);
bool webp_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                    struct work *work, struct error *error);
void webp_close(struct reader *reader);
extern const struct animation_container webp_container;
