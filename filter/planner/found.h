/* What a step looks for in its input, and what its op is told was found there. */
#pragma once

#include "filter/planner/planner.h"
#include "find/target.h"

struct sought {
    enum find_target target;
    /* For faces. A `min_face` of 0 leaves that to the picture's size. */
    float confidence, min_face;
};

/* A face with its hair and chin. */
struct head {
    struct rect box; /* Within the picture, and never empty. */
    float confidence;
};

/* The plan owns what it points to. */
struct found {
    const struct head *heads;
    int head_count;
    struct picture matte; /* For a person: a mask of the picture's size. */
};
