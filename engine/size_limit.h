/* `max_bytes`: the search for about the highest quality whose file fits. One thread at a time. */
#pragma once

#include "codec/codec.h"

enum { SIZE_LIMIT_LEAST_QUALITY = 20, SIZE_LIMIT_MOST_TRIES = 5 };

struct size_trial {
    int quality; /* 0 if there has been none. */
    size_t bytes;
};

/* Starts zeroed, but for `max_bytes`. With none, these functions do nothing. */
struct size_limit {
    size_t max_bytes;
    bool has_jpeg_pages; /* Set by the caller, since a TIFF's writer describes only one page. */
    int tries;
    int next_quality; /* To encode with; 0 before the first try. */
    bool settled;
    struct size_trial fitting;         /* The highest quality that has fitted. */
    struct size_trial over, over_more; /* The two lowest that have not. */
    struct buffer file;                /* Owned. The one that `fitting` describes. */
};

/* Takes the writer's finished file. True if the picture should be encoded again, and then the
 * writer has the quality for that. */
bool size_limit_try(struct size_limit *limit, struct writer *writer);

/* Once no more tries are wanted, gives the writer the best file and its quality. Fails with
 * ERROR_IMAGE_TOO_LARGE if none has fitted. */
bool size_limit_finish(struct size_limit *limit, struct writer *writer, struct error *error);

/* The quality of the finished file, if there was a limit and the format has one; else 0. */
int size_limit_quality(const struct size_limit *limit, const struct writer *writer);
