/* For a file of several scans, libjpeg keeps every coefficient. This has it keep them in blocks of
 * core/memory.h, since faulting in malloc's fresh pages takes a fifth of such a decode. */
#pragma once

#include "codec/jpeg/guard.h"
#include "codec/jpeg/layout.h"

/* Starts zeroed. */
struct jpeg_coefficients {
    struct jvirt_barray_control *arrays[MAX_COMPONENTS];
    int count;
};

/* Call before jpeg_start_decompress(). Takes jpeg->client_data. */
void jpeg_lend_coefficients(struct jpeg_coefficients *coefficients,
                            struct jpeg_decompress_struct *jpeg);

/* In place of that, for a caller that fills them itself: adds the next component's blocks, not
 * cleared. A failure leaves through the guard. */
jvirt_barray_ptr jpeg_add_coefficients(struct jpeg_coefficients *coefficients, j_common_ptr jpeg,
                                       JDIMENSION columns, JDIMENSION rows);

/* A row of a component's blocks, once a scan has been through it. */
JBLOCKROW jpeg_coefficient_row(const struct jpeg_coefficients *coefficients, int component,
                               size_t row);

void jpeg_free_coefficients(struct jpeg_coefficients *coefficients);

/* A JPEG reader's state: what its last read left for `keeps_blocks`. Starts zeroed. */
struct jpeg_kept_blocks {
    struct jpeg_layout layout;
    struct jpeg_coefficients coefficients; /* In whole MCUs. */
};

/* Moves the coefficients of a grey or colour file, once it is decoded, into `kept`. */
void jpeg_keep_blocks(struct jpeg_kept_blocks *kept, struct jpeg_coefficients *coefficients,
                      const struct jpeg_decompress_struct *jpeg);
