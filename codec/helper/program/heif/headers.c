#include "codec/helper/program/heif/headers.h"

enum unit_type {
    UNIT_IDR_WITH_LEADING = 19,
    UNIT_IDR = 20,
    UNIT_VIDEO_SET = 32,
    UNIT_SEQUENCE_SET = 33,
    UNIT_PICTURE_SET = 34,
    UNIT_DELIMITER = 35,
    UNIT_REMARK_BEFORE = 39, /* The standard's SEI. */
    UNIT_REMARK_AFTER = 40,
};

enum { MOST_QP_CHANGE = 64, MOST_QP_OFFSET = 12, MOST_DEBLOCKING_OFFSET = 6 };

static void read_qp_offsets(struct bits *bits, int32_t offsets[static 2])
{
    for (int c = 0; c < 2; c++)
        offsets[c] = bits_signed(bits, MOST_QP_OFFSET);
}

static void read_deblocking(struct bits *bits, struct hevc_settings *settings)
{
    settings->deblocks = !bits_flag(bits);
    if (settings->deblocks) {
        settings->half_beta_offset = bits_signed(bits, MOST_DEBLOCKING_OFFSET);
        settings->half_tc_offset = bits_signed(bits, MOST_DEBLOCKING_OFFSET);
    }
}

static void read_picture_set(struct bits *bits, struct hevc_headers *headers)
{
    struct hevc_settings *settings = &headers->settings;
    headers->slice.set_id = bits_unsigned(bits, 63);
    bits_require(bits, bits_unsigned(bits, 15) == headers->sequence.id);
    bits_skip(bits, 1); /* Whether a slice may continue the one before. */
    headers->slice.has_output_flag = bits_flag(bits);
    headers->slice.spare_bits = bits_number(bits, 3);
    settings->sign_hiding = bits_flag(bits);
    bits_skip(bits, 1); /* This and the next two are for prediction from other pictures. */
    bits_unsigned(bits, 14);
    bits_unsigned(bits, 14);
    settings->qp = 26 + bits_signed(bits, MOST_QP_CHANGE);
    bits_skip(bits, 1); /* Whether to predict only from intra blocks, which all are. */
    settings->transform_skip = bits_flag(bits);
    settings->varies_qp = bits_flag(bits);
    settings->qp_depth = settings->varies_qp ? bits_unsigned(bits, 3) : 0;
    read_qp_offsets(bits, settings->picture_qp_offsets);
    headers->slice.has_qp_offsets = bits_flag(bits);
    bits_skip(bits, 2); /* Weighted prediction. */
    settings->lossless_blocks = bits_flag(bits);
    bits_require(bits, !bits_flag(bits)); /* HEVC's own tiles, within this one. */
    settings->wavefronts = bits_flag(bits);
    headers->slice.may_filter_across = bits_flag(bits);
    settings->deblocks = true;
    if (bits_flag(bits)) {
        headers->slice.may_set_deblocking = bits_flag(bits);
        read_deblocking(bits, settings);
    }
    bits_require(bits, !bits_flag(bits)); /* Its own scaling lists. */
    bits_skip(bits, 1);                   /* This and the next are for motion again. */
    bits_unsigned(bits, 4);
    bits_require(bits, bits_number(bits, 2) == 0); /* Extensions, to slices' headers and to this. */
    bits_end_header(bits);
}

/* They say where each row of blocks starts. A decoder that takes the rows in turn has no need of
 * them, but they are checked in case libde265 would object. */
static void skip_entry_points(struct bits *bits, const struct hevc_settings *settings)
{
    const int rows = (int)div_up((size_t)settings->height, (size_t)1 << settings->log2_tree_block);
    const int count = bits_unsigned(bits, rows);
    bits_require(bits, count == rows - 1);
    const int size_bits = count ? 1 + bits_unsigned(bits, 30) : 0;
    size_t last_row_at = 0;
    for (int i = 0; i < count; i++)
        last_row_at += 1 + (size_t)bits_number(bits, size_bits);
    bits_require(bits, last_row_at < bits->rest.size);
}

static void read_slice(struct bits *bits, struct hevc_headers *headers)
{
    enum { INTRA_SLICE = 2 };
    struct hevc_settings *settings = &headers->settings;
    bits_require(bits, bits_flag(bits)); /* It is the picture's first. */
    bits_skip(bits, 1);                  /* Whether to drop earlier pictures. */
    bits_require(bits, bits_unsigned(bits, 63) == headers->slice.set_id);
    bits_skip(bits, headers->slice.spare_bits);
    bits_require(bits, bits_unsigned(bits, INTRA_SLICE) == INTRA_SLICE);
    bits_require(bits, !headers->slice.has_output_flag || bits_flag(bits));
    for (int i = 0; i < 2 && headers->sequence.allows_sao; i++)
        settings->sao[i] = bits_flag(bits);
    settings->qp += bits_signed(bits, MOST_QP_CHANGE);
    if (headers->slice.has_qp_offsets)
        read_qp_offsets(bits, settings->slice_qp_offsets);
    if (headers->slice.may_set_deblocking && bits_flag(bits))
        read_deblocking(bits, settings);
    if (headers->slice.may_filter_across &&
        (settings->sao[0] || settings->sao[1] || settings->deblocks))
        bits_skip(bits, 1); /* There is no other slice to filter across to. */
    if (settings->wavefronts)
        skip_entry_points(bits, settings);
    bits_end_header(bits);
    headers->data = bits->rest;
}

static bool advance(struct hevc_headers *headers, unsigned to)
{
    const bool is_next = headers->progress + 1 == to;
    headers->progress = to;
    return is_next;
}

bool hevc_headers_read(struct hevc_headers *headers, struct bytes unit)
{
    struct bits bits = {.rest = unit};
    const int type = bits_number(&bits, 7);          /* With a bit that must be 0. */
    bits_require(&bits, bits_number(&bits, 9) == 1); /* The lowest layer and sub-layer. */
    if (type == UNIT_VIDEO_SET && advance(headers, READ_VIDEO_SET)) {
        headers->video_set_id = bits_number(&bits, 4);
    } else if (type == UNIT_SEQUENCE_SET && advance(headers, READ_SEQUENCE_SET)) {
        sequence_read(&bits, &headers->sequence, &headers->settings);
        bits_require(&bits, headers->sequence.video_set_id == headers->video_set_id);
    } else if (type == UNIT_PICTURE_SET && advance(headers, READ_PICTURE_SET)) {
        read_picture_set(&bits, headers);
    } else if ((type == UNIT_IDR || type == UNIT_IDR_WITH_LEADING) &&
               advance(headers, READ_SLICE)) {
        read_slice(&bits, headers);
    } else if (type != UNIT_DELIMITER && type != UNIT_REMARK_BEFORE && type != UNIT_REMARK_AFTER) {
        return false;
    }
    return !bits.failed;
}
