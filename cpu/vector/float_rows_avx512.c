#include "cpu/vector/vector_avx512.h"

#include "cpu/vector/float_bilateral_template.h"
#include "cpu/vector/float_levels_template.h"
#include "cpu/vector/float_sums_template.h"

const struct float_routines float_routines_avx512 = {
    .load = load,
    .store = store,
    SUMS_IN_BLOCKS,
    .rows_to_band = rows_to_band_avx2,
    .band_to_rows = band_to_rows_avx2,
    .sum_bilateral = sum_bilateral,
};
