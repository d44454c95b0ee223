#include <stdlib.h>

#include "codec/codec.h"
#include "codec/jpeg/progressive.h"
#include "codec/jpeg/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The device indexes by these pieces unchecked, so they must lie in order within the block. */
static void check_pieces(const struct jpeg_scan *scan)
{
    const struct jpeg_piece *pieces =
        (const struct jpeg_piece *)(scan->block + scan->pieces_offset);
    const uint32_t count = scan->piece_count;
    for (uint32_t i = 0; i < count; i++)
        if (pieces[i].start >= pieces[i + 1].start || pieces[i].leader > i ||
            pieces[i].entry > JPEG_UNKNOWN_ENTRY ||
            (uint64_t)pieces[i].interval * scan->interval_blocks >= scan->frame.total_blocks)
            abort();
    if (count == 0 || scan->data_offset + pieces[count].start + JPEG_DATA_PADDING != scan->size ||
        scan->pieces_offset + (count + 1) * sizeof *pieces > scan->data_offset)
        abort();
}

/* Likewise where each block's part of each scan starts. */
static void check_starts(const struct jpeg_progressive *file)
{
    const struct jpeg_script *script = (const struct jpeg_script *)file->block;
    for (int c = 0; c < file->frame.shape.channels; c++) {
        const struct shape shape = jpeg_component_shape(&file->frame, c);
        const size_t blocks = div_up((size_t)shape.width, 8) * div_up((size_t)shape.height, 8);
        for (uint32_t i = 0; i < script->scan_counts[c]; i++) {
            const struct jpeg_ac_scan *scan = &script->scans[c][i];
            const uint32_t *starts = (const uint32_t *)(file->block + scan->starts_offset);
            for (size_t block = 0; block < blocks; block++)
                if (file->data_offset + (starts[block] & ~JPEG_IN_RUN) / 8 + JPEG_DATA_PADDING >
                    scan->codes_offset)
                    abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes file = {data, size};
    struct reader reader;
    struct error error;
    struct jpeg_scan scan;
    struct jpeg_progressive progressive = {0};
    const bool probed = reader_open(&reader, file, NULL, &error);
    const struct shape shape = probed ? reader.info.shape : (struct shape){40, 24, 3, 8};
    if (jpeg_scan_read(&scan, file, shape))
        check_pieces(&scan);
    else if (shape_pixels(shape) < MIB && jpeg_progressive_read(&progressive, file, shape, NULL))
        check_starts(&progressive);
    jpeg_scan_free(&scan);
    jpeg_progressive_free(&progressive);
    reader_close(&reader);
    return 0;
}
