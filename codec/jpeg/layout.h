/* How a JPEG samples and quantises its components. A result that keeps some of its source's blocks
 * must do both as the source did. Any thread. */
#pragma once

#include "core/base.h"

C_API_BEGIN

/* The limits of the standard Huffman tables, which are those of 8-bit pictures. */
enum { JPEG_LEAST_DC = -1024, JPEG_MOST_COEFFICIENT = 1023 };

struct jpeg_layout {
    bool is_rgb; /* Else it is grey or YCbCr. */
    /* A grey file's second and third equal its first, in case a step adds colour. */
    struct jpeg_component_layout {
        int columns, rows;       /* Of its blocks in an MCU. */
        uint16_t quantisers[64]; /* Row by row. */
    } components[3];
};

/* An encoder divides by 8 times each quantiser, in 16 bits. A decoder takes any. */
static inline bool jpeg_layout_can_be_encoded(const struct jpeg_layout *layout)
{
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < 64; i++)
            if (layout->components[c].quantisers[i] == 0 ||
                layout->components[c].quantisers[i] > UINT16_MAX / 8)
                return false;
    return true;
}

C_API_END
