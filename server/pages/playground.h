/* The files of server/playground/, built into the program. */
#pragma once

#include "server/http/routes.h"

/* The page's Content-Security-Policy. It may load only this server's files and the pictures that
 * its scripts hold in memory, and its scripts may not turn a string into HTML. */
#define PLAYGROUND_POLICY                                                               \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "   \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'"

struct bytes playground_page(void);

/* The scripts, styles and pictures that the page loads, for the `files` of its route. */
extern const struct route playground_files[];
