#include "codec/jpeg/progressive.h"

#include <string.h>

#include "codec/jpeg/progressive_scans.h"
#include "core/memory.h"

enum {
    STRIP_BLOCKS = 16384,       /* A scan takes about half a millisecond for these. */
    BYTES_FOR_A_THREAD = 65536, /* For less data, waking one would take longer than it saves. */
};

struct strips {
    struct jpeg_scans *scans;
    uint32_t rows, count, step;
    _Atomic bool failed;
};

/* Fills in all but the block. result->size is the most that it may need. */
static bool lay_out(struct jpeg_progressive *result, struct jpeg_headers *headers,
                    struct bytes file, struct shape shape)
{
    if (!jpeg_scans_lay_out(result, headers, file, shape))
        return false;
    const size_t starts_bytes = result->frame.total_blocks * sizeof(uint32_t);
    result->size += JPEG_MAX_AC_SCANS * (3 * sizeof(struct jpeg_codes) + starts_bytes);
    return true;
}

/* Puts the AC scans' codes and starts after the data, now that its size is known. */
static void place_ac_scans(struct jpeg_scans *scans)
{
    struct jpeg_progressive *result = scans->result;
    struct jpeg_script *script = (struct jpeg_script *)result->block;
    for (uint32_t i = 0; i < scans->scan_count; i++) {
        struct jpeg_walk *walk = &scans->walks[i];
        if (walk->scan.first == 0)
            continue;
        walk->scan.codes_offset = result->size;
        walk->scan.starts_offset = result->size + sizeof(struct jpeg_codes);
        result->size = walk->scan.starts_offset + walk->units * sizeof(uint32_t);
        script->scans[walk->components[0]][scans->depths[i]] = walk->scan;
        memcpy(result->block + walk->scan.codes_offset, walk->codes[0], sizeof(struct jpeg_codes));
        walk->starts = (uint32_t *)(result->block + walk->scan.starts_offset);
    }
}

/* The last scans are the longest, so they are started first. */
static void walk_strip(void *context, size_t index, unsigned thread)
{
    (void)thread;
    struct strips *strips = context;
    struct jpeg_scans *scans = strips->scans;
    const size_t scan = scans->scan_count - 1 - index;
    const uint32_t strip = strips->step - scans->depths[scan];
    if (strip < strips->count && !jpeg_walk_to(&scans->walks[scan], (strip + 1) * strips->rows))
        strips->failed = true;
}

/* The picture is cut into strips of rows, and in each step every scan walks one. A scan stays one
 * strip behind the last that writes to the same array, so no thread ever waits for another. */
static bool walk_scans(struct jpeg_scans *scans, struct work *work)
{
    const struct jpeg_frame *frame = &scans->result->frame;
    const uint32_t row_blocks = frame->total_blocks / (uint32_t)frame->mcu_rows;
    struct strips strips = {scans, .rows = (uint32_t)div_up(STRIP_BLOCKS, row_blocks)};
    strips.count = (uint32_t)div_up((size_t)frame->mcu_rows, strips.rows);
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < scans->scan_count; i++)
        deepest = MAX(deepest, scans->depths[i]);
    const unsigned threads = (unsigned)MIN(1 + scans->data_size / BYTES_FOR_A_THREAD, 4);
    for (; strips.step < strips.count + deepest; strips.step++)
        if (!work_parallel(work, scans->scan_count, threads, walk_strip, &strips) || strips.failed)
            return false;
    return true;
}

size_t jpeg_progressive_bytes(struct bytes file, struct shape shape)
{
    struct jpeg_progressive result;
    struct jpeg_headers headers;
    if (!lay_out(&result, &headers, file, shape))
        return 0;
    return result.size + jpeg_scans_bytes(&result.frame, &headers);
}

bool jpeg_progressive_read(struct jpeg_progressive *result, struct bytes file, struct shape shape,
                           struct work *work)
{
    struct jpeg_headers headers;
    if (!lay_out(result, &headers, file, shape))
        return false;
    struct jpeg_scans *scans = jpeg_scans_open(result, &headers);
    if (scans)
        place_ac_scans(scans);
    const bool read = scans && walk_scans(scans, work);
    memory_free(scans);
    if (!read)
        jpeg_progressive_free(result);
    return read;
}

void jpeg_progressive_free(struct jpeg_progressive *result)
{
    memory_free(result->block);
    result->block = NULL;
}
