/* A Huffman decoder for baseline scans that takes the place of libjpeg's own, which is half as fast
 * and takes most of a decode. libjpeg still reads the headers.
 *
 * It never refuses a file. Unless the data is flawless and is followed at once by the right marker,
 * it calls jpeg_guard_doubt(). */
#pragma once

#include "codec/jpeg/guard.h"

/* Call after jpeg_start_decompress(), on a source that is all in memory. False if the scan is left
 * to libjpeg. Takes jpeg->client_data, and under 64 KiB that the decompressor frees. */
bool jpeg_replace_entropy_decoder(struct jpeg_decompress_struct *jpeg);

/* What libjpeg then calls for each MCU, with its blocks zeroed. Always true. */
boolean jpeg_read_mcu(j_decompress_ptr jpeg, JBLOCKROW *blocks);
