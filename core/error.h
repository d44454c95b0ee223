/* Why something failed, in words that are safe to show to the caller.
 *
 * Throughout blurd, a function that can fail takes a `struct error *` last, and fills it exactly
 * when it returns false or NULL. */
#pragma once

#include "core/base.h"

C_API_BEGIN

enum error_code {
    ERROR_NONE,
    ERROR_BAD_REQUEST,
    ERROR_BAD_SPEC,
    ERROR_UNAUTHORIZED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_METHOD_NOT_ALLOWED,
    ERROR_BODY_TOO_LARGE,
    ERROR_UNSUPPORTED_FORMAT,
    ERROR_CORRUPT_IMAGE,
    ERROR_IMAGE_TOO_LARGE,
    ERROR_TOO_MANY_REQUESTS,
    ERROR_INTERNAL,
    ERROR_MODEL_MISSING,
    ERROR_SOURCE_UNAVAILABLE,
    ERROR_OVERLOADED,
    ERROR_DRAINING,
    ERROR_GPU_UNAVAILABLE,
    ERROR_DEADLINE_EXCEEDED,
    ERROR_STOPPED, /* work_continue() returned false. server/ sees it only if the client left. */
    ERROR_CODE_COUNT,
};

/* Both strings are valid UTF-8 with no control characters, whatever went into them. */
struct error {
    enum error_code code;
    char field[96]; /* The key at fault, such as "steps[1].sigma"; may be empty. */
    char detail[600];
};

/* Each fills `error` and returns false, so a function can end with `return fail(...)`. Any thread.
 * Arguments may point into `error` itself, to wrap an earlier message. Long text is cut short. */
bool fail(struct error *error, enum error_code code, const char *format, ...) PRINTF_LIKE(3);
bool fail_at(struct error *error, enum error_code code, const char *field, const char *format, ...)
    PRINTF_LIKE(4);
bool fail_budget_full(struct error *error);
bool fail_out_of_memory(struct error *error);
bool fail_stopped(struct error *error);

C_API_END
