/* Messages and the progress bar, on standard error. Any bytes are safe in a name: what could
 * control a terminal is shown as '?'. Any thread. */
#pragma once

#include "core/error.h"

void console_say(const char *format, ...) PRINTF_LIKE(1);

/* For a bad command. `command` is the op whose help to point to. */
void console_refuse(const char *command, const struct error *error);

/* For one input. */
void console_fail(const char *path, const struct error *error);
void console_warn(const char *path, const char *warning);

/* Shows a bar, if standard error is a terminal and there are several files. */
void console_begin_progress(size_t files);
/* A file that was skipped does not count towards the pace. */
void console_count_file(bool skipped);
void console_end_progress(void);
