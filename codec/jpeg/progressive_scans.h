/* A plain progressive JPEG (codec/jpeg/plain.h), taken apart into scans that are ready to be
 * walked: by codec/jpeg/progressive.h for the device, or by codec/jpeg/progressive_rows.h for the
 * host. */
#pragma once

#include "codec/jpeg/progressive.h"
#include "codec/jpeg/walk.h"

enum { JPEG_MAX_SHIFT = 13, JPEG_MAX_WALKS = 3 * (JPEG_MAX_SHIFT + 1 + JPEG_MAX_AC_SCANS) };

struct jpeg_scans {
    struct jpeg_walk walks[JPEG_MAX_WALKS]; /* With neither `starts` nor `blocks` yet. */
    /* How many earlier scans write to the same array: the DC coefficients, or a component's masks.
     */
    uint32_t depths[JPEG_MAX_WALKS];
    uint32_t scan_count, dc_scan_count;
    struct jpeg_codes dc_codes[3], ac_codes[3][JPEG_MAX_AC_SCANS];
    uint8_t shifts[3][64]; /* How many bits each coefficient still lacks. */

    struct jpeg_progressive *result;
    struct jpeg_headers headers;
    size_t data_size;
    uint32_t *next_interval_end;

    uint64_t masks[]; /* One for each block. The ends of all restart intervals follow. */
};

/* Reads the headers, and fills in all of `result` but its block. Its size is then enough for the
 * script, the DC coefficients and the data. False if the file is not of this kind. */
bool jpeg_scans_lay_out(struct jpeg_progressive *result, struct jpeg_headers *headers,
                        struct bytes file, struct shape shape);

/* The size of the scans themselves. */
size_t jpeg_scans_bytes(const struct jpeg_frame *frame, const struct jpeg_headers *headers);

/* Allocates result->block and copies the data into it, after which result->size is where that ends.
 * NULL if the file lacks a scan or has a fault, or if there is no memory. The scans borrow
 * `result`. The caller frees them with memory_free(), and frees `result` even after a failure. */
struct jpeg_scans *jpeg_scans_open(struct jpeg_progressive *result,
                                   const struct jpeg_headers *headers);
