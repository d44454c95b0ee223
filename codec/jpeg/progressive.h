/* A plain progressive JPEG (codec/jpeg/plain.h), indexed so that a device thread can decode each
 * 8x8 block by itself. Any thread.
 *
 * Such a file sends its coefficients in several scans: a band of them at a time, first their high
 * bits and then one more bit in each *refinement*. A refinement can be read only by one who knows
 * which coefficients are not zero so far, so it cannot be started in the middle. But that is all
 * that its reader needs to know. So the host steps through the AC scans with a 64-bit mask for each
 * block and no coefficients, and notes where the block's part of each scan starts. */
#pragma once

#include "codec/jpeg/ac_scan.h"
#include "codec/jpeg/codes.h"
#include "codec/jpeg/plain.h"
#include "core/work.h"

C_API_BEGIN

enum { JPEG_MAX_AC_SCANS = 16 }; /* For one component. Encoders use two to six. */

struct jpeg_script {
    struct jpeg_quantisers quantisers;
    uint32_t scan_counts[3];
    struct jpeg_ac_scan scans[3][JPEG_MAX_AC_SCANS];
};

struct jpeg_progressive {
    struct jpeg_frame frame;
    /* One memory_alloc() block, to be copied whole: the script; each block's finished DC
     * coefficient, as an int16_t at its jpeg_block_number(); all scans' data, with no stuffed bytes
     * or markers; and what the script's offsets point to. */
    uint8_t *block;
    size_t dc_offset, data_offset, size;
};

/* The most that jpeg_progressive_read() allocates; 0 if the headers rule the file out. */
size_t jpeg_progressive_bytes(struct bytes file, struct shape shape);

/* Checks every code, on idle cores too. False if the file is not of this kind, lacks a scan or has
 * a fault, if there is no memory, or if `work` says stop. `shape` is what reader_open() found. The
 * result holds its own copy until jpeg_progressive_free(). A failure leaves nothing to free. */
bool jpeg_progressive_read(struct jpeg_progressive *result, struct bytes file, struct shape shape,
                           struct work *work);

/* Accepts a zeroed or freed one. */
void jpeg_progressive_free(struct jpeg_progressive *result);

C_API_END
