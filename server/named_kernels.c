#include "server/named_kernels.h"

#include <pthread.h>
#include <stdlib.h>

#include "config/text_file.h"
#include "core/embed.h"
#include "core/text.h"

EMBED_FILE(built_in_kernels, "config/kernels.json")

struct named_kernels {
    const char *path;
    pthread_mutex_t lock; /* Guards `current`. */
    struct kernel_set *current;
};

static bool add_file(struct kernel_library *library, const char *path, struct error *error)
{
    char *text = text_file_read(path, error);
    const bool ok = text && kernel_library_add(library, text_of(text), error);
    free(text);
    return ok || fail(error, ERROR_BAD_SPEC, "kernels %s: %s%s%s", path, error->field,
                      error->field[0] ? ": " : "", error->detail);
}

static bool fill(struct kernel_set *set, const char *path, struct error *error)
{
    set->library = kernel_library_create();
    if (!set->library)
        return fail_out_of_memory(error);
    return kernel_library_add(set->library, built_in_kernels(), error) &&
           (!path || add_file(set->library, path, error));
}

static void free_set(struct kernel_set *set)
{
    kernel_library_destroy(set->library);
    free(set->openapi);
    free(set);
}

bool named_kernels_load(struct named_kernels *kernels, struct error *error)
{
    struct kernel_set *set = calloc(1, sizeof *set);
    if (!set)
        return fail_out_of_memory(error);
    if (!fill(set, kernels->path, error)) {
        free_set(set);
        return false;
    }
    set->borrowers = 1;
    pthread_mutex_lock(&kernels->lock);
    struct kernel_set *old = kernels->current;
    kernels->current = set;
    pthread_mutex_unlock(&kernels->lock);
    kernel_set_give_back(old);
    return true;
}

struct named_kernels *named_kernels_create(const char *path, struct error *error)
{
    struct named_kernels *kernels = malloc(sizeof *kernels);
    if (!kernels) {
        fail_out_of_memory(error);
        return NULL;
    }
    *kernels = (struct named_kernels){.path = path, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (named_kernels_load(kernels, error))
        return kernels;
    free(kernels);
    return NULL;
}

void named_kernels_destroy(struct named_kernels *kernels)
{
    if (kernels)
        kernel_set_give_back(kernels->current);
    free(kernels);
}

struct kernel_set *named_kernels_borrow(struct named_kernels *kernels)
{
    pthread_mutex_lock(&kernels->lock);
    struct kernel_set *set = kernels->current;
    set->borrowers++;
    pthread_mutex_unlock(&kernels->lock);
    return set;
}

void kernel_set_give_back(struct kernel_set *set)
{
    if (set && --set->borrowers == 0)
        free_set(set);
}
