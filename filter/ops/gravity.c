#include "filter/ops/gravity.h"

#include <math.h>

/* Some heads along one axis, in the pixels of the picture in which they were found. */
struct group {
    int start, end;
    double weight;
};

/* A large face, or a sure one, counts for more. */
static struct group group_of(const struct head *head, enum axis axis)
{
    const struct rect box = head->box;
    const int start = axis == AXIS_X ? box.x : box.y;
    return (struct group){start, start + (axis == AXIS_X ? box.width : box.height),
                          (double)head->confidence * box.width * box.height};
}

/* The first head, and all others that fit in `length` from its start. */
static struct group group_from(const struct found *found, int first, enum axis axis, double length)
{
    struct group group = group_of(&found->heads[first], axis);
    for (int i = 0; i < found->head_count; i++) {
        const struct group other = group_of(&found->heads[i], axis);
        if (i != first && other.start >= group.start && other.end <= group.start + length) {
            group.end = MAX(group.end, other.end);
            group.weight += other.weight;
        }
    }
    return group;
}

int64_t gravity_offset_for_faces(const struct planner *planner, enum axis axis, int64_t scaled,
                                 int64_t kept)
{
    const struct found *found = planner->found;
    if (found->head_count == 0 || scaled == kept)
        return (scaled - kept) / 2;
    const double scale =
        (double)scaled / (axis == AXIS_X ? planner->shape.width : planner->shape.height);
    struct group best = {0};
    for (int i = 0; i < found->head_count; i++) {
        const struct group group = group_from(found, i, axis, (double)kept / scale);
        best = group.weight > best.weight ? group : best;
    }
    const int64_t centred = llround(((best.start + best.end) * scale - (double)kept) / 2);
    return CLAMP(centred, 0, scaled - kept);
}
