/* What this process may use, by its CPU affinity and its cgroups (version 1 or 2). Any thread.
 * Nothing fails: a limit that cannot be read counts as none. */
#pragma once

#include "core/base.h"

struct resources {
    unsigned cores;
    size_t machine_memory;
    size_t cgroup_memory; /* SIZE_MAX without a limit. */
};

/* Reads /proc and /sys under `root`, which is "" outside tests. */
struct resources resources_detect(const char *root);

/* The default for the `memory` setting. */
size_t resources_memory_budget(const struct resources *resources);
