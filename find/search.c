#include "find/search.h"

#include "find/shrink.h"

enum {
    /* The coarsest level's shorter side is between these, unless the picture's is less. */
    COARSEST_LEAST_SIDE = 56,
    COARSEST_MOST_SIDE = 112,
    MOST_ENLARGEMENT = 4,
    /* Neighbouring patches share this many pixels, and neither searches the first EDGE of them. So
     * a face of up to twice EDGE is seen whole, and a larger one is left to the next level. Both
     * search the middle, since they may disagree a little on where a face is. */
    OVERLAP = 128,
    EDGE = 48,
};

_Static_assert((IMAGE_MAX_SIDE / COARSEST_LEAST_SIDE + 16) * 4 <= SHRINK_COLUMN_SUMS,
               "the samples under one pixel of a level must fit");

static int pieces_along(int size)
{
    return size <= PATCH_MAX_SIDE ? 1 : (int)div_up(size - OVERLAP, PATCH_MAX_SIDE - OVERLAP);
}

static int patches_in(struct level level)
{
    return pieces_along(level.width) * pieces_along(level.height);
}

static void add_level(struct search *search, struct level level)
{
    search->levels[search->level_count++] = level;
    search->patch_count += patches_in(level);
}

static int side_at(int side, double factor)
{
    return (int)fmax(round(side / factor), 1);
}

struct search search_for_faces(const struct network *network, struct shape shape,
                               struct face_options options)
{
    struct search search = {.network = network, .shape = shape, .confidence = options.confidence};
    const double shorter = MIN(shape.width, shape.height);
    const double most_factor = fmax(shorter / COARSEST_LEAST_SIDE, 1);
    double factor = fmax((double)options.min_face / options.least_seen, 1.0 / MOST_ENLARGEMENT);
    while (search.level_count < SEARCH_MAX_LEVELS) {
        factor = fmin(factor, most_factor);
        add_level(&search,
                  (struct level){side_at(shape.width, factor), side_at(shape.height, factor)});
        if (shorter / factor <= COARSEST_MOST_SIDE)
            break;
        factor *= options.level_ratio;
    }
    return search;
}

struct search search_for_person(const struct network *network, struct shape shape)
{
    struct search search = {.network = network, .shape = shape};
    add_level(&search, (struct level){MATTE_SIDE, MATTE_SIDE});
    return search;
}

/* A patch along one axis. */
struct piece {
    int start, length, padded;
    int searched_start, searched_length;
};

static struct piece piece_of(int size, int index, int unit)
{
    const int count = pieces_along(size);
    const bool is_last = index == count - 1;
    const int step = count == 1 ? 0 : (int)round_up(div_up(size - OVERLAP, count), unit);
    const int start = index * step, length = is_last ? size - start : step + OVERLAP;
    const int padded = (int)round_up(length, unit);
    /* The padding is searched: the centre of a face that the picture's edge cuts may be there. */
    const int before = index == 0 ? 0 : EDGE, after = is_last ? 0 : EDGE;
    return (struct piece){start, length, padded, before, padded - before - after};
}

struct patch search_patch(const struct search *search, int index)
{
    const struct level *level = search->levels;
    for (; index >= patches_in(*level); level++)
        index -= patches_in(*level);
    const int across = pieces_along(level->width), unit = 1 << search->network->unit_shift;
    const struct piece x = piece_of(level->width, index % across, unit);
    const struct piece y = piece_of(level->height, index / across, unit);
    return (struct patch){
        .level = *level,
        .part = {x.start, y.start, x.length, y.length},
        .width = x.padded,
        .height = y.padded,
        .searched = {x.searched_start, y.searched_start, x.searched_length, y.searched_length},
    };
}

double search_multiply_adds(const struct search *search)
{
    double per_pixel = 0, pixels = 0;
    for (int i = 0; i < search->network->layer_count; i++) {
        const struct layer *layer = &search->network->layers[i];
        per_pixel += ldexp(layer_multiply_adds(layer), -2 * layer->target.shift);
    }
    for (int i = 0; i < search->patch_count; i++) {
        const struct patch patch = search_patch(search, i);
        pixels += (double)patch_pixels(&patch);
    }
    const double samples = (double)shape_pixels(search->shape) * search->shape.channels;
    return pixels * per_pixel + samples * search->level_count;
}
