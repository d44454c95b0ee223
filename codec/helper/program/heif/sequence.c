#include "codec/helper/program/heif/sequence.h"

enum { ANY = INT32_MAX, UNSPECIFIED = 2, MOST_SUB_LAYERS = 6, MOST_REFERENCES = 16 };

static void skip_codes(struct bits *bits, int count)
{
    while (count-- > 0)
        bits_unsigned(bits, ANY);
}

/* The profile and the level only promise what the rest of the headers show. */
static void skip_profiles(struct bits *bits, int sub_layers)
{
    enum { PROFILE_BITS = 88, LEVEL_BITS = 8, FLAG_PAIRS = 8 };
    bits_skip(bits, PROFILE_BITS + LEVEL_BITS);
    int more = sub_layers ? 2 * (FLAG_PAIRS - sub_layers) : 0;
    for (int i = 0; i < sub_layers; i++) {
        more += bits_flag(bits) ? PROFILE_BITS : 0;
        more += bits_flag(bits) ? LEVEL_BITS : 0;
    }
    bits_skip(bits, more);
}

static void read_format(struct bits *bits, struct sequence *sequence,
                        struct hevc_settings *settings)
{
    enum { CHROMA_420 = 1 };
    bits_require(bits, bits_unsigned(bits, 3) == CHROMA_420);
    sequence->shown_width = settings->width = bits_unsigned(bits, IMAGE_MAX_SIDE);
    sequence->shown_height = settings->height = bits_unsigned(bits, IMAGE_MAX_SIDE);
    if (bits_flag(bits)) { /* Padding on the left, right, top and bottom, in chroma samples. */
        bits_unsigned(bits, 0);
        sequence->shown_width -= 2 * bits_unsigned(bits, IMAGE_MAX_SIDE);
        bits_unsigned(bits, 0);
        sequence->shown_height -= 2 * bits_unsigned(bits, IMAGE_MAX_SIDE);
    }
    settings->bits = 8 + bits_unsigned(bits, 8);
    bits_require(bits, 8 + bits_unsigned(bits, 8) == settings->bits); /* Chroma's. */
}

static void read_block_sizes(struct bits *bits, struct hevc_settings *settings)
{
    settings->log2_least_block = 3 + bits_unsigned(bits, 3);
    settings->log2_tree_block = settings->log2_least_block + bits_unsigned(bits, 3);
    settings->log2_least_transform = 2 + bits_unsigned(bits, 3);
    settings->log2_most_transform = settings->log2_least_transform + bits_unsigned(bits, 3);
    bits_unsigned(bits, 4); /* The depth for blocks that are predicted from other pictures. */
    settings->transform_depth = bits_unsigned(bits, 4);
}

/* An encoder that was made for video may list sets of reference pictures even for a still. */
static void skip_references(struct bits *bits, int order_bits)
{
    const int sets = bits_unsigned(bits, 64);
    for (int set = 0; set < sets; set++) {
        bits_require(bits, set == 0 || !bits_flag(bits)); /* Predicted from the set before. */
        int pictures = bits_unsigned(bits, MOST_REFERENCES);
        for (pictures += bits_unsigned(bits, MOST_REFERENCES); pictures > 0; pictures--) {
            skip_codes(bits, 1);
            bits_skip(bits, 1);
        }
    }
    if (bits_flag(bits)) /* Long-term ones. */
        bits_skip(bits, bits_unsigned(bits, 32) * (order_bits + 1));
}

/* The video usability information of annex E, of which only the colours matter. */
static void read_usability(struct bits *bits, struct colour_coding *coding)
{
    enum { OWN_ASPECT_RATIO = 255 };
    if (bits_flag(bits) && bits_number(bits, 8) == OWN_ASPECT_RATIO)
        bits_skip(bits, 32);
    if (bits_flag(bits)) /* Overscan. */
        bits_skip(bits, 1);
    if (bits_flag(bits)) {
        bits_skip(bits, 3); /* The television standard. */
        coding->full_range = bits_flag(bits);
        if (bits_flag(bits)) {
            coding->primaries = bits_number(bits, 8);
            bits_skip(bits, 8); /* The transfer function. */
            coding->matrix = bits_number(bits, 8);
        }
    }
    if (bits_flag(bits)) /* Where chroma samples lie. */
        skip_codes(bits, 2);
    bits_skip(bits, 3);  /* Neutral chroma, and two flags for interlacing. */
    if (bits_flag(bits)) /* A window to display. */
        skip_codes(bits, 4);
    if (bits_flag(bits)) { /* Timing. */
        bits_skip(bits, 64);
        if (bits_flag(bits))
            skip_codes(bits, 1);
        bits_require(bits, !bits_flag(bits)); /* A model of the decoder's buffers. */
    }
    if (bits_flag(bits)) { /* Limits that the encoder kept to. */
        bits_skip(bits, 3);
        skip_codes(bits, 5);
    }
}

void sequence_read(struct bits *bits, struct sequence *sequence, struct hevc_settings *settings)
{
    sequence->video_set_id = bits_number(bits, 4);
    const int sub_layers = bits_number(bits, 3);
    bits_require(bits, sub_layers <= MOST_SUB_LAYERS);
    bits_skip(bits, 1);
    skip_profiles(bits, sub_layers);
    sequence->id = bits_unsigned(bits, 15);
    read_format(bits, sequence, settings);
    const int order_bits = 4 + bits_unsigned(bits, 12);
    skip_codes(bits, 3 * (bits_flag(bits) ? sub_layers + 1 : 1)); /* Buffering and reordering. */
    read_block_sizes(bits, settings);
    settings->default_scaling_lists = bits_flag(bits);
    bits_require(bits, !settings->default_scaling_lists || !bits_flag(bits)); /* Its own lists. */
    bits_skip(bits, 1); /* Asymmetric motion partitions. */
    sequence->allows_sao = bits_flag(bits);
    bits_require(bits, !bits_flag(bits)); /* Blocks of raw samples. */
    skip_references(bits, order_bits);
    bits_skip(bits, 1); /* Temporal motion prediction. */
    settings->strong_smoothing = bits_flag(bits);
    sequence->coding = (struct colour_coding){.matrix = UNSPECIFIED, .primaries = UNSPECIFIED};
    if (bits_flag(bits))
        read_usability(bits, &sequence->coding);
    bits_require(bits, !bits_flag(bits)); /* Extensions. */
    bits_end_header(bits);
}
