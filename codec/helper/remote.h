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
    struct remote_page *pages; /* Those that have been listed. */
    size_t page_count, page_capacity;
    uint64_t place; /* Of the current one. */
};

bool helper_reads(enum helper_format format);
bool remote_is_present(const struct codec *codec, bool for_writing);
bool remote_open(struct reader *reader, struct error *error);
bool remote_read(struct reader *reader, const struct image *frame, struct work *work,
                 struct error *error);
void remote_close(struct reader *reader);
bool remote_open_animation(struct reader *reader, struct error *error);
bool remote_read_next(struct reader *reader, const struct image *frame, int *delay_ms,
                      struct work *work, struct error *error);
bool remote_open_pages(struct reader *reader, size_t first, size_t most, struct error *error);
bool remote_turn_to_page(struct reader *reader, size_t number, struct error *error);
void remote_close_pages(struct remote_reader *state);
size_t remote_write_bytes(const struct writer *writer, unsigned threads);
bool remote_write(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error);

/* How many threads a worker gets: one for the job's own core, and one for each idle core. */
static inline unsigned remote_threads(const struct work *work)
{
    return MIN(MIN(1 + work_spare_cores(work), work_threads(work)), HELPER_MAX_THREADS);
}

/* Makes a call on the file's headers, while the reader is being opened. Fills in the request's
 * format and limits. */
typedef bool remote_receiver(struct reader *reader, struct call *call, struct error *error);
bool remote_read_headers(struct reader *reader, struct helper_request request,
                         remote_receiver *receive, struct error *error);

/* Checks a worker's description of reader->file, and fills reader->info but for the profile. */
bool remote_accept_description(struct reader *reader, const struct helper_description *description,
                               struct error *error);
