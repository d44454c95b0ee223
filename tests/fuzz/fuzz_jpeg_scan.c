#include <stdlib.h>

#include "codec/codec.h"
#include "codec/jpeg/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The device indexes by these pieces unchecked, so they must lie in order within the block. */
static void check_pieces(const struct jpeg_scan *scan)
{
    const struct jpeg_piece *pieces =
        (const struct jpeg_piece *)(scan->block + scan->pieces_offset);
    const uint32_t count = scan->frame.piece_count;
    for (uint32_t i = 0; i < count; i++)
        if (pieces[i].start >= pieces[i + 1].start || pieces[i].leader > i ||
            (uint64_t)pieces[i].interval * scan->frame.interval_blocks >= scan->frame.total_blocks)
            abort();
    if (count == 0 ||
        scan->data_offset + pieces[count].start + JPEG_DATA_PADDING > scan->pieces_offset)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes file = {data, size};
    struct reader reader;
    struct error error;
    struct jpeg_scan scan;
    const bool probed = reader_open(&reader, file, NULL, &error);
    if (jpeg_scan_read(&scan, file, probed ? reader.info.shape : (struct shape){40, 24, 3, 8}))
        check_pieces(&scan);
    jpeg_scan_free(&scan);
    reader_close(&reader);
    return 0;
}
