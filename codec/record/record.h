/* The format `json`: in place of a picture, the record of what the steps covered. It is written
 * from writer->options.record, and never reads a pixel. */
#pragma once

#include "core/image.h"

/* One region of a step, or its mask, whose box is the whole image. */
struct record_entry {
    int step;
    struct rect box; /* In the pixels of the step's input. */
    bool is_mask, inverted, found;
    float confidence; /* If found. */
};

/* It holds for every frame that its plan does. */
struct record {
    int width, height; /* Of the picture that the steps make. */
    size_t frame;      /* A still's number in its file. */
    size_t count;
    struct record_entry entries[];
};
