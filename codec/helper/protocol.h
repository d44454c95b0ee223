/* What blurd and blurd-helper say to each other. Both ends are built together.
 *
 * blurd gives *orders* to the helper's first process, the supervisor. For each *call* that forks a
 * worker, which has a socket and a window of shared memory, and nothing else. The worker receives
 * one request, and then sends notes: for a piece of its input, or with a piece of its output. blurd
 * answers each note with one byte, once it has filled or emptied the window.
 *
 * If a worker crashes or exits, the supervisor sends HELPER_CRASHED on that worker's socket. So a
 * socket that closes without this note means that the worker or the supervisor was killed. */
#pragma once

#include "codec/metadata.h"

enum { HELPER_SOCKET = 3 }; /* The descriptor of the supervisor's socket, and of a worker's. */

/* Tells the supervisor to signal a call's worker. A `signal` of 0 starts that worker instead,
 * and comes with descriptors for its socket and its window. */
struct helper_order {
    uint64_t call;
    int64_t signal;
};

/* Small enough to stay in the cache, and large enough that a picture needs few notes. */
#define HELPER_PIECE_BYTES (256 * KIB)

struct helper_window {
    uint8_t input[HELPER_PIECE_BYTES], output[HELPER_PIECE_BYTES];
};

enum helper_format {
    HELPER_HEIC,
    HELPER_AVIF,
    HELPER_TIFF,
    HELPER_JXL,
    HELPER_PSD,
    HELPER_TGA,
    HELPER_METADATA, /* EXIF and XMP, in a file of any format. */
    HELPER_FORMAT_COUNT,
};

/* Rows have no padding, in either direction. */
enum helper_task {
    HELPER_LIST,     /* From nothing, to a struct helper_abilities. */
    HELPER_DESCRIBE, /* From a file, to a struct helper_description and the ICC profile. */
    HELPER_DECODE,   /* From a file, to each frame's delay in ms (a uint32_t) and its rows. */
    HELPER_ENCODE,   /* From an ICC profile and rows, to a size (a uint64_t) and that file. */
    HELPER_UNPACK, /* From a HEIC, to a struct coded_grid, then each struct coded_tile and its data.
                    */
    /* From a file, to each page's place in it (a uint64_t, never 0) and what HELPER_DESCRIBE would
     * give for that page. Then two more uint64_t: 0, and the count of all the file's pages, which
     * is 0 if damage after the listed ones hides it. */
    HELPER_LIST_PAGES,
    /* From a file, to a struct helper_carried, its EXIF and its XMP for each order. */
    HELPER_CARRY,
};

/* The most that is read of one block of EXIF or XMP. */
#define HELPER_METADATA_READ_BYTES (8 * MIB)

/* Every estimate of memory allows for this many threads. */
enum { HELPER_MAX_THREADS = 4 };

struct helper_request {
    enum helper_task task;
    enum helper_format format;
    size_t memory_bytes; /* What the worker may map, beyond the program itself. */
    size_t input_bytes;
    unsigned threads;
    struct shape shape; /* To decode to, or to encode. */
    size_t frames;      /* To decode; or the most pages to list. */
    size_t first_page;  /* To list. */
    uint64_t place;     /* Of the page to decode; 0 for the first. */

    /* For encoding. */
    size_t profile_bytes, most_file_bytes;
    int primaries, transfer; /* Of ITU-T H.273. */
    struct density density;
    int quality;
    bool lossless, small;
    bool bilevel; /* The rows are packed, as codec/tiff/bilevel.h describes. */
    bool jpeg_page;
    struct page_place page;

    /* For carrying metadata. */
    int order_count;
    struct metadata_order orders[METADATA_MAX_RESULTS];
};

/* The structs below come from a worker, in which a hostile file may be running its own code. So
 * they hold only plain integers, for which every bit pattern is valid, and blurd checks each
 * one. */

enum { HELPER_WANTS_INPUT = 1, HELPER_HAS_OUTPUT, HELPER_FAILED, HELPER_CRASHED };

struct helper_note {
    uint32_t kind;
    uint32_t code;   /* HELPER_FAILED: an enum error_code, whose detail is the window's output. */
    uint64_t offset; /* HELPER_WANTS_INPUT: from where. */
    uint64_t size;   /* Bytes in the window. */
};

/* A bit for each enum helper_format. */
struct helper_abilities {
    uint32_t reads, writes;
};

struct helper_description {
    uint32_t width, height, channels, depth;
    uint32_t orientation;         /* EXIF's, if blurd is to apply it; else 0. */
    uint32_t frames, plays;       /* 0 frames for a still. */
    uint32_t primaries, transfer; /* Of ITU-T H.273; 0 if the file does not say. */
    uint32_t remarks;
    struct density density;
    uint64_t profile_bytes;
    /* The memory_bytes that HELPER_DECODE needs for nearly all files with such headers, and for the
     * worst sound one. */
    uint64_t usual_bytes, worst_bytes;
};

/* The bits of `remarks`. */
enum {
    HELPER_MORE_PICTURES = 1,
    HELPER_LOSSLESS = 2,
    HELPER_BROKEN_PROFILE = 4,
    HELPER_PAGED = 8,
    HELPER_JPEG_PAGE = 16,
};

struct helper_carried {
    uint32_t exif_bytes, xmp_bytes, losses;
    char refused[128]; /* The names of tags whose values were left out. */
};

/* The bits of `losses`. */
enum {
    HELPER_LOST_EXIF = 1,
    HELPER_LOST_XMP = 2,
    HELPER_PANORAMA_MOVED = 4,
    HELPER_PANORAMA_UNFIT = 8,
    HELPER_LOST_IIM = 16,
};
