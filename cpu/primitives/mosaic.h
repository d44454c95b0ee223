/* The mix whose blend is BLEND_MOSAIC, for cpu/primitives/mix.c to hand over to. */
#pragma once

#include "cpu/primitives/primitive.h"

/* Paints a tile of up to the size in coverage.h. */
cpu_tile_task *cpu_mosaic_task(enum simd_level simd);
