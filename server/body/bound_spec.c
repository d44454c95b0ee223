#include "server/body/bound_spec.h"

#include <stdio.h>

#include "core/json.h"
#include "core/text.h"
#include "filter/spec/form.h"
#include "filter/spec/picture_names.h"

static bool refuse(const char *what, struct bytes name, struct error *error)
{
    char field[sizeof error->field];
    snprintf(field, sizeof field, "%.*s", TEXT_EXCERPT(name));
    return fail_at(error, ERROR_FORBIDDEN, field,
                   "the token holds the whole spec, so the %s \"%s\" may not be sent with it", what,
                   field);
}

/* A file that the spec does not name could act as a key, as `mask` does on /blur. One that had a
 * data: URL for its name would take the place of the picture in that URL. */
bool bound_spec_check_files(const struct job_input *input, struct error *error)
{
    if (input->kernel_file.size > 0)
        return refuse("file", text_of("kernel"), error);
    const struct named_file *files;
    const int count = spec_keys_files(input->keys, &files);
    for (int i = 0; i < count; i++) {
        struct bytes name = text_trim(files[i].name);
        if (text_skip(&name, "data:") || !picture_is_named(spec_keys_object(input->keys), name))
            return refuse("file", files[i].name, error);
    }
    return true;
}

bool bound_spec_apply(const cJSON *spec, struct job_input *input, struct error *error)
{
    const cJSON *sent = spec_keys_object(input->keys), *key;
    cJSON_ArrayForEach (key, sent)
        if (member_counts(key))
            return refuse("key", text_of(key->string), error);
    char *json = cJSON_PrintUnformatted(spec);
    const bool added =
        json ? spec_keys_add_json(input->keys, text_of(json), error) : fail_out_of_memory(error);
    cJSON_free(json);
    return added;
}
