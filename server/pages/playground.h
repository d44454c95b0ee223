/* The files of server/playground/, built into the program. */
#pragma once

#include "server/http/routes.h"

/* Only our own files, and pictures that our scripts make. No text can become markup. */
#define PLAYGROUND_POLICY                                                               \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "   \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'"

struct bytes playground_page(void);

/* What the page loads, as a route's `files`. */
extern const struct route playground_files[];
