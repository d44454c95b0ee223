/* What the decoders' tests share. */
#pragma once

#include "codec/codec.h"
#include "tests/unit/support.h"

/* A string literal without its terminator. */
#define LITERAL(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

/* Decodes a copy that has no byte to spare, so that a sanitizer sees any overrun. `image` is zeroed
 * after a failure. */
enum error_code try_decode(struct bytes file, struct work *work, struct image *image);

void assert_decodes_to(struct bytes file, const struct image *want, int tolerance);
void assert_refused(struct bytes file, enum error_code code);

/* Tries every cut. One that takes off up to `optional` bytes must give the same pixels, and any
 * other must be refused. */
void assert_cuts_are_refused(struct bytes file, size_t optional);

/* Free the result with memory_free(). */
struct buffer encode_or_fail(const struct image *image, struct file_options options);

static inline struct bytes bytes_of(struct buffer buffer)
{
    return (struct bytes){buffer.data, buffer.size};
}

/* Notes the heap's growth at each work_continue(). That shows what libraries allocate, but
 * not under a sanitizer, which has a heap of its own. */
struct heap_watch {
    struct work work;
    size_t start, peak;
};
void heap_watch_start(struct heap_watch *watch);

void assert_scratch_is_enough(struct bytes file);
