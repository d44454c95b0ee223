/* Has the helper read a file's EXIF and XMP, and write them afresh for each result. blurd parses
 * neither what it sends nor what it gets back. Any thread. */
#pragma once

#include "codec/metadata.h"

/* A result's blocks. Either may be empty. */
struct metadata_blocks {
    struct buffer exif, xmp;
};

/* Whether this server's helper has the libraries. */
bool metadata_is_present(void);

/* The most that metadata_carry() allocates, besides the blocks. */
size_t metadata_carry_bytes(const struct reader *source);

/* Fills one of `blocks`, which start zeroed, for each order. The caller frees them, after a failure
 * too. What was ordered and had to be left out goes to the reader's warnings. Fails as
 * reader_read() does. */
bool metadata_carry(const struct reader *source, const struct metadata_order *orders, int count,
                    struct metadata_blocks *blocks, struct work *work, struct error *error);

void metadata_blocks_free(struct metadata_blocks *blocks);
