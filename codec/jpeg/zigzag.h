#pragma once

#include "core/base.h"

/* Where the coefficient of this row and column is in zigzag order. */
SHARED_INLINE int zigzag_index(int row, int column)
{
    const bool far = row + column > 7; /* The second half mirrors the first. */
    const int y = far ? 7 - row : row, x = far ? 7 - column : column;
    const int index = (x + y) * (x + y + 1) / 2 + ((x + y) % 2 ? y : x);
    return far ? 63 - index : index;
}
