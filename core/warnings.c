#include "core/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    if (!warnings || warnings->count == WARNINGS_MAX)
        return;
    char *line = warnings->lines[warnings->count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof warnings->lines[0], format, arguments);
    va_end(arguments);
    for (char *at = line; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    for (int i = 0; i < warnings->count; i++)
        if (strcmp(warnings->lines[i], line) == 0)
            return;
    warnings->count++;
}
