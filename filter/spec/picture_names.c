#include "filter/spec/picture_names.h"

#include "filter/spec/form.h"

bool member_names_picture(const cJSON *member)
{
    const struct bytes key = text_of(member->string ? member->string : "");
    return cJSON_IsString(member) && (text_is(key, "mask") || text_is(key, "source"));
}

bool picture_is_named(const cJSON *node, struct bytes name)
{
    const cJSON *child;
    cJSON_ArrayForEach (child, node) {
        if (child->string && !member_counts(child))
            continue;
        if (member_names_picture(child) ? text_same(text_of(child->valuestring), name)
                                        : picture_is_named(child, name))
            return true;
    }
    return false;
}
