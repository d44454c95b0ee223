/* What a back end does to find faces or a person in a picture of a known shape.
 *
 * The picture is scaled to one or more *levels*, and each level is cut into *patches*, which are
 * the network's inputs. A patch has a bounded size and is made straight from the picture, so a
 * search needs bounded memory. All of this is plain data, for any thread. */
#pragma once

#include "core/image.h"
#include "find/network.h"

C_API_BEGIN

enum {
    MATTE_SIDE = 256,
    /* Enough for the finest level of a default search to be one patch. */
    PATCH_MAX_SIDE = 1664,
    SEARCH_MAX_LEVELS = 40,
};

struct face_options {
    float min_face;   /* In the picture's pixels. It is enlarged 4 times at most. */
    float confidence; /* The least score, from 0 to 1. */
    /* The finest level gives the smallest face this many pixels. */
    float least_seen;
    /* Each level is this many times smaller than the last: 1.25 or more. */
    float level_ratio;
};

struct level {
    int width, height;
};

struct search {
    const struct network *network; /* Borrowed. */
    struct shape shape;            /* The picture's. Any layout will do; alpha is ignored. */
    float confidence;
    struct level levels[SEARCH_MAX_LEVELS]; /* The finest first. */
    int level_count, patch_count;
};

struct patch {
    struct level level;
    struct rect part; /* Of the level. */
    /* The part's size, padded with black to what the network takes. */
    int width, height;
    /* Where, from the patch's corner, it looks for the centres of faces. That leaves out most of
     * its overlap with a neighbour, which sees those faces better. */
    struct rect searched;
};

/* The levels go on until a face that fills the picture is small enough for the network. */
struct search search_for_faces(const struct network *network, struct shape shape,
                               struct face_options options);

/* One patch: the whole picture, stretched to the matte's size. */
struct search search_for_person(const struct network *network, struct shape shape);

struct patch search_patch(const struct search *search, int index);

SHARED_INLINE size_t patch_pixels(const struct patch *patch)
{
    return (size_t)patch->width * (size_t)patch->height;
}

/* The work of the whole search, to forecast its time. */
double search_multiply_adds(const struct search *search);

C_API_END
