/* The three methods behind cpu_median. */
#pragma once

#include "cpu/primitives/primitive.h"

extern const struct cpu_primitive cpu_median_by_network; /* 3x3 and 5x5. */
extern const struct cpu_primitive cpu_median_by_columns; /* 8 bits: flat in the radius. */
extern const struct cpu_primitive cpu_median_by_sliding; /* 16 bits: grows with the radius. */
