/* Seeded random cases for the primitives that are not weighted sums, for either back end. */
#pragma once

#include "tests/unit/support.h"

typedef void rank_check(const char *json, struct shape source, int orientation);

/* Each draws a source with sides up to `max_side`, and keys with any border and regions that the op
 * allows, and hands them to `check`. */
typedef void rank_case(rank_check *check, int max_side);

rank_case small_median_case; /* Radius 1 to 4. */
rank_case large_median_case; /* Radius 5 to 31. */
rank_case shaped_morphology_case;
rank_case drawn_morphology_case; /* Any element, some of them full rectangles. */
rank_case bilateral_case;
rank_case edges_case;
rank_case pixelate_case;
rank_case regions_case;     /* Up to 256 of them, over a cheap filter. */
rank_case orientation_case; /* All eight, with or without a crop. */
rank_case output_case;      /* Changes of depth, and flattening. */
rank_case pipeline_case;

/* A cmocka test's state: `count` cases of one kind. */
struct rank_cases {
    rank_case *draw;
    int count, max_side;
};

#define RANK_TEST(test, draw, count, max_side)                   \
    {                                                            \
#draw ": " #test, test, NULL, NULL, &(struct rank_cases) \
        {                                                        \
            draw, count, max_side                                \
        }                                                        \
    }

void check_rank_cases(void **state, rank_check *check);
