#include "front/named_kernels.h"

#include <stdlib.h>

#include "config/text_file.h"
#include "core/embed.h"
#include "core/text.h"

EMBED_FILE(built_in_kernels, "config/kernels.json")

struct named_kernels {
    const char *path;
    struct editions sets;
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

static void free_set(struct edition *edition)
{
    struct kernel_set *set = CONTAINER_OF(edition, struct kernel_set, edition);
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
        free_set(&set->edition);
        return false;
    }
    digest_sha256(text_of(kernel_library_json(set->library)), set->digest);
    set->edition.destroy = free_set;
    editions_publish(&kernels->sets, &set->edition);
    return true;
}

struct named_kernels *named_kernels_create(const char *path, struct error *error)
{
    struct named_kernels *kernels = malloc(sizeof *kernels);
    if (!kernels) {
        fail_out_of_memory(error);
        return NULL;
    }
    *kernels = (struct named_kernels){path, EDITIONS_INITIALIZER};
    if (named_kernels_load(kernels, error))
        return kernels;
    free(kernels);
    return NULL;
}

void named_kernels_destroy(struct named_kernels *kernels)
{
    if (kernels)
        editions_publish(&kernels->sets, NULL);
    free(kernels);
}

struct kernel_set *named_kernels_borrow(struct named_kernels *kernels)
{
    return CONTAINER_OF(editions_borrow(&kernels->sets), struct kernel_set, edition);
}

void kernel_set_give_back(struct kernel_set *set)
{
    if (set)
        edition_give_back(&set->edition);
}
