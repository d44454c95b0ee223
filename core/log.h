/* One line for each event on standard error, as JSON or as text. Any thread.
 *
 * Lines stay whole and in order. After log_start(), logging never waits for standard error: lines
 * that it does not take are dropped and counted, and a later line says how many. */
#pragma once

#include "core/base.h"

C_API_BEGIN

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARN, LOG_LEVEL_ERROR };

/* LOG_FORMAT_AUTO is text on a terminal and JSON elsewhere. */
enum log_format { LOG_FORMAT_AUTO, LOG_FORMAT_JSON, LOG_FORMAT_TEXT };

/* Starts the thread that writes the lines; false if the system refuses. Call it once, before other
 * threads start. Until then each caller writes its own line, as text, from LOG_LEVEL_INFO up. */
bool log_start(enum log_format format, enum log_level least);

/* Call before exiting, or the last lines may be lost. Waits for two seconds at most. */
void log_flush(void);

/* The total since the start. */
uint64_t log_dropped_lines(void);

void log_message(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

/* Holds `text`, or `number` if that is NULL. An empty text leaves the field out. */
struct log_field {
    const char *name;
    const char *text;
    double number;
};

/* Any bytes are safe in `message` and in a field's text; long ones are cut. */
void log_event(enum log_level level, const char *message, const struct log_field *fields,
               size_t count);

C_API_END
