/* SSE2 has no fused multiply-add. Where products are exact a multiply and an add will do, and the
 * other sums emulate it. */
#include "cpu/vector/vector_sse2.h"

#include "cpu/primitives/row_by_row.h"
#include "cpu/vector/float_bands_template.h"
#include "cpu/vector/float_bilateral_template.h"
#include "cpu/vector/float_levels_template.h"
#include "cpu/vector/float_sums_template.h"

static inline struct doubles read_doubles(const float *from)
{
    return (struct doubles){{from[0], from[1]}, {from[2], from[3]}};
}

/* sum_row() of the ROW_GRAIN samples from `at`. Unless it is `careful`, it gives up, and writes
 * nothing, if any sum fell halfway between two floats. That is rare in a photograph. */
SPECIALISED bool sum_grain(float *sums, ptrdiff_t at, const struct terms *terms,
                           const float *weights, enum sum_mode mode, bool careful)
{
    enum { VECTORS = ROW_GRAIN / LANES };
    struct doubles chains[VECTORS];
    __m128 watch = NONE_HALFWAY;
    UNROLLED_FOR (v, VECTORS)
        chains[v] =
            mode == SUM_CONTINUE ? read_doubles(sums + at + v * LANES) : (struct doubles){0};
    for (ptrdiff_t t = 0; t < terms->count; t++) {
        const struct doubles weight = {_mm_set1_pd(weights[t]), _mm_set1_pd(weights[t])};
        UNROLLED_FOR (v, VECTORS) {
            const struct doubles input = read_doubles(terms->inputs[t] + at + v * LANES);
            chains[v] = careful ? fused_multiply_add(input, weight, chains[v])
                                : try_multiply_add(input, weight, chains[v], &watch);
        }
    }
    if (was_halfway(watch))
        return false;
    UNROLLED_FOR (v, VECTORS) {
        float *to = sums + at + v * LANES;
        const floats chain = to_singles(chains[v]);
        write_floats(to, mode == SUM_ADD ? read_floats(to) + chain : chain);
    }
    return true;
}

/* The emulation is bound by arithmetic, so rows would gain little by sharing their loads. */
static void sum_row(float *sums, int length, const struct terms *terms, const float *weights,
                    enum sum_mode mode)
{
    /* Halfway sums are common where values have few bits, as alpha has. So after this many misses
     * in a row, the quick way is not tried again. */
    enum { MOST_MISSES = 2 };
    int misses = 0;
    for (ptrdiff_t at = 0; at < length; at += ROW_GRAIN) {
        if (misses < MOST_MISSES && sum_grain(sums, at, terms, weights, mode, false)) {
            misses = 0;
        } else {
            sum_grain(sums, at, terms, weights, mode, true);
            misses++;
        }
    }
}

static const struct float_routines unfused = {
    .load = load,
    .store = store,
    SUMS_IN_BLOCKS,
    .rows_to_band = rows_to_band,
    .band_to_rows = band_to_rows,
    .sum_bilateral = sum_bilateral,
};

const struct float_routines float_routines_sse2 = {
    .load = load,
    .store = store,
    SUMS_BY_ROW,
    .rows_to_band = rows_to_band,
    .band_to_rows = band_to_rows,
    .sum_bilateral = sum_bilateral,
    .for_exact_products = &unfused,
};
