#include "server/image/sources.h"

#include <stdlib.h>
#include <string.h>

#include "filter/ops/key.h"

static void dispatch(struct queue *line)
{
    struct named_source *source = CONTAINER_OF(line, struct named_source, line);
    while (line->first && source->fetching < MOST_FETCHES && source->turns < source->most_turns) {
        source->fetching++;
        source->turns++;
        queue_serve(line, line->first);
    }
}

bool source_take_turn(struct named_source *source, struct work *work, double deadline)
{
    struct waiter waiter = {.rank = deadline};
    queue_lock(&source->line);
    const bool served = queue_wait(&source->line, &waiter, work, deadline);
    queue_unlock(&source->line);
    return served;
}

void source_end_fetch(struct named_source *source)
{
    queue_lock(&source->line);
    source->fetching--;
    queue_unlock(&source->line);
}

void source_end_turn(struct named_source *source)
{
    queue_lock(&source->line);
    source->turns--;
    queue_unlock(&source->line);
}

struct named_source *sources_find(struct sources *sources, struct bytes name)
{
    for (size_t i = 0; i < sources->count; i++)
        if (bytes_equal(text_of(sources->items[i].name), name))
            return &sources->items[i];
    return NULL;
}

size_t sources_descriptors(const struct sources *sources)
{
    return sources->count * MOST_FETCHES * SOURCE_READ_DESCRIPTORS;
}

/* `name` is part of a string. */
static bool is_name(struct bytes name)
{
    return name.size > 0 && name.size <= LONGEST_SOURCE_NAME &&
           strspn((const char *)name.data, KEY_NAME_CHARACTERS) >= name.size;
}

/* What is not a sound name is never quoted, since it may be a place or part of a password. */
static bool add_source(struct sources *sources, struct bytes item, struct error *error)
{
    const struct bytes name = text_trim(text_cut(&item, '=')), place = text_trim(item);
    if (!is_name(name) || place.size == 0)
        return fail(
            error, ERROR_BAD_SPEC,
            "sources: item %zu must be NAME=PLACE, with a name of up to %d of A-Z a-z 0-9 _ "
            "- and no comma in the place",
            sources->count + 1, LONGEST_SOURCE_NAME);
    if (sources_find(sources, name))
        return fail(error, ERROR_BAD_SPEC, "sources: %.*s is given twice", TEXT_EXCERPT(name));

    char *text = strndup((const char *)place.data, place.size);
    if (!text)
        return fail_out_of_memory(error);
    struct source *source = source_open(text, error);
    free(text);
    if (!source)
        return fail(error, error->code, "sources: %.*s: %s", TEXT_EXCERPT(name), error->detail);
    struct named_source *added = &sources->items[sources->count++];
    *added = (struct named_source){QUEUE_INITIALIZER(dispatch), .source = source};
    memcpy(added->name, name.data, name.size);
    return true;
}

static bool make_public(struct sources *sources, struct bytes name, struct error *error)
{
    struct named_source *source = sources_find(sources, name);
    if (!source)
        return is_name(name) ? fail(error, ERROR_BAD_SPEC, "public_sources: %.*s is not in sources",
                                    TEXT_EXCERPT(name))
                             : fail(error, ERROR_BAD_SPEC, "public_sources: give only names");
    source->is_public = true;
    return true;
}

static bool add_each(struct sources *sources, const char *list,
                     bool (*add)(struct sources *, struct bytes item, struct error *),
                     struct error *error)
{
    for (struct bytes rest = text_of(list ? list : ""); rest.size;) {
        const struct bytes item = text_trim(text_cut(&rest, ','));
        if (item.size > 0 && !add(sources, item, error))
            return false;
    }
    return true;
}

static bool check_all_public(const struct sources *sources, struct error *error)
{
    for (size_t i = 0; i < sources->count; i++)
        if (!sources->items[i].is_public)
            return fail(error, ERROR_BAD_SPEC,
                        "sources: nobody could read %s; set token_secrets for signed URLs, or "
                        "api_keys, or name it in public_sources to show its originals to anyone",
                        sources->items[i].name);
    return true;
}

struct sources *sources_create(const struct settings *settings, bool has_credentials,
                               struct error *error)
{
    size_t most = 0;
    for (const char *at = settings->sources; at; at = strchr(at + 1, ','))
        most++;
    struct sources *sources = calloc(1, sizeof *sources + most * sizeof *sources->items);
    if (!sources) {
        fail_out_of_memory(error);
        return NULL;
    }
    threads_init(&sources->threads);
    if (add_each(sources, settings->sources, add_source, error) &&
        add_each(sources, settings->public_sources, make_public, error) &&
        (has_credentials || check_all_public(sources, error))) {
        for (size_t i = 0; i < sources->count; i++)
            sources->items[i].most_turns =
                (unsigned)MAX(settings->threads + settings->queue / 2, MOST_FETCHES);
        return sources;
    }
    sources_destroy(sources);
    return NULL;
}

void sources_destroy(struct sources *sources)
{
    if (!sources)
        return;
    threads_destroy(&sources->threads);
    for (size_t i = 0; i < sources->count; i++)
        sources->items[i].source->close(sources->items[i].source);
    free(sources);
}
