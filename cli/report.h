/* Tells what a result's file does not show, and HTTP would put in headers: its warnings, the faces
 * found, and the quality that max_bytes led to. */
#pragma once

#include <pthread.h>

#include "engine/engine.h"

/* Starts zeroed, but for its lock. */
struct report {
    pthread_mutex_t lock; /* Guards the rest. */
    size_t faces, files_searched, files_without_faces;
    int lowest_quality, highest_quality; /* 0 until max_bytes has led to one. */
};

/* For a job that succeeded and was written. Any thread. */
void report_file(struct report *report, const char *path, const struct job_result *result);

/* Call it after the last file. It is silent if no job sought faces or a quality. */
void report_totals(const struct report *report);
