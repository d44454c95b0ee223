/* libtiff on the channel's input, or on a file that is made in memory. */
#pragma once

#include <tiffio.h>

#include "core/error.h"

/* Must not move while it is open. */
struct tiff_file {
    TIFF *tiff;
    uint8_t *made; /* NULL when reading. */
    uint64_t size, capacity, position;
    uint64_t gap;        /* Bytes that libtiff is told lie after the header, but `made` lacks. */
    bool cut;            /* libtiff has asked for bytes past the end. */
    bool lost_palette;   /* The palette was cut off; libtiff would give the indices as grey. */
    char complaint[200]; /* Its first error, or warning of lost pixels; else empty. */
};

/* `mode` is TIFFOpen()'s. False if libtiff refuses. */
bool tiff_file_open(struct tiff_file *file, const char *mode);

/* Fails as cut short or damaged, by what libtiff has reported. Returns false. */
bool tiff_file_fail(const struct tiff_file *file, struct error *error);
