#include "core/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/log_queue.h"
#include "core/utf8.h"

#define FLUSH_SECONDS 2.0

enum {
    LONGEST_TEXT = 640,
    LONGEST_FIELD = 2 * LONGEST_TEXT + 64, /* With every byte escaped, and a name. */
};

static bool as_json;
static enum log_level least_level = LOG_LEVEL_INFO;

PRINTF_LIKE(2) static void append(struct log_line *line, const char *format, ...)
{
    const size_t room = sizeof line->text - line->size;
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(line->text + line->size, room, format, arguments);
    va_end(arguments);
    line->size += MIN((size_t)MAX(size, 0), room - 1);
}

static void append_text(struct log_line *line, const char *text, bool quoted)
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

static void append_heading(struct log_line *line, enum log_level level, const char *message)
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

static void append_field(struct log_line *line, const struct log_field *field)
{
    if (field->text && !field->text[0])
        return;
    append(line, as_json ? ",\"%s\":" : " %s=", field->name);
    if (field->text)
        append_text(line, field->text, as_json || strpbrk(field->text, " \"="));
    else
        append(line, "%.15g", field->number);
}

static void format_line(struct log_line *line, enum log_level level, const char *message,
                        const struct log_field *fields, size_t count)
{
    line->size = 0;
    append_heading(line, level, message);
    for (size_t i = 0; i < count && line->size + LONGEST_FIELD < sizeof line->text; i++)
        append_field(line, &fields[i]);
    append(line, as_json ? "}\n" : "\n");
}

static void describe_gap(struct log_line *line, uint64_t dropped)
{
    const struct log_field count = {"lines", .number = (double)dropped};
    format_line(line, LOG_LEVEL_WARN, "log lines were dropped", &count, 1);
}

bool log_start(enum log_format format, enum log_level least)
{
    as_json = format == LOG_FORMAT_AUTO ? !isatty(STDERR_FILENO) : format == LOG_FORMAT_JSON;
    least_level = least;
    return log_queue_start(describe_gap);
}

void log_event(enum log_level level, const char *message, const struct log_field *fields,
               size_t count)
{
    if (level < least_level)
        return;
    struct log_line line;
    format_line(&line, level, message, fields, count);
    /* A flood of request lines must not crowd out errors, or the reason for an exit. */
    log_queue_add(&line, count == 0 || level == LOG_LEVEL_ERROR);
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

void log_flush(void)
{
    log_queue_flush(FLUSH_SECONDS);
}

uint64_t log_dropped_lines(void)
{
    return log_queue_dropped();
}
