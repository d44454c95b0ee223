#include "core/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    if (!warnings)
        return;
    char line[sizeof warnings->lines[0]];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *at = line; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    for (int i = 0; i < warnings->count; i++)
        if (strcmp(warnings->lines[i], line) == 0)
            return;
    const bool full = warnings->count == WARNINGS_MAX;
    warnings->count += !full;
    snprintf(warnings->lines[warnings->count - 1], sizeof line, "%s",
             full ? "further warnings were left out" : line);
}

void warnings_move(struct warnings *to, struct warnings *from, const char *place)
{
    for (int i = 0; i < from->count; i++)
        if (*place)
            warnings_add(to, "in %s, %s", place, from->lines[i]);
        else
            warnings_add(to, "%s", from->lines[i]);
    from->count = 0;
}
