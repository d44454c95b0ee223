/* Files to frames of pixels and back, on the host.
 *
 * Each format is a `struct codec`, defined in its own folder and listed in codec/table.c. There is
 * no shared state: any thread may call with its own objects. Reading and writing a frame call
 * work_continue() as they go, and so may fail with ERROR_STOPPED. */
#pragma once

#include "codec/turn.h"
#include "core/image.h"
#include "core/memory.h"
#include "core/warnings.h"
#include "core/work.h"

#define CODEC_MAX_PROFILE_BYTES (4 * MIB)
#define CODEC_MAX_METADATA_BYTES (60 * KIB) /* It fits in one JPEG segment. */
enum { CODEC_MAX_JPEG_SCANS = 100, CODEC_MAX_PAGES = 10000 };
enum { CODEC_BEST_SUBSAMPLED_QUALITY = 90 }; /* Above it, lossy results keep all their chroma. */

/* Pixels in a metre, along each axis. Both are 0 if the file does not say. */
struct density {
    uint32_t x, y;
};

static inline struct density density_turned(struct density density)
{
    const struct density turned = {density.y, density.x};
    return turned;
}

/* What a file says besides its pixels: above all, what colours the samples stand for. Of several
 * descriptions, the first of cicp, icc, srgb, and gama with chrm counts. */
struct colour_info {
    struct buffer icc;   /* Uncompressed, or empty. A reader's is freed with the reader. */
    bool broken_profile; /* The file has a profile, which could not be used. */
    /* The payloads of the PNG chunks of these names. */
    bool has_cicp, has_srgb, has_gama, has_chrm;
    uint8_t cicp[4], srgb[1], gama[4], chrm[32];
    struct density density;
    /* Only a result's, and only if the caller asked for metadata: a TIFF block and an XMP packet,
     * each of up to CODEC_MAX_METADATA_BYTES. Borrowed. */
    struct bytes exif, xmp;
    int orientation; /* A result's: EXIF's 2 to 8 if its pixels are not upright; else 0. */
};

static inline size_t colour_metadata_bytes(const struct colour_info *colour)
{
    return colour->exif.size + colour->xmp.size;
}

/* A view of the profile, if it describes this layout (grey or RGB); else empty. */
struct bytes colour_profile_for(const struct colour_info *colour, struct shape shape);

/* Likewise if it describes RGB, which is what fits a format that stores grey as RGB. */
struct bytes colour_rgb_profile(const struct colour_info *colour);

/* Likewise if it describes CMYK. Readers apply such a profile, so it never reaches a result. */
struct bytes colour_cmyk_profile(const struct colour_info *colour);

/* For when a profile had to be applied, and could not be. One that is only carried gets none. */
void colour_warn_unusable(struct warnings *warnings);

/* What a file's headers say. */
struct source_info {
    struct shape shape; /* Of each frame as it is stored, before any orientation. */
    int orientation;    /* EXIF's 1 to 8. */
    bool browsers_ignore_orientation;
    bool orientation_is_opt_in; /* Its tag is misplaced, so it applies only if the caller asks. */
    bool shrinks;               /* It can be decoded as codec/shrink.h describes. */
    bool animated;              /* The file has more than one frame. */
    bool paged;                 /* It has several pages: frames with their own size and colours. */
    size_t frames;              /* How many will be read: 1, until reader_open_animation(). */
    size_t first_frame;         /* The first one's number: 0, until reader_choose_frame(). */
    size_t file_frames;         /* How many the file has; 0 if several that were not counted. */
    uint32_t plays;             /* How often an animation is shown; 0 for ever. */
    bool more_pictures;         /* It has pages or pictures that cannot be read as frames. */
    bool lossless;              /* Its format can be lossy too, but this file is not. */
    bool is_jpeg_page;          /* It is a TIFF's page that is compressed as JPEG. */
    size_t scratch_bytes;       /* The most that reader_read() allocates, its libraries included. */
    /* If this is greater, scratch_bytes is only what such files usually need. After a read that
     * sets out_of_scratch, the caller may raise scratch_bytes as far as this, and read again. */
    size_t worst_scratch_bytes;
    /* A JPEG's: the size of its coefficients. And NULL, or why no result can keep those: words that
     * follow "which". */
    size_t block_bytes;
    const char *blocks_unfit;
    struct colour_info colour;
    struct {
        size_t pixels;
        struct shape largest;
    } pages; /* Of all that will be read, once they are listed. The rest is the current page's. */
};

/* How many times the current frame's pixels will be decoded in all. */
static inline double source_frames_worth(const struct source_info *info)
{
    if (info->pages.pixels > 0)
        return (double)info->pages.pixels / (double)shape_pixels(info->shape);
    return (double)(info->first_frame + info->frames);
}

