#include "find/faces.h"

#include <stdlib.h>

/* Two boxes show one face if they share this much of their union, or of the worse one. */
#define SAME_BY_UNION 0.35F
#define SAME_BY_INSIDE 0.8F

static int best_first(const void *first, const void *second)
{
    const struct face *a = first, *b = second;
    const float keys[][2] = {{b->score, a->score},
                             {a->top, b->top},
                             {a->left, b->left},
                             {a->bottom, b->bottom},
                             {a->right, b->right}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static float area_of(const struct face *face)
{
    return (face->right - face->left) * (face->bottom - face->top);
}

static bool repeats(const struct face *worse, const struct face *better)
{
    const float width = MIN(worse->right, better->right) - MAX(worse->left, better->left);
    const float height = MIN(worse->bottom, better->bottom) - MAX(worse->top, better->top);
    const float shared = MAX(width, 0) * MAX(height, 0);
    return shared > SAME_BY_UNION * (area_of(worse) + area_of(better) - shared) ||
           shared > SAME_BY_INSIDE * area_of(worse);
}

static bool fail_too_many(struct error *error)
{
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "the picture seems to have more than %d faces; raise confidence or min_face",
                MAX_FACES);
}

bool faces_merge(struct face *faces, size_t *count, struct work *work, struct error *error)
{
    if (*count > MAX_CANDIDATES)
        return fail_too_many(error);
    qsort(faces, *count, sizeof *faces, best_first);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (!work_continue(work))
            return fail_stopped(error);
        size_t better = 0;
        while (better < kept && !repeats(&faces[i], &faces[better]))
            better++;
        if (better < kept)
            continue;
        if (kept == MAX_FACES)
            return fail_too_many(error);
        faces[kept++] = faces[i];
    }
    *count = kept;
    return true;
}
