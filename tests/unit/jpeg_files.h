/* JPEGs written and read by libjpeg itself, as the oracle for the code that takes them apart. */
#pragma once

#include <stdio.h>

#include <jpeglib.h>

#include "core/memory.h"
#include "tests/unit/support.h"

enum coding { ARITHMETIC = 1, PROGRESSIVE = 2, RESTARTS = 4, SCAN_EACH = 8 };

struct jpeg_recipe {
    int quality;               /* 100 if unset. */
    int across, down;          /* The first component's sampling; 1 if unset. */
    unsigned restart_interval; /* In MCUs. RESTARTS makes it 2. */
    int coding;
    bool optimise;
    J_COLOR_SPACE space; /* As stored; libjpeg's choice if unset. */
    const jpeg_scan_info *script;
    int scans;
};

/* A 4-channel image holds CMYK as files store it. Free the data with free(). */
struct buffer libjpeg_write(const struct image *image, struct jpeg_recipe recipe);

/* Returns how many warnings libjpeg gave. The file's headers must be sound. */
long libjpeg_read(struct bytes file, const struct image *image);
