#include "codec/gif/blocks.h"

#include "codec/parse.h"

enum { FRAME_FLAGS_AT = 8, FRAME_HEADER_BYTES = 9 };

/* What follows the chain of sub-blocks that starts at `at`; empty if the file ends inside it. */
static struct bytes after_sub_blocks(struct bytes rest, size_t at)
{
    while (at < rest.size && rest.data[at] != 0)
        at += 1 + (size_t)rest.data[at];
    return bytes_from(rest, at + 1);
}

static struct bytes after_frame(struct bytes frame)
{
    enum { HAS_PALETTE = 0x80, PALETTE_BITS = 7 };
    const int flags = frame.data[FRAME_FLAGS_AT];
    const size_t palette_bytes = flags & HAS_PALETTE ? 6U << (flags & PALETTE_BITS) : 0;
    return after_sub_blocks(frame, FRAME_HEADER_BYTES + palette_bytes + 1);
}

/* A frame that no other block follows may have been cut, and then given zeros or a trailer (';').
 * Those must not be decoded as its last pixels. */
static struct bytes without_filling(struct bytes frame)
{
    frame.size -= HAS_AT(frame, frame.size - 1, ";");
    frame.size -= trailing_run(frame, 0);
    return frame;
}

static void read_graphic_control(const uint8_t *at, struct gif_frame *frame)
{
    /* An early draft of the standard gave "restore to previous" the number 4, which browsers still
     * accept. */
    static const enum disposal disposals[8] = {
        [2] = DISPOSE_CLEAR, [3] = DISPOSE_RESTORE, [4] = DISPOSE_RESTORE};
    frame->patch.has_alpha = at[0] & 1;
    frame->patch.disposal = disposals[at[0] >> 2 & 7];
    frame->patch.delay_ms = 10 * load_le16(at + 1);
    frame->transparent_index = frame->patch.has_alpha ? at[3] : GIF_NO_INDEX;
}

/* `blocks->rest` starts with the extension's label. */
static void take_extension(struct gif_blocks *blocks, struct gif_frame *frame)
{
    const struct bytes rest = blocks->rest;
    blocks->is_cut |= HAS_AT(rest, 0, "\xf9");
    if (HAS_AT(rest, 0, "\xf9\4") && rest.size > 5)
        read_graphic_control(rest.data + 2, frame);
    if ((HAS_AT(rest, 0, "\xff\13NETSCAPE2.0\3\1") || HAS_AT(rest, 0, "\xff\13ANIMEXTS1.0\3\1")) &&
        rest.size > 16) {
        const uint32_t repeats = load_le16(rest.data + 15);
        blocks->plays = repeats ? repeats + 1 : 0;
    }
    blocks->rest = after_sub_blocks(rest, 1);
}

static bool take_frame(struct gif_blocks *blocks, struct gif_frame *frame)
{
    blocks->is_cut = blocks->rest.size < FRAME_HEADER_BYTES;
    if (blocks->is_cut)
        return false;
    const uint8_t *at = blocks->rest.data;
    frame->patch.place =
        (struct rect){load_le16(at), load_le16(at + 2), load_le16(at + 4), load_le16(at + 6)};
    frame->data = blocks->rest;
    blocks->rest = after_frame(frame->data);
    if (blocks->rest.size == 0 || blocks->rest.data[0] == 0)
        frame->data = without_filling(frame->data);
    else
        frame->data.size -= blocks->rest.size;
    return true;
}

bool gif_next_frame(struct gif_blocks *blocks, struct gif_frame *frame)
{
    *frame = (struct gif_frame){.patch.blends = true, .transparent_index = GIF_NO_INDEX};
    while (blocks->rest.size > 0) {
        switch (bytes_take(&blocks->rest, 1).data[0]) {
        case ',':
            return take_frame(blocks, frame);
        case '!':
            take_extension(blocks, frame);
            break;
        case ';':
            blocks->is_cut = false;
            blocks->rest.size = 0;
            break;
        default: /* Browsers pass over stray bytes. */
            break;
        }
    }
    return false;
}
