#include "cli/guard.h"

#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

static bool add_id(struct guard *guard, struct file_id id, struct error *error)
{
    if (guard->count == guard->room) {
        const size_t room = 2 * guard->room + 16;
        struct file_id *ids = reallocarray(guard->ids, room, sizeof *ids);
        if (!ids)
            return fail_out_of_memory(error);
        guard->ids = ids;
        guard->room = room;
    }
    guard->ids[guard->count++] = id;
    return true;
}

bool guard_protect(struct guard *guard, const char *path, struct error *error)
{
    struct stat status;
    return !file_status(path, &status) || add_id(guard, file_id_of(&status), error);
}

static int compare_ids(const void *a, const void *b)
{
    _Static_assert(sizeof(struct file_id) == sizeof(dev_t) + sizeof(ino_t), "it has no padding");
    return memcmp(a, b, sizeof(struct file_id));
}

void guard_seal(struct guard *guard)
{
    if (guard->count)
        qsort(guard->ids, guard->count, sizeof *guard->ids, compare_ids);
}

void guard_free(struct guard *guard)
{
    free(guard->ids);
    free(guard->results_path);
}

static bool is_protected(const struct guard *guard, struct file_id id)
{
    return guard->count && bsearch(&id, guard->ids, guard->count, sizeof id, compare_ids);
}

/* Whether `folder` is, or is within, a protected one. The search upwards ends at the results'. */
static bool is_among_inputs(const struct guard *guard, const char *folder)
{
    char path[PATH_MAX];
    if (!realpath(folder, path))
        return false;
    for (struct stat status; stat(*path ? path : "/", &status) == 0;) {
        if (is_protected(guard, file_id_of(&status)))
            return true;
        char *slash = strrchr(path, '/');
        if (!slash || file_ids_equal(file_id_of(&status), guard->results))
            break;
        *slash = '\0';
    }
    return false;
}

bool guard_set_results(struct guard *guard, const char *folder, struct error *error)
{
    struct stat status;
    guard->results_path = realpath(folder, NULL);
    if (!guard->results_path || stat(guard->results_path, &status) != 0)
        return fail(error, ERROR_BAD_SPEC, "-o cannot be reached: %m");
    guard_seal(guard);
    if (is_protected(guard, file_id_of(&status)))
        return fail(error, ERROR_BAD_SPEC,
                    "-o is an input folder, and a result never replaces an input; name another");
    guard->results_among_inputs = is_among_inputs(guard, folder);
    guard->results = file_id_of(&status);
    return true;
}

bool guard_note(struct guard *guard, const struct input *input, struct error *error)
{
    char path[PATH_MAX];
    const char *results = guard->results_path;
    const bool leads_to_results = results && input->kind == INPUT_FILE && input->is_link &&
                                  realpath(input->path, path) &&
                                  strncmp(path, results, strlen(results)) == 0;
    return !leads_to_results || add_id(guard, input->id, error);
}

bool guard_check(const struct guard *guard, const char *path, const struct input *input,
                 struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && (file_ids_equal(file_id_of(&status), input->id) ||
                                     is_protected(guard, file_id_of(&status))))
        return fail(error, ERROR_BAD_REQUEST, "its result would replace an input, %s", path);
    if (!guard->results_path)
        return true;
    char folder[PATH_MAX];
    *(char *)mempcpy(folder, path, (size_t)(basename(path) - path)) = '\0';
    return !is_among_inputs(guard, folder) ||
           fail(error, ERROR_BAD_REQUEST, "its result would be in an input folder, at %s", path);
}

bool guard_check_replacing(const struct guard *guard, const char *path, const struct input *input,
                           struct error *error)
{
    if (!guard_check(guard, path, input, error))
        return false;
    struct stat status;
    if (!guard->results_among_inputs || lstat(path, &status) != 0 ||
        lgetxattr(path, GUARD_MARK, NULL, 0) >= 0)
        return true;
    return fail(error, ERROR_BAD_REQUEST,
                "its result would replace a file in an input folder that is not marked as blurd's; "
                "remove it, or choose another -o: %s",
                path);
}
