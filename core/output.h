/* File formats, and what a caller asks of the result's file and of the back end that makes it. */
#pragma once

#include "core/base.h"

/* The first FORMAT_WRITABLE_COUNT can be written as well as read. */
enum format { FORMAT_PNG, FORMAT_JPEG, FORMAT_WEBP, FORMAT_BMP, FORMAT_GIF, FORMAT_PNM };
enum { FORMAT_WRITABLE_COUNT = FORMAT_BMP + 1, FORMAT_COUNT = FORMAT_PNM + 1 };

enum compression { COMPRESSION_FAST, COMPRESSION_SMALL };

enum backend { BACKEND_AUTO, BACKEND_GPU, BACKEND_CPU };

struct output_options {
    enum format format;
    int quality;                  /* 1 to 100; JPEG and WebP. */
    bool lossless;                /* WebP. */
    enum compression compression; /* PNG. */
    enum backend backend;
};
