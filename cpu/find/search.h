/* Searches a picture on the host, a patch at a time. No shared state: any thread may call. */
#pragma once

#include "core/simd.h"
#include "find/findings.h"

/* The most that cpu_search() allocates, on any number of threads. */
size_t cpu_search_bytes(const struct search *search);

/* Fills started findings. Every `simd` level up to simd_best() gives the same. Fails only when
 * stopped or out of memory. */
bool cpu_search(const struct search *search, const struct image *picture, struct findings *findings,
                enum simd_level simd, struct work *work, struct error *error);

/* Its two halves, which return false if they were stopped. The first makes the network's input. */
bool cpu_make_patch(struct tensor_view input, const struct search *search,
                    const struct patch *patch, const struct image *picture, enum simd_level simd,
                    struct work *work);
bool cpu_run_network(const struct network *network, struct workspace workspace,
                     struct input_place place, enum simd_level simd, struct work *work);
