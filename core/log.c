#include "core/log.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/utf8.h"

enum {
    LONGEST_TEXT = 640,
    LONGEST_FIELD = 2 * LONGEST_TEXT + 64, /* With every byte escaped, and a name. */
};

static bool as_json;
static enum log_level least_level = LOG_LEVEL_INFO;

/* One write of at most PIPE_BUF bytes is never split, so lines need no lock. */
struct line {
    char text[PIPE_BUF];
    size_t size;
};

void log_configure(enum log_format format, enum log_level least)
{
    as_json = format == LOG_FORMAT_AUTO ? !isatty(STDERR_FILENO) : format == LOG_FORMAT_JSON;
    least_level = least;
}

PRINTF_LIKE(2) static void append(struct line *line, const char *format, ...)
{
    const size_t room = sizeof line->text - line->size;
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(line->text + line->size, room, format, arguments);
    va_end(arguments);
    line->size += MIN((size_t)MAX(size, 0), room - 1);
}

static void append_text(struct line *line, const char *text, bool quoted)
{
    char printable[LONGEST_TEXT], escaped[2 * LONGEST_TEXT];
    snprintf(printable, sizeof printable, "%s", text);
    utf8_make_printable(printable);
    char *end = escaped;
    for (const char *at = printable; *at; at++) {
        if (quoted && (*at == '"' || *at == '\\'))
            *end++ = '\\';
        *end++ = *at;
    }
    append(line, quoted ? "\"%.*s\"" : "%.*s", (int)(end - escaped), escaped);
}

static void append_heading(struct line *line, enum log_level level, const char *message)
{
    static const char *const levels[] = {"debug", "info", "warn", "error"};
    struct timespec now;
    struct tm utc;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
    append(line,
           as_json ? "{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",\"message\":" : "%s.%03ldZ %-5s ",
           stamp, now.tv_nsec / 1000000, levels[level]);
    append_text(line, message, as_json);
}

static void append_field(struct line *line, const struct log_field *field)
{
    if (field->text && !field->text[0])
        return;
    append(line, as_json ? ",\"%s\":" : " %s=", field->name);
    if (field->text)
        append_text(line, field->text, as_json || strpbrk(field->text, " \"="));
    else
        append(line, "%.15g", field->number);
}

void log_event(enum log_level level, const char *message, const struct log_field *fields,
               size_t count)
{
    if (level < least_level)
        return;
    struct line line;
    line.size = 0;
    append_heading(&line, level, message);
    for (size_t i = 0; i < count && line.size + LONGEST_FIELD < sizeof line.text; i++)
        append_field(&line, &fields[i]);
    append(&line, as_json ? "}\n" : "\n");
    while (write(STDERR_FILENO, line.text, line.size) < 0 && errno == EINTR)
        continue;
}

void log_message(enum log_level level, const char *format, ...)
{
    char message[LONGEST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_event(level, message, NULL, 0);
}
