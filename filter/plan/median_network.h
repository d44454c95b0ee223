/* Medians of 3x3 and 5x5 by minima and maxima alone, so that they run on every lane of a vector.
 *
 * Each function takes the values under NETWORK_ROWS footprints, one below another, and sorts them
 * in place. A row is sorted once for all the footprints that hold it, and two neighbours share the
 * merging of their common rows. The compiler drops the comparisons that no median depends on.
 *
 * Before including this, define the type `network_value`, lesser() and greater() of two of them,
 * and NETWORK_INLINE. */
#pragma once

#ifdef __CUDACC__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

enum { NETWORK_ROWS = 4 };

NETWORK_INLINE void order(network_value *low, network_value *high)
{
    const network_value least = lesser(*low, *high);
    *high = greater(*low, *high);
    *low = least;
}

NETWORK_INLINE network_value middle_of_3(network_value a, network_value b, network_value c)
{
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

NETWORK_INLINE void median_3x3(network_value medians[NETWORK_ROWS],
                               network_value rows[NETWORK_ROWS + 2][3])
{
    UNROLLED
    for (int j = 0; j < NETWORK_ROWS + 2; j++) {
        order(&rows[j][0], &rows[j][1]);
        order(&rows[j][1], &rows[j][2]);
        order(&rows[j][0], &rows[j][1]);
    }
    UNROLLED
    for (int j = 0; j < NETWORK_ROWS; j++) {
        const network_value *own = rows[j % 2 ? j + 2 : j];
        const network_value *a = rows[j | 1], *b = rows[(j | 1) + 1];
        medians[j] =
            middle_of_3(greater(greater(a[0], b[0]), own[0]), middle_of_3(a[1], b[1], own[1]),
                        lesser(lesser(a[2], b[2]), own[2]));
    }
}

NETWORK_INLINE void sort_5(network_value *v)
{
    order(&v[0], &v[3]);
    order(&v[1], &v[4]);
    order(&v[0], &v[2]);
    order(&v[1], &v[3]);
    order(&v[0], &v[1]);
    order(&v[2], &v[4]);
    order(&v[1], &v[2]);
    order(&v[3], &v[4]);
    order(&v[2], &v[3]);
}

/* The last step of Batcher's merge: `evens` is the merge of two sorted lists' even places, and
 * `odds` of their odd places. Either they are as long, or `evens` has two more. */
NETWORK_INLINE void interleave(network_value *out, const network_value *evens, int even_count,
                               const network_value *odds, int odd_count)
{
    out[0] = evens[0];
    out[even_count + odd_count - 1] =
        even_count > odd_count ? evens[even_count - 1] : odds[odd_count - 1];
    UNROLLED
    for (int k = 1; k < (even_count + odd_count) / 2; k++) {
        out[2 * k - 1] = lesser(odds[k - 1], evens[k]);
        out[2 * k] = greater(odds[k - 1], evens[k]);
    }
}

/* Each merge_N() takes two sorted lists of N values, `step` apart. */
NETWORK_INLINE void merge_1(network_value *out, const network_value *a, const network_value *b)
{
    out[0] = lesser(*a, *b);
    out[1] = greater(*a, *b);
}

NETWORK_INLINE void merge_2(network_value *out, const network_value *a, const network_value *b,
                            int step)
{
    network_value evens[2], odds[2];
    merge_1(evens, a, b);
    merge_1(odds, a + step, b + step);
    interleave(out, evens, 2, odds, 2);
}

NETWORK_INLINE void merge_3(network_value *out, const network_value *a, const network_value *b,
                            int step)
{
    network_value evens[4], odds[2];
    merge_2(evens, a, b, 2 * step);
    merge_1(odds, a + step, b + step);
    interleave(out, evens, 4, odds, 2);
}

NETWORK_INLINE void merge_5(network_value *out, const network_value *a, const network_value *b,
                            int step)
{
    network_value evens[6], odds[4];
    merge_3(evens, a, b, 2 * step);
    merge_2(odds, a + step, b + step, 2 * step);
    interleave(out, evens, 6, odds, 4);
}

NETWORK_INLINE void merge_10(network_value *out, const network_value *a, const network_value *b)
{
    network_value evens[10], odds[10];
    merge_5(evens, a, b, 2);
    merge_5(odds, a + 1, b + 1, 2);
    interleave(out, evens, 10, odds, 10);
}

/* The median (13th least) of two sorted lists. For each way to take 13 values from the fronts of
 * the two, find the greatest taken; the median is the least of those. */
NETWORK_INLINE network_value middle_of_25(const network_value twenty[20],
                                          const network_value five[5])
{
    network_value middle = twenty[12];
    UNROLLED
    for (int k = 0; k < 5; k++)
        middle = lesser(middle, greater(twenty[11 - k], five[k]));
    return middle;
}

NETWORK_INLINE void median_5x5(network_value medians[NETWORK_ROWS],
                               network_value rows[NETWORK_ROWS + 4][5])
{
    UNROLLED
    for (int j = 0; j < NETWORK_ROWS + 4; j++)
        sort_5(rows[j]);
    network_value pairs[NETWORK_ROWS / 2 + 1][10];
    UNROLLED
    for (int j = 0; j <= NETWORK_ROWS; j += 2)
        merge_5(pairs[j / 2], rows[j + 1], rows[j + 2], 1);
    UNROLLED
    for (int j = 0; j < NETWORK_ROWS; j += 2) {
        network_value common[20];
        merge_10(common, pairs[j / 2], pairs[j / 2 + 1]);
        medians[j] = middle_of_25(common, rows[j]);
        medians[j + 1] = middle_of_25(common, rows[j + 5]);
    }
}