/* An open file. */
struct reader {
    const struct codec *codec;
    struct bytes file; /* Borrowed until the reader is closed. */
    struct source_info info;
    struct warnings *warnings; /* Borrowed likewise; may be NULL. Opening and reading add to it. */
    struct work *opening_work; /* Only while it is being opened; may be NULL. */
    int shrink;                /* 1, unless the caller sets a factor because info.shrinks. */
    /* Set it for a writer's `keeps_blocks`. A read then holds info.block_bytes until the reader is
     * closed. It repeats chroma and does not interpolate it, so that no pixel shows anything of
     * another MCU, which may be one that is about to be hidden. */
    bool keeps_blocks;
    bool out_of_scratch; /* The last read failed, and may not with more scratch_bytes. */
    void *state;         /* Owned. What the codec parsed when it opened the file. */
};

/* Tells the format from the first bytes, and reads the headers only. Fails with
 * ERROR_UNSUPPORTED_FORMAT (naming a format that it recognises), ERROR_CORRUPT_IMAGE, or
 * ERROR_IMAGE_TOO_LARGE for a side over IMAGE_MAX_SIDE. A failure leaves nothing to close.
 *
 * This comes before a job reserves its memory, so an open reader holds only the ICC profile and
 * about a kilobyte. */
bool reader_open(struct reader *reader, struct bytes file, struct warnings *warnings,
                 struct error *error);

/* The same for a job. The helper's formats wait for another process, so this may also fail with
 * ERROR_STOPPED or ERROR_OVERLOADED. */
bool reader_open_for(struct reader *reader, struct bytes file, struct warnings *warnings,
                     struct work *work, struct error *error);

/* Decodes the first frame into `frame`, which the caller allocated with info.shape. It may be
 * called again, and gives the same frame, unless that is a later one of an animation, chosen by
 * reader_choose_frame(). Missing or damaged pixel data is ERROR_CORRUPT_IMAGE, and leaves `frame`
 * partly written. What follows the frame in the file does not matter.
 *
 * With a reader->shrink over 1, the frame's shape is shape_shrunk() of info.shape. */
bool reader_read(struct reader *reader, const struct image *frame, struct work *work,
                 struct error *error);

/* Readies an open reader to give all its frames. It reads their headers, and updates `info`: the
 * frames may need alpha that the first lacks. Does nothing for a still, or for a format whose
 * animations blurd does not read. Fails as reader_open() does, but leaves the reader to close. */
bool reader_open_animation(struct reader *reader, struct error *error);

/* Readies an open reader for reader_read() to give frame or page `number`. If the file lacks it, or
 * blurd reads only this format's first, info.first_frame stays 0. Fails as the function above. */
bool reader_choose_frame(struct reader *reader, size_t number, struct error *error);

/* If info.paged: makes `info` describe another of the pages that are to be read, and reading give
 * that one. It does no decoding, and frees the last page's profile. */
bool reader_turn_to_page(struct reader *reader, size_t number, struct error *error);

void warn_of_unread_pictures(const struct codec *codec, struct warnings *warnings);

/* In place of reader_read() if info.frames is over 1: call it that often at most. It fills `frame`
 * with the next one as a browser composes it, and says for how long a browser shows it. Of pages,
 * it gives the current one. */
bool reader_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                      struct work *work, struct error *error);

/* Accepts a zeroed or closed reader. */
void reader_close(struct reader *reader);

enum compression { COMPRESSION_FAST, COMPRESSION_SMALL };

/* What a caller asks of a result's file. Each codec uses the options that mean something to it. */
struct file_options {
    const struct codec *codec;
    int quality; /* 1 to 100. */
    bool lossless;
    enum compression compression;
    /* From JPEG to JPEG: each MCU with no marked pixel keeps its coefficients, and the others are
     * coded as the source's were. Frames come upright, and are written as they were before `turn`.
     */
    bool keeps_blocks;
    struct turn turn;
    bool fax;                    /* A picture of only black and white is to have one bit a pixel. */
    bool jpeg_page;              /* Any other that JPEG can hold is to be compressed as that. */
    const struct record *record; /* Borrowed, for a codec that is_record. */
};

/* Where a page goes in a file of several. */
struct page_place {
    size_t number, count;
    size_t bytes_before; /* Between the file's header and this page. */
};

