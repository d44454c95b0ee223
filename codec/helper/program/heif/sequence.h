/* Reads HEVC's sequence parameter set (ITU-T H.265, 7.3.2.2), for headers.c. */
#pragma once

#include "codec/heic/tiles.h"
#include "codec/helper/program/heif/bits.h"

/* What it says besides the settings. */
struct sequence {
    int id, video_set_id;
    int shown_width, shown_height; /* Without the padding at the right and the bottom. */
    bool allows_sao;
    struct colour_coding coding;
};

/* `bits` fails if the set is damaged, or needs what struct hevc_settings cannot say. */
void sequence_read(struct bits *bits, struct sequence *sequence, struct hevc_settings *settings);
