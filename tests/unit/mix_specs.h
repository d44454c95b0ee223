/* Random plans that mix: polygons, masks, isolated blurs, fills, overlays and padding. */
#pragma once

#include "tests/unit/plans.h"

/* Draws `count` plans for images of up to this side, and calls `check` with each and its spec. */
void for_each_mix_plan(int count, int max_side,
                       void (*check)(const struct plan *plan, const char *json));

/* The same for blurs that vary, and disks with blades and highlights. */
void for_each_varying_plan(int count, int max_side,
                           void (*check)(const struct plan *plan, const char *json));
