#include "cli/report.h"

#include <stdio.h>

#include "cli/console.h"
#include "core/log.h"

static void log_file(const char *path, const struct job_result *result)
{
    struct log_field fields[3 + PLAN_MAX_RESULTS] = {
        {"file", .text = path},
        {"backend", .text = result->backend == BACKEND_GPU ? "gpu" : "cpu"},
    };
    size_t count = 2;
    if (result->sought_faces)
        fields[count++] = (struct log_field){"faces", .number = (double)result->faces_found};
    char names[PLAN_MAX_RESULTS][SPEC_MAX_NAME + sizeof ".quality"];
    for (int i = 0; i < result->file_count; i++) {
        const struct job_file *file = &result->files[i];
        if (file->quality == 0)
            continue;
        snprintf(names[i], sizeof names[i], "%s%s", file->name,
                 file->name[0] ? ".quality" : "quality");
        fields[count++] = (struct log_field){names[i], .number = file->quality};
    }
    log_event(LOG_LEVEL_INFO, "done", fields, count);
}

static void add_to_totals(struct report *report, const struct job_result *result)
{
    pthread_mutex_lock(&report->lock);
    if (result->sought_faces) {
        report->faces += result->faces_found;
        report->files_searched++;
        report->files_without_faces += result->faces_found == 0;
    }
    for (int i = 0; i < result->file_count; i++) {
        const int quality = result->files[i].quality;
        if (quality > 0 && (report->lowest_quality == 0 || quality < report->lowest_quality))
            report->lowest_quality = quality;
        report->highest_quality = MAX(report->highest_quality, quality);
    }
    pthread_mutex_unlock(&report->lock);
}

void report_file(struct report *report, const char *path, const struct job_result *result)
{
    for (int i = 0; i < result->warnings.count; i++)
        console_warn(path, result->warnings.lines[i]);
    if (result->sought_faces && result->faces_found == 0)
        console_warn(path, "no face was found");
    log_file(path, result);
    add_to_totals(report, result);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void report_faces(const struct report *report)
{
    const size_t faces = report->faces, without = report->files_without_faces;
    const size_t with = report->files_searched - without;
    if (with > 0 && without > 0)
        console_say("found %zu face%s in %zu file%s, and none in %zu", faces, plural(faces), with,
                    plural(with), without);
    else if (with > 1)
        console_say("found %zu faces in %zu files", faces, with);
    else if (with == 1)
        console_say("found %zu face%s", faces, plural(faces));
    else if (without > 1) /* A single file has had its warning. */
        console_say("found no face in any of %zu files", without);
}

void report_totals(const struct report *report)
{
    log_flush(); /* So that the totals follow the files' lines. */
    report_faces(report);
    if (report->lowest_quality < report->highest_quality)
        console_say("max_bytes led to qualities from %d to %d", report->lowest_quality,
                    report->highest_quality);
    else if (report->lowest_quality > 0)
        console_say("max_bytes led to quality %d", report->lowest_quality);
}
