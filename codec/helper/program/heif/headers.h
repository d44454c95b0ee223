/* Reads the HEVC headers (ITU-T H.265, 7.3) of a tile that the GPU could decode: one of each
 * parameter set, and then one slice that is a whole IDR picture. Any thread. */
#pragma once

#include "codec/helper/program/heif/sequence.h"

/* Starts zeroed. It points to nothing but `data`, so a copy can go on from the same place. */
struct hevc_headers {
    enum { READ_NOTHING, READ_VIDEO_SET, READ_SEQUENCE_SET, READ_PICTURE_SET, READ_SLICE } progress;
    int video_set_id;
    struct sequence sequence;
    /* What the picture parameter set says of the slice's header. */
    struct {
        int set_id, spare_bits;
        bool has_output_flag, has_qp_offsets, may_set_deblocking, may_filter_across;
    } slice;
    /* These are complete after the slice. blurd checks the settings against each other. */
    struct hevc_settings settings;
    struct bytes data; /* The rest of the slice's unit. */
};

/* Takes the tile's next NAL unit. False if it is damaged or out of place, or needs what
 * struct hevc_settings cannot say. */
bool hevc_headers_read(struct hevc_headers *headers, struct bytes unit);
