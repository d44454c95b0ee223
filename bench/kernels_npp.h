#pragma once

#include "bench/kernels_cases.h"
#include "bench/kernels_timing.h"

struct peer_time {
    const char *name; /* NULL if no way gave the right picture. */
    bool bordered;
    double ms;
};

/* The fastest of NPP's ways that give `expected`, within NPP's rounding. */
struct peer_time fastest_npp_way(const struct bench_case *bench_case,
                                 const struct rotation *rotation, const struct image *expected);
