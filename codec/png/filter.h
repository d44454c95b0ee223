/* PNG's row filters, and how the `fast` encoders on the host and the device choose among them. */
#pragma once

#include "core/image.h"

enum png_filter { PNG_NONE, PNG_SUB, PNG_UP, PNG_AVERAGE, PNG_PAETH, PNG_FILTERS };

enum {
    /* Rows in a band share a filter, chosen on about one row's worth of bytes from all of them.
     * Trying every filter on every row saves under 1% on photographs. */
    PNG_BAND_ROWS = 8,
    /* Bytes that repeat the one before them become a run from this many on. In a blurred picture a
     * zero costs about a bit, so that shorter runs cost more than they save. */
    PNG_SHORTEST_RUN = 8,
    /* A residual's estimated cost is its magnitude, up to a cap. Unless it is zero it also pays a
     * surcharge, since it may break a run. */
    PNG_COST_CAP = 16,
    PNG_COST_SURCHARGE = 2,
};

/* A row as it is compressed: its filter's number, then the residuals. */
SHARED_INLINE size_t png_filtered_row_bytes(struct shape shape)
{
    return 1 + shape_row_bytes(shape);
}

/* The filter with the least estimated cost; PNG_NONE is never chosen. Paeth wins ties, since it is
 * the best guess when the sampled bytes do not tell the filters apart. */
SHARED_INLINE enum png_filter png_cheapest_filter(const uint32_t costs[PNG_FILTERS])
{
    int best = PNG_PAETH;
    uint32_t least = costs[PNG_PAETH];
    for (int filter = PNG_SUB; filter < PNG_PAETH; filter++) {
        if (costs[filter] < least) {
            best = filter;
            least = costs[filter];
        }
    }
    return (enum png_filter)best;
}

/* Clears every stretch of set bits that is shorter than PNG_SHORTEST_RUN. The first loop keeps the
 * bits that start so long a stretch, and the second widens each of those to cover it again. */
SHARED_INLINE uint64_t png_long_runs(uint64_t repeats)
{
    for (int reach = 1; reach < PNG_SHORTEST_RUN; reach *= 2)
        repeats &= repeats >> reach;
    for (int reach = 1; reach < PNG_SHORTEST_RUN; reach *= 2)
        repeats |= repeats << reach;
    return repeats;
}
