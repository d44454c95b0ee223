/* Animated PNG, in and out: the functions behind png_codec, as `struct codec` describes them. */
#pragma once

#include "codec/animation/composer.h"
#include "codec/animation/encoder.h"
#include "codec/png/chunks.h"

/* A PNG reader's state. */
struct png_reader {
    struct png_file png;
    struct bytes unread; /* From before the next frame's fcTL chunk. */
    struct composer composer;
};

/* The fcTL chunk's fields. */
enum {
    FCTL_WIDTH = 4,
    FCTL_HEIGHT = 8,
    FCTL_X = 12,
    FCTL_Y = 16,
    FCTL_DELAY = 20,
    FCTL_DELAY_UNITS = 22, /* In a second. */
    FCTL_DISPOSAL = 24,
    FCTL_BLEND = 25,
    FCTL_BYTES = 26,
};

bool apng_open(struct reader *reader, struct error *error);
bool apng_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                    struct work *work, struct error *error);
void apng_close(struct reader *reader);

/* For the first frame alone, where png_hides_idat(). */
bool apng_open_first(struct reader *reader, struct error *error);
bool apng_read_first(struct reader *reader, const struct image *frame, struct work *work,
                     struct error *error);

extern const struct animation_container apng_container;
