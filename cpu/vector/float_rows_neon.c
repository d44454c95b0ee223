#include "cpu/vector/vector_neon.h"

#include "cpu/vector/float_bands_template.h"
#include "cpu/vector/float_bilateral_template.h"
#include "cpu/vector/float_levels_template.h"
#include "cpu/vector/float_sums_template.h"

const struct float_routines float_routines_neon = {
    .load = load,
    .store = store,
    SUMS_IN_BLOCKS,
    .rows_to_band = rows_to_band,
    .band_to_rows = band_to_rows,
    .sum_bilateral = sum_bilateral,
};
