/* The functions of a `struct codec` whose work the helper does. For use inside codec/helper/. */
#pragma once

#include "codec/helper/call.h"

struct remote_format {
    enum helper_format id;
    unsigned file_copies; /* Copies of the file in memory while the headers are read. */
    /* For encoding: the largest file, as a multiple of the uncompressed picture's size, and the
     * encoder's working memory for each pixel. */
    double file_pictures;
    unsigned encode_pixel_bytes;
};

/* A reader's state. */
struct remote_reader {
    struct helper_description description;
    struct call animation;
};

bool remote_is_present(const struct codec *codec, bool for_writing);
bool remote_open(struct reader *reader, struct error *error);
bool remote_read(struct reader *reader, const struct image *frame, struct work *work,
                 struct error *error);
void remote_close(struct reader *reader);
bool remote_open_animation(struct reader *reader, struct error *error);
bool remote_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                      struct work *work, struct error *error);
size_t remote_write_bytes(const struct writer *writer, unsigned threads);
bool remote_write(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error);

/* How many threads a worker gets: one for the job's own core, and one for each idle core. */
static inline unsigned remote_threads(const struct work *work)
{
    return MIN(MIN(1 + work_spare_cores(work), work_threads(work)), HELPER_MAX_THREADS);
}

/* Checks a worker's description of reader->file, and fills reader->info but for the profile. */
bool remote_accept_description(struct reader *reader, const struct helper_description *description,
                               struct error *error);
