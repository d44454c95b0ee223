/* Left to itself, libjpeg prints a message and exits on an error. A guard makes it fill a `struct
 * error` and longjmp() to the caller instead. Each libjpeg object needs a guard of its own, which
 * must outlive it. */
#pragma once

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

/* jerror.h numbers its messages by JPEG_LIB_VERSION, which jpeglib.h defines. In the other order
 * the numbers are wrong for some builds of the library. clang-format sorts only within a block. */
#ifndef JPEG_LIB_VERSION
#error "jpeglib.h must be included before jerror.h"
#endif
#include <jerror.h>

#include "core/error.h"

/* Rows handed to libjpeg in one call: the tallest row of blocks that is common. */
enum { JPEG_BATCH_ROWS = 16 };

struct jpeg_guard {
    struct jpeg_error_mgr manager; /* First, so that a callback can find the rest. */
    jmp_buf escape;                /* The caller sets it before any call into libjpeg. */
    struct error *error;
    /* The longjmp() came from jpeg_guard_doubt(), and there is no error. */
    bool doubted;
};

/* Returns the value for the `err` field of a compressor or decompressor. */
struct jpeg_error_mgr *jpeg_guard_init(struct jpeg_guard *guard, struct error *error);

/* For callbacks: the error to fill, and the way out once it is filled. */
struct error *jpeg_guard_error(j_common_ptr codec);
_Noreturn void jpeg_guard_escape(j_common_ptr codec);

/* For code that stands in for a part of libjpeg: gives up, so that libjpeg can start again alone.
 */
_Noreturn void jpeg_guard_doubt(j_common_ptr codec);
