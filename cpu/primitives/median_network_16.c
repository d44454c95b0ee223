#include <stdint.h>

typedef uint16_t network_value;
#include "cpu/primitives/median_network_template.h"

const struct cpu_primitive cpu_median_by_network_16 = {.scratch_bytes = scratch_bytes, .run = run};
