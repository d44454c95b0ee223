/* Medians of 7x7 and 9x9, by the method of filter/plan/median_network.h and under its conditions.
 * Every length is a constant, so that the loops unroll into minima and maxima alone. */
#pragma once

#include "filter/plan/median_network.h"

#define UNROLLED_LONG _Pragma("GCC unroll 64")

/* Batcher's odd-even merge of `first` sorted values with the `second` sorted values after them, at
 * most 64 in all. It is the network for two lists of 64, less all that lies outside these. */
SPECIALISED void merge(network_value *values, int first, int second)
{
    UNROLLED
    for (int shift = 5; shift >= 0; shift--) {
        UNROLLED_LONG
        for (int i = 0; i < first + second; i++)
            if ((i - first) >> shift & 1 && i + (1 << shift) < first + second)
                order(&values[i], &values[i + (1 << shift)]);
    }
}

SPECIALISED void sort_row(network_value *row, int side)
{
    UNROLLED
    for (int i = 0; i < side - 1; i += 2)
        order(&row[i], &row[i + 1]);
    merge(row, 2, 2);
    merge(row + 4, 2, side == 7 ? 1 : 2);
    if (side == 9)
        merge(row + 4, 4, 1);
    merge(row, 4, side - 4);
}

SPECIALISED void copy_values(network_value *to, const network_value *from, int count)
{
    UNROLLED_LONG
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

/* The medians of two footprints that differ in one row, `own_rows`. They share the two sorted rows
 * at `pair`, and some others, of which only `candidates` can still be a median. */
SPECIALISED void two_medians(network_value medians[2], const network_value *candidates,
                             const network_value *pair, const network_value *const own_rows[2],
                             int side)
{
    network_value merged[5 * NETWORK_MAX_SIDE + 1];
    copy_values(merged, pair, 2 * side);
    merge(merged, side, side);
    copy_values(merged + 2 * side, candidates, 3 * side + 1);
    merge(merged, 2 * side, 3 * side + 1);
    UNROLLED
    for (int j = 0; j < 2; j++) {
        /* As middle_of_25() does. */
        medians[j] = merged[3 * side];
        UNROLLED
        for (int k = 0; k < side; k++)
            medians[j] = lesser(medians[j], greater(merged[3 * side - 1 - k], own_rows[j][k]));
    }
}

/* `values` has NETWORK_ROWS + side - 1 rows of `side`. */
SPECIALISED void median_by_merging(network_value medians[NETWORK_ROWS], network_value *values,
                                   int side)
{
    network_value *rows[NETWORK_ROWS + NETWORK_MAX_SIDE - 1];
    UNROLLED
    for (int j = 0; j < NETWORK_ROWS + side - 1; j++) {
        rows[j] = values + (ptrdiff_t)j * side;
        sort_row(rows[j], side);
    }
    /* Rows 3 up to `side` are common to all four footprints, so they are merged once. */
    UNROLLED
    for (int j = 3; j < side; j += 2)
        merge(rows[j], side, side);
    merge(rows[3], 2 * side, 2 * side);
    if (side == 9)
        merge(rows[3], 4 * side, 2 * side);
    /* With three rows to come, only 3 * side + 1 of those values can still be a median. */
    const network_value *candidates = values + side * side / 2;
    two_medians(medians, candidates, rows[1], (const network_value *[]){rows[0], rows[side]}, side);
    two_medians(medians + 2, candidates, rows[side],
                (const network_value *[]){rows[2], rows[side + 2]}, side);
}
