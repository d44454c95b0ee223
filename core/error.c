#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/utf8.h"

static void fill(struct error *error, enum error_code code, const char *field, const char *format,
                 va_list arguments)
{
    struct error filled = {.code = code};
    snprintf(filled.field, sizeof filled.field, "%s", field);
    vsnprintf(filled.detail, sizeof filled.detail, format, arguments);
    utf8_make_printable(filled.field);
    utf8_make_printable(filled.detail);
    *error = filled;
}

bool fail(struct error *error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, code, "", format, arguments);
    va_end(arguments);
    return false;
}

bool fail_at(struct error *error, enum error_code code, const char *field, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, code, field, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_budget_full(struct error *error)
{
    return fail(error, ERROR_OVERLOADED, "blurd's memory budget is all in use; try again shortly");
}

bool fail_out_of_memory(struct error *error)
{
    return fail(error, ERROR_OVERLOADED, "blurd is out of memory; try again shortly");
}

bool fail_stopped(struct error *error)
{
    return fail(error, ERROR_STOPPED, "the work was stopped");
}
