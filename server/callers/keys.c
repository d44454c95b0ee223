#include "server/callers/keys.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static int compare_digests(const void *a, const void *b)
{
    const struct api_key *first = a, *second = b;
    return memcmp(first->id.digest, second->id.digest, sizeof first->id.digest);
}

/* A key may be listed several times. If any of those has a name, that is its name. */
static bool merge_repeats(struct api_keys *keys, size_t listed, struct error *error)
{
    struct api_key *last = keys->keys;
    for (const struct api_key *key = last + 1; key < keys->keys + listed; key++) {
        if (compare_digests(key, last) != 0)
            *++last = *key;
        else if (!last->name[0])
            *last = *key;
        else if (key->name[0] && strcmp(key->name, last->name) != 0)
            return fail(error, ERROR_BAD_SPEC, "lines %zu and %zu give one key two names",
                        MIN(last->line, key->line), MAX(last->line, key->line));
    }
    keys->count = (size_t)(last + 1 - keys->keys);
    return true;
}

static bool take_words(struct api_keys *keys, const struct word_list *list,
                       const struct settings *settings, struct error *error)
{
    keys->keys = calloc(list->count, sizeof *keys->keys);
    if (!keys->keys)
        return fail_out_of_memory(error);
    for (size_t i = 0; i < list->count; i++) {
        keys->keys[i].id = caller_id_of(CALLER_KEY, text_of(list->words[i].text));
        keys->keys[i].line = list->words[i].line;
        memcpy(keys->keys[i].name, list->words[i].name, sizeof keys->keys[i].name);
    }
    qsort(keys->keys, list->count, sizeof *keys->keys, compare_digests);
    return merge_repeats(keys, list->count, error) ||
           fail(error, error->code, "api_keys_file %s: %s", settings->api_keys_file, error->detail);
}

bool api_keys_load(struct api_keys *keys, const struct settings *settings, struct error *error)
{
    *keys = (struct api_keys){0};
    const struct word_source source = {"api_keys", settings->api_keys, settings->api_keys_file,
                                       .noun = "key"};
    struct word_list list = {0};
    const bool ok = word_list_load(&list, &source, error) &&
                    (list.count == 0 || take_words(keys, &list, settings, error));
    word_list_free(&list);
    return ok;
}

void api_keys_free(struct api_keys *keys)
{
    free(keys->keys);
    *keys = (struct api_keys){0};
}

const struct api_key *api_keys_find(const struct api_keys *keys, struct bytes offered)
{
    if (keys->count == 0)
        return NULL;
    const struct api_key wanted = {.id = caller_id_of(CALLER_KEY, offered)};
    return bsearch(&wanted, keys->keys, keys->count, sizeof wanted, compare_digests);
}
