/* Writes files so that each appears whole or not at all, even if the disk fills or a signal ends
 * the process. Each is written under a hidden name in its own folder, and then renamed. */
#pragma once

#include <limits.h>

#include "core/error.h"

/* From now on SIGINT, SIGTERM and SIGHUP end the process only between two calls of
 * whole_files_write(). Call it before any other thread starts. False if the system refuses. */
bool whole_files_start(void);

struct whole_file {
    char path[PATH_MAX];
    struct bytes content;
};

/* Writes up to PLAN_MAX_RESULTS files. None is renamed until all are written. A file that replaces
 * another takes its permissions. Each gets the extended attribute `mark`, unless that is NULL or
 * the file system has none. Any thread. */
bool whole_files_write(const struct whole_file *files, int count, const char *mark,
                       struct error *error);

/* For standard output ("-"), a pipe or a device, which cannot be renamed onto. */
bool stream_write(const char *path, struct bytes content, struct error *error);

/* Makes the folders that come before the last '/' of `path`. Any thread. */
bool folders_make(const char *path, struct error *error);

/* Says why, by an errno value, `path` cannot be written. Returns false. */
bool fail_unwritable(const char *path, int number, struct error *error);
