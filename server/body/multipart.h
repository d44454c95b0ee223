/* Splits a whole multipart/form-data body into views of its parts, without copying. One thread
 * at a time; the parts point into the body.
 *
 * libmicrohttpd's own parser copies every byte, and finds no parts or no names in forms that real
 * clients write, such as one with an unquoted name or a parameter after the boundary. */
#pragma once

#include "front/parts.h"

enum { MULTIPART_LONGEST_BOUNDARY = 200, MULTIPART_MOST_PARTS = 256 };

struct multipart {
    bool finished; /* The last part has been taken. */
    struct bytes rest;
    bool crlf; /* This body's lines end with CR LF, and not with a bare LF. */
    unsigned parts;
    size_t delimiter_size;
    char delimiter[sizeof "\n--" + MULTIPART_LONGEST_BOUNDARY];
};

/* Failures are ERROR_BAD_REQUEST. Call multipart_next() while the form is not finished. */
bool multipart_open(struct multipart *form, struct bytes content_type, struct bytes body,
                    struct error *error);
bool multipart_next(struct multipart *form, struct part *part, struct error *error);
