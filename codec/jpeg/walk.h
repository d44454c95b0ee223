/* Steps through one scan of a progressive JPEG, some rows at a time, for
 * codec/jpeg/progressive_scans.h. Scans may be walked at once on different threads, if not through
 * the same blocks. */
#pragma once

#include "codec/jpeg/ac_scan.h"
#include "codec/jpeg/codes.h"
#include "codec/jpeg/plain.h"

/* A scan's *units* are MCUs if it has several components, and otherwise blocks. */
struct jpeg_walk {
    /* Aligned so that threads do not share a cache line, since each updates its walk as it goes. */
    _Alignas(64) const struct jpeg_frame *frame;
    struct jpeg_ac_scan scan; /* For a DC scan, the band is 0 to 0. */
    uint32_t component_count, components[3];
    const struct jpeg_codes *codes[3]; /* For each of those. */
    uint32_t unit_columns, units, mcu_row_units, interval_units;

    const uint8_t *data;
    const uint32_t *interval_end; /* The bit where the current one ends. Later ones follow. */
    int16_t *dc;
    uint64_t *masks; /* For an AC scan: each block's coefficients that are not zero. */
    /* An AC scan has one of these. It notes where each block's part starts; or it decodes that part
     * into the blocks of one row of MCUs, and is then walked a row at a time. */
    uint32_t *starts;
    int16_t (*blocks)[64];

    /* How far it has come. All but `bit` start at 0. */
    uint32_t unit, bit;
    uint32_t run; /* Blocks that an earlier code has ended. */
    int predictions[3];
};

/* Goes on up to this row of MCUs, or to the end. False for anything that libjpeg might warn of. */
bool jpeg_walk_to(struct jpeg_walk *walk, uint32_t mcu_row);
