/* Decodes base64 as clients write it: either alphabet, padded or not, wrapped or not. Any
 * thread. */
#pragma once

#include "core/error.h"
#include "core/memory.h"

/* Replaces `text` with the bytes it stands for, in place. A failure is ERROR_BAD_REQUEST. */
bool base64_decode(struct buffer *text, struct error *error);
