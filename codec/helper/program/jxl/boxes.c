#include "codec/helper/program/jxl/boxes.h"

#include <jxl/decode.h>

#include "codec/helper/program/boxes.h"
#include "codec/parse.h"

static bool has_box(struct bytes file, const char *type)
{
    for (struct box box; box_next(&file, &box);)
        if (box_is(&box, type) || (box_is(&box, "brob") && bytes_match(box.body, 0, type, 4)))
            return true;
    return false;
}

/* A decoder of its own skips the pixels to reach the box. */
bool jxl_read_box(struct bytes file, const char *type, struct buffer room, struct bytes *body)
{
    *body = (struct bytes){0};
    if (!has_box(file, type))
        return true;
    JxlDecoder *decoder = JxlDecoderCreate(NULL);
    if (!decoder)
        return false;
    JxlDecoderSubscribeEvents(decoder, JXL_DEC_BOX);
    JxlDecoderSetDecompressBoxes(decoder, JXL_TRUE);
    JxlDecoderSetInput(decoder, file.data, file.size);
    JxlDecoderCloseInput(decoder);
    bool whole = false;
    JxlBoxType found;
    while (!body->data && JxlDecoderProcessInput(decoder) == JXL_DEC_BOX)
        if (JxlDecoderGetBoxType(decoder, found, JXL_TRUE) == JXL_DEC_SUCCESS &&
            memcmp(found, type, sizeof found) == 0) {
            JxlDecoderSetBoxBuffer(decoder, room.data, room.size);
            const JxlDecoderStatus status = JxlDecoderProcessInput(decoder);
            whole = status != JXL_DEC_ERROR && status != JXL_DEC_BOX_NEED_MORE_OUTPUT;
            *body = (struct bytes){room.data, room.size - JxlDecoderReleaseBoxBuffer(decoder)};
        }
    JxlDecoderDestroy(decoder);
    return whole;
}
