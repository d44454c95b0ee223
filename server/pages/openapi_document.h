/* The OpenAPI document while it is being built, and short names for editing it. Private to the
 * openapi files. */
#pragma once

#include <stdio.h>

#include "core/json.h"

#define SCHEMAS "#/components/schemas/"

/* Every function accepts a NULL node, so running out of memory is checked once, at the end. */
struct document {
    cJSON *schemas;
    const cJSON *templates; /* Parts of operations, to be copied and completed. */
    bool failed;
};

static inline cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static inline const char *text_in(const cJSON *object, const char *name)
{
    const char *text = cJSON_GetStringValue(member(object, name));
    return text ? text : "";
}

/* json_add(), replacing any member of that name. */
static inline cJSON *set(struct document *document, cJSON *parent, const char *name, cJSON *item)
{
    if (name)
        cJSON_DeleteItemFromObjectCaseSensitive(parent, name);
    return json_add(parent, name, item, &document->failed);
}

static inline void set_text(struct document *document, cJSON *parent, const char *name,
                            const char *text)
{
    set(document, parent, name, cJSON_CreateString(text));
}

static inline cJSON *set_template(struct document *document, cJSON *parent, const char *name,
                                  const char *template)
{
    return set(document, parent, name,
               cJSON_Duplicate(member(document->templates, template), true));
}

/* Follows a list of names down from `parent`, making any object that is missing. */
#define OBJECT_AT(document, parent, ...) \
    object_at(document, parent, (const char *const[]){__VA_ARGS__, NULL})

static inline cJSON *object_at(struct document *document, cJSON *parent, const char *const *names)
{
    for (; *names; names++) {
        cJSON *child = member(parent, *names);
        parent = child ? child : set(document, parent, *names, cJSON_CreateObject());
    }
    return parent;
}

static inline void refer(struct document *document, cJSON *object, const char *prefix,
                         const char *name)
{
    char reference[128];
    snprintf(reference, sizeof reference, "%s%s", prefix, name);
    set_text(document, object, "$ref", reference);
}
