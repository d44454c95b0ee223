/* From the face network's output to faces. Each 4x4 *cell* of a patch has a score and a box. Those
 * that outscore their neighbours are candidates, and the host merges the candidates of all patches.
 */
#pragma once

#include "core/work.h"
#include "find/search.h"

C_API_BEGIN

/* A cell's channels. The box's centre is from the cell's centre, and all are in the patch's pixels.
 * The rest are key points, which blurd does not use. */
enum { CELL_LOGIT, CELL_X, CELL_Y, CELL_WIDTH, CELL_HEIGHT, CELL_CHANNELS = 8 };

/* A search that finds more of either fails. No face is left out to keep within them. */
enum { CELL_SIDE = 4, MAX_FACES = 4096, MAX_CANDIDATES = 16 * MAX_FACES };

/* In the picture's pixels. The box runs from about the brows to the chin, and meets the picture but
 * may stick out of it. */
struct face {
    float left, top, right, bottom;
    float score; /* From 0 to 1. */
};

/* Of equal neighbours, the first in reading order is the peak. */
SHARED_INLINE bool cell_is_peak(struct tensor_view cells, int x, int y)
{
    const float logit = view_pixel(cells, x, y)[CELL_LOGIT];
    for (int k = 0; k < 9; k++) {
        const int other_x = x + k % 3 - 1, other_y = y + k / 3 - 1;
        if (!view_holds(cells, other_x, other_y))
            continue;
        const float other = view_pixel(cells, other_x, other_y)[CELL_LOGIT];
        if (other > logit || (other == logit && k < 4))
            return false;
    }
    return true;
}

/* Whether cell (x, y) is a candidate, which it then puts in `face`. */
SHARED_INLINE bool cell_candidate(struct face *face, struct tensor_view cells, int x, int y,
                                  const struct patch *patch, struct shape picture, float confidence)
{
    const float *cell = view_pixel(cells, x, y);
    face->score = sigmoid(cell[CELL_LOGIT]);
    if (face->score < confidence || !rect_holds(patch->searched, x * CELL_SIDE, y * CELL_SIDE) ||
        !cell_is_peak(cells, x, y))
        return false;

    const float centre_x = (float)patch->part.x + ((float)x + 0.5F) * CELL_SIDE + cell[CELL_X];
    const float centre_y = (float)patch->part.y + ((float)y + 0.5F) * CELL_SIDE + cell[CELL_Y];
    const float scale_x = (float)picture.width / (float)patch->level.width;
    const float scale_y = (float)picture.height / (float)patch->level.height;
    face->left = (centre_x - cell[CELL_WIDTH] / 2) * scale_x;
    face->right = (centre_x + cell[CELL_WIDTH] / 2) * scale_x;
    face->top = (centre_y - cell[CELL_HEIGHT] / 2) * scale_y;
    face->bottom = (centre_y + cell[CELL_HEIGHT] / 2) * scale_y;
    return MAX(face->left, 0) < MIN(face->right, (float)picture.width) &&
           MAX(face->top, 0) < MIN(face->bottom, (float)picture.height);
}

/* Sorts candidates, the best first, and keeps those that are not another view of a better one. The
 * result does not depend on their order. Fails as findings_finish() does. */
bool faces_merge(struct face *faces, size_t *count, struct work *work, struct error *error);

C_API_END
