/* Base64. It is read as clients write it: either alphabet, padded or not, wrapped or not. Any
 * thread. */
#pragma once

#include "core/error.h"
#include "core/memory.h"

/* Replaces `text` with the bytes it stands for, in place. A failure is ERROR_BAD_REQUEST. */
bool base64_decode(struct buffer *text, struct error *error);

/* The same for a file sent as base64 or as a data: URL, in the field `name`, which errors name. */
bool base64_decode_file(struct buffer *text, const char *name, struct error *error);

/* Writes four characters for every three bytes or fewer, and returns the end. */
char *base64_encode(char *out, struct bytes data);
