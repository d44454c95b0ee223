/* The networks, and pictures and searches for testing them. */
#pragma once

#include "core/simd.h"
#include "find/findings.h"
#include "tests/unit/support.h"

/* Loads it from $TEST_MODELS or build/models, once for the process. If it is not there, this skips
 * the calling test and says so; or fails it, if TEST_TOOLS is "required". */
const struct network *require_network(enum find_target target);

/* Levels half apart, of which the finest gives `min_face` 12 pixels. */
struct search face_search(struct shape shape, float min_face, float confidence);

/* The finished findings of a search on the CPU, which must succeed. */
struct findings found_on_cpu(const struct search *search, const struct image *picture,
                             enum simd_level simd, struct work *work);

/* Bit for bit. */
void assert_same_findings(const struct findings *got, const struct findings *want);
