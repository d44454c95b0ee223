/* How each error looks over HTTP. Any thread. */
#pragma once

#include "core/error.h"

struct problem_kind {
    unsigned status;
    const char *title;
    const char *code;  /* As clients read it, such as "bad_spec". */
    const char *cause; /* For the OpenAPI document; NULL if it is never sent. */
};

/* Static, and never NULL. */
const struct problem_kind *problem_kind(enum error_code code);

/* An application/problem+json body that the caller frees; NULL without memory. */
char *problem_json(const struct error *error);
