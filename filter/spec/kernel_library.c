#include "filter/spec/kernel_library.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "filter/spec/form.h"
#include "filter/spec/kernel.h"
#include "filter/spec/step.h"

enum { LONGEST_NAME = 64 };

struct kernel_library {
    cJSON *entries;
    char *json; /* `entries` as text; NULL until some are added. */
};

struct kernel_library *kernel_library_create(void)
{
    struct kernel_library *library = calloc(1, sizeof *library);
    if (library)
        library->entries = cJSON_CreateObject();
    if (library && library->entries)
        return library;
    free(library);
    return NULL;
}

void kernel_library_destroy(struct kernel_library *library)
{
    if (!library)
        return;
    cJSON_Delete(library->entries);
    cJSON_free(library->json);
    free(library);
}

/* Trims each member's name and puts it in lower case, which is how the library lists names. */
static void tidy_names(cJSON *object)
{
    cJSON *member;
    cJSON_ArrayForEach (member, object) {
        const struct bytes name = text_trim(text_of(member->string));
        for (size_t i = 0; i < name.size; i++)
            member->string[i] = (char)tolower(name.data[i]);
        member->string[name.size] = '\0';
    }
}

static bool check_entry(const cJSON *file, const cJSON *entry, struct error *error)
{
    const char *name = entry->string;
    if (!*name || strlen(name) > LONGEST_NAME || !kernel_text_is_name(name) ||
        strcmp(name, "null") == 0)
        return fail(error, ERROR_BAD_SPEC,
                    "a name has 1 to %d bytes, with no comma or bracket, and is not a number or "
                    "null",
                    LONGEST_NAME);
    if (member_named(file, name) != entry)
        return fail(error, ERROR_BAD_SPEC, "the name is given twice");
    if (!cJSON_IsObject(entry))
        return fail(error, ERROR_BAD_SPEC,
                    "it must be an object of convolve keys, such as {\"kernel\": [[1, 2, 1]]}");
    struct host_arena arena = {0};
    struct step_reader reader = {.terms = &spec_plain_terms, .arena = &arena};
    struct step step = {0};
    const bool ok = step_read(&reader, &op_convolve, entry, &step, NULL, error);
    host_arena_free(&arena);
    return ok;
}

static bool check_file(cJSON *file, struct error *error)
{
    if (!cJSON_IsObject(file))
        return fail(error, ERROR_BAD_SPEC,
                    "named kernels must be a JSON object of name and convolve keys; got %s",
                    phrase_of_json(file).text);
    tidy_names(file);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, file)
        if (member_counts(entry) && !check_entry(file, entry, error))
            return key_fail_within(error, entry->string, -1);
    return true;
}

static bool take_entries(struct kernel_library *library, cJSON *file, struct error *error)
{
    while (file->child) {
        cJSON *entry = cJSON_DetachItemViaPointer(file, file->child);
        if (!member_counts(entry)) {
            cJSON_Delete(entry);
            continue;
        }
        tidy_names(entry);
        cJSON_DeleteItemFromObjectCaseSensitive(library->entries, entry->string);
        cJSON_AddItemToArray(library->entries, entry); /* The node keeps its name. */
    }
    cJSON_free(library->json);
    library->json = cJSON_PrintUnformatted(library->entries);
    return library->json || fail_out_of_memory(error);
}

bool kernel_library_add(struct kernel_library *library, struct bytes json, struct error *error)
{
    cJSON *file = json_parse(json, error);
    const bool ok = file && check_file(file, error) && take_entries(library, file, error);
    cJSON_Delete(file);
    return ok;
}

const char *kernel_library_json(const struct kernel_library *library)
{
    return library->json ? library->json : "{}";
}

const cJSON *kernel_library_entries(const struct kernel_library *library)
{
    return library->entries;
}
