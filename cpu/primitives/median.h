/* The three methods behind cpu_median. */
#pragma once

#include "cpu/primitives/primitive.h"

enum { NETWORK_MAX_SIDE = 9 };

extern const struct cpu_primitive cpu_median_by_network_8, cpu_median_by_network_16;
extern const struct cpu_primitive cpu_median_by_columns; /* 8 bits: flat in the radius. */
extern const struct cpu_primitive cpu_median_by_sliding; /* 16 bits: grows with the radius. */
