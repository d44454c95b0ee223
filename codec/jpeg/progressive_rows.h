/* Takes the place of libjpeg's decoder for a plain progressive JPEG (codec/jpeg/plain.h). It
 * decodes a row of MCUs through all the scans when that row is asked for. The row stays in the
 * cache, where libjpeg takes the whole picture's coefficients through memory once for each scan.
 *
 * It never refuses a file. At any flaw in the data it calls jpeg_guard_doubt(). */
#pragma once

#include "codec/jpeg/coefficients.h"
#include "codec/jpeg/progressive.h"

/* Starts zeroed, but for `kept`. */
struct jpeg_progressive_rows {
    struct jpeg_progressive file;
    struct jpeg_scans *scans;
    struct jpeg_block_rows {
        JBLOCKROW rows[2]; /* One component's, in the latest row of MCUs. */
        uint32_t count, columns;
    } components[3];
    int components_lent;
    uint32_t mcu_rows_read;
    struct jpeg_coefficients *kept; /* NULL; or an empty one, to be given a copy of every row. */
};

/* In place of jpeg_start_decompress(). Takes jpeg->client_data. False, with libjpeg untouched, if
 * the file is not of this kind or lacks a scan; or if this would take more memory than all its
 * coefficients, as it would for a small picture. */
bool jpeg_start_progressive_rows(struct jpeg_progressive_rows *rows,
                                 struct jpeg_decompress_struct *jpeg, struct bytes file);

/* A row of a component's blocks, in the latest row of MCUs or the next. */
JBLOCKROW jpeg_progressive_row(j_decompress_ptr jpeg, int component, size_t y);

/* Call it whether or not they were started. */
void jpeg_free_progressive_rows(struct jpeg_progressive_rows *rows);
