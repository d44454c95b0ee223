/* One line for each event on standard error, as JSON or as text. Any thread; lines never mix. */
#pragma once

#include "core/base.h"

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARN, LOG_LEVEL_ERROR };

void log_message(enum log_level level, const char *format, ...) PRINTF_LIKE(2);
