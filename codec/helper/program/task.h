/* What the helper's formats share: the pieces of a task's input and output, as protocol.h lays
 * them out. */
#pragma once

#include "codec/helper/program/channel.h"
#include "codec/parse.h"

/* What a decoder needs whatever the picture's size: tables, a profile, and threads' stacks. */
#define TASK_BASE_BYTES (32 * MIB)

/* malloc(), which sets `error` if it returns NULL. That means the worker has reached its
 * limit. */
void *task_alloc(size_t bytes, struct error *error);

/* All the input, in memory from malloc(). */
bool task_load(const struct helper_request *request, struct buffer *file, struct error *error);

/* Answers HELPER_DESCRIBE. Fills in the description's shape and profile_bytes. Returns true. */
bool task_describe(struct helper_description description, struct shape shape, struct bytes profile);

/* Comes before each frame's rows. Fails if the frame does not have the shape that was described. */
bool task_begin_frame(const struct helper_request *request, struct shape shape, uint32_t delay_ms,
                      struct error *error);

/* Answers HELPER_ENCODE. Returns true. */
bool task_send_file(struct bytes file);

/* Whether an ICC profile describes RGB. A grey picture with such a profile is sent as RGB, since
 * blurd would ignore the profile on grey. */
bool profile_is_rgb(struct bytes profile);

/* A big-endian number of `count` bytes, off the front of `rest`. Missing bytes count as zeros. */
uint64_t take_number(struct bytes *rest, size_t count);
