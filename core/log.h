/* One line for each event on standard error, as JSON or as text. Any thread; lines never mix. */
#pragma once

#include "core/base.h"

C_API_BEGIN

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARN, LOG_LEVEL_ERROR };

/* LOG_FORMAT_AUTO is text on a terminal and JSON elsewhere. */
enum log_format { LOG_FORMAT_AUTO, LOG_FORMAT_JSON, LOG_FORMAT_TEXT };

/* Call before other threads start. Until then: text, from LOG_LEVEL_INFO up. */
void log_configure(enum log_format format, enum log_level least);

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
