/* All that comes before a Photoshop file's flattened picture. */
#pragma once

#include "codec/helper/protocol.h"

struct psd {
    struct shape shape;    /* Of the result: CMYK becomes RGB. */
    int colours;           /* 1, 3 or 4. If the shape has alpha, that plane follows them. */
    int planes;            /* All that are stored, with saved selections and spot colours. */
    bool packed;           /* By PackBits, after a table of every row's size. */
    uint64_t pixels_at;    /* The offset of that table, or of the first plane. */
    struct buffer profile; /* From malloc(), or empty. The caller frees it, even after a failure. */
    struct density density;
};

/* Reads through the channel. */
bool psd_read_header(struct psd *psd, size_t file_bytes, struct error *error);
