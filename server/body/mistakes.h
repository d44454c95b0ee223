/* Recognises what callers send by mistake where an image file is due: its name, its URL, its
 * base64, or a form or JSON under the wrong Content-Type. Any thread. */
#pragma once

#include "core/base.h"

struct mistake {
    const char *advice; /* A constant sentence that says what to change; NULL for no mistake. */
    bool holds_keys;    /* The spec's keys were probably sent inside it. */
};

/* Looks only at the start of `content`, and never finds a mistake in a format that blurd reads. */
struct mistake mistake_in_image(struct bytes content);
