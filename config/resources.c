#include "config/resources.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"

/* What the process may hold outside its budget: code, stacks and connections. */
#define OVERHEAD (64 * MIB)
#define LEAST_BUDGET (16 * MIB)

struct limits {
    double cores, memory; /* Infinite where there is none. */
};

/* The positive number that is word `index` of a file. Infinite for "max", -1 or a missing file. */
static double read_limit(const char *folder, const char *name, int index)
{
    char path[2 * PATH_MAX], line[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    struct bytes rest = text_of(fgets(line, sizeof line, file) ? line : "");
    fclose(file);
    while (index--)
        text_cut(&rest, ' ');
    double number;
    return text_to_number(text_cut(&rest, ' '), &number) && number > 0 ? number : INFINITY;
}

/* Lowers `limits` to those of one cgroup. Its folder has the files of either version 1 or version
 * 2, so both are tried. With neither, quota / period is a NaN, which fmin() ignores. */
static void tighten(struct limits *limits, const char *folder)
{
    const double quota =
        fmin(read_limit(folder, "cpu.max", 0), read_limit(folder, "cpu.cfs_quota_us", 0));
    const double period =
        fmin(read_limit(folder, "cpu.max", 1), read_limit(folder, "cpu.cfs_period_us", 0));
    limits->cores = fmin(limits->cores, quota / period);
    static const char *const names[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        limits->memory = fmin(limits->memory, read_limit(folder, names[i], 0));
}

/* A line of /proc/self/cgroup is "id:controllers:path". The limits of every ancestor of that cgroup
 * apply too, so each folder up to the mount point is read. In a container, often only that last one
 * exists. */
static void tighten_by_line(struct limits *limits, const char *root, struct bytes line)
{
    text_cut(&line, ':');
    const struct bytes controllers = text_cut(&line, ':');
    char folder[PATH_MAX];
    const int top = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%.*s", root,
                             (int)controllers.size, controllers.data);
    if (top < 0 || (size_t)top + line.size >= sizeof folder)
        return;
    snprintf(folder + top, sizeof folder - (size_t)top, "%.*s", (int)line.size, line.data);
    tighten(limits, folder);
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        tighten(limits, folder);
    }
}

static double cores_in_affinity(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

struct resources resources_detect(const char *root)
{
    struct limits limits = {cores_in_affinity(), INFINITY};
    char path[PATH_MAX], line[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    FILE *file = fopen(path, "re");
    if (file) {
        while (fgets(line, sizeof line, file))
            tighten_by_line(&limits, root, text_trim(text_of(line)));
        fclose(file);
    }
    const size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return (struct resources){
        .cores = (unsigned)fmax(1, ceil(limits.cores)),
        .machine_memory = machine,
        .cgroup_memory = limits.memory < (double)machine ? (size_t)limits.memory : SIZE_MAX,
    };
}

size_t resources_memory_budget(const struct resources *resources)
{
    /* Leaves half of a machine to other programs. Of a cgroup's limit it leaves less: enough for
     * the socket buffers and the GPU driver, which count against it. */
    if (resources->cgroup_memory == SIZE_MAX)
        return resources->machine_memory / 2;
    const size_t share = resources->cgroup_memory / 4 * 3;
    return MAX(share, LEAST_BUDGET + OVERHEAD) - OVERHEAD;
}