/* A file being made. */
struct writer {
    struct file_options options;
    struct shape shape;               /* Of each frame, as the file stores it. */
    const struct colour_info *colour; /* Borrowed. Written where it fits the shape. */
    bool animated;          /* It is made by codec/animation/encoder.h, or is a part of that. */
    struct page_place page; /* Zero unless it makes one page of a larger file. */
    /* Borrowed, and set by the caller if options.keeps_blocks; the marks also where a format of few
     * colours has any. They are 8-bit grey, of the frame's size, not 0 where a step may have
     * changed it, and needed only while it is being written. */
    const struct reader *source;
    struct image marks;
    /* Complete after the last frame. It is then the caller's, and its block may be larger. */
    struct buffer file;
    /* Owned. A lossy WebP from the device's encoder, which writer_write() completes with libwebp's
     * alpha if that is smaller: the payload of its alpha, and then that of its colours. */
    struct buffer draft;
    size_t draft_alpha_bytes;
};

/* Frees the file and the draft. */
void writer_discard(struct writer *writer);

/* Allocates nothing. The shape has no alpha or 16 bits unless the codec holds them. Fails with
 * ERROR_IMAGE_TOO_LARGE if the format cannot hold this many pixels, or ERROR_UNSUPPORTED_FORMAT if
 * this server lacks its encoder. */
bool writer_open(struct writer *writer, const struct file_options *options, struct shape shape,
                 const struct colour_info *colour, struct error *error);

/* The most that writer_write() allocates on so many threads, the file and libraries included. */
size_t writer_bytes(const struct writer *writer, unsigned threads);

/* Encodes the file's one frame. A failure leaves no file. */
bool writer_write(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error);

/* One format. */
struct codec {
    const char *name;    /* As the `format` key and /info spell it: "jpeg". */
    const char *synonym; /* Its files' usual extension, if that differs; else NULL: "jpg". */
    const char *title;   /* As messages spell it: "JPEG". */
    const char *media_type;
    const char *extension;      /* If it is neither the synonym nor the name; else NULL. */
    const char *readable_kinds; /* For messages, if blurd reads only some kinds; else NULL. */

    /* Both NULL unless the helper does the work, with a library that it may lack. */
    const struct remote_format *remote;
    bool (*is_present)(const struct codec *codec, bool for_writing);

    /* Whether the file starts as this format's files do. NULL, like the rest of this group, for a
     * format that blurd only writes. */
    bool (*sniff)(struct bytes file);
    size_t state_bytes; /* The size of reader->state, which the reader allocates and frees. */
    /* Fills reader->info and reader->state. Both start zeroed, but for an orientation of 1. */
    bool (*open)(struct reader *reader, struct error *error);
    bool (*read)(struct reader *reader, const struct image *frame, struct work *work,
                 struct error *error);
    /* Frees whatever reader->state points to, after a failed open() too. May be NULL. */
    void (*close)(struct reader *reader);
    /* Both NULL unless blurd reads this format's animations. The first sets info.frames and
     * info.plays, and is called only if info.animated. The second gives the file's own delay. */
    bool (*open_animation)(struct reader *reader, struct error *error);
    bool (*read_next)(struct reader *reader, const struct image *frame, int *delay_ms,
                      struct work *work, struct error *error);
    /* Both NULL unless the format has pages. The first is called only if info.paged. It lists up
     * to `most` pages from `first` on, and turns to that one if the file has it. */
    bool (*open_pages)(struct reader *reader, size_t first, size_t most, struct error *error);
    bool (*turn_to_page)(struct reader *reader, size_t number, struct error *error);
    /* For `format=same`, if blurd does not write this format: its files are mostly photographs. */
    bool mostly_photographs;

    /* The rest is left out for a format that blurd only reads. */
    struct {
        int max_side;
        size_t max_pixels;
        bool alpha, sixteen_bits;
        /* The colour descriptions that write() can store. `gamma` is PNG's sRGB, gAMA and cHRM.
         * A format that stores grey as RGB has no `grey_profile`. */
        bool rgb_profile, grey_profile, cicp, gamma;
        bool metadata;    /* EXIF and XMP. */
        bool few_colours; /* So it wants marks, to keep the colours of the unmarked pixels. */
    } holds;
    int summary_side; /* If not 0, a larger result is shrunk to this before it is written. */
    bool is_record;   /* It writes no picture: see codec/record/record.h. */
    size_t (*write_bytes)(const struct writer *writer, unsigned threads);
    bool (*write)(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error);
    const struct animation_container *animation; /* NULL unless blurd writes several frames. */
};

/* Every format, in the order in which files are sniffed. The first is the default for results.
 * The list ends with NULL. */
extern const struct codec *const codecs[];
enum { CODECS_MAX = 16 };

/* Whether this server has what the format needs. */
bool codec_reads(const struct codec *codec);
bool codec_writes(const struct codec *codec);

/* The format whose files start as this one does; NULL if there is none. */
const struct codec *codec_of_file(struct bytes file);

const char *codec_extension(const struct codec *codec);

/* By `name` or `synonym`; NULL if there is none. */
const struct codec *codec_named(const char *name);
