#include "filter/spec/pictures.h"

#include <stdio.h>
#include <string.h>

#include "core/base64.h"
#include "filter/ops/key.h"

/* Empty if there is none. */
static struct bytes file_named(const struct spec_keys *keys, const char *name)
{
    const struct named_file *files;
    for (int i = spec_keys_files(keys, &files) - 1; i >= 0; i--)
        if (text_same(files[i].name, text_of(name)))
            return files[i].content;
    return (struct bytes){0};
}

bool pictures_has_file(const struct spec_keys *keys, const char *name)
{
    return file_named(keys, name).size > 0;
}

static bool read_file(struct spec_pictures *pictures, const struct spec_keys *keys,
                      const char *name, const char *text, struct bytes *file, struct error *error)
{
    *file = file_named(keys, text);
    struct bytes url = text_trim(text_of(text));
    if (file->size > 0)
        return true;
    if (text_skip(&url, "http://") || text_skip(&url, "https://"))
        return key_fail(error, name, "is an address, and blurd fetches none. %s",
                        spec_keys_terms(keys)->picture_advice);
    if (!text_skip(&url, "data:"))
        return key_fail(error, name, "\"%.40s\" is no picture that was given. %s", text,
                        spec_keys_terms(keys)->picture_advice);
    struct buffer copy = {(uint8_t *)host_arena_copy_text(&pictures->arena, text_of(text), error),
                          strlen(text)};
    if (!copy.data || !base64_decode_file(&copy, name, error))
        return false;
    *file = (struct bytes){copy.data, copy.size};
    return true;
}

bool pictures_find(struct spec_pictures *pictures, const struct spec_keys *keys, const char *name,
                   const char *text, enum picture_use use, int *index, struct error *error)
{
    struct bytes file;
    if (!read_file(pictures, keys, name, text, &file, error))
        return false;
    /* Two uploads stay apart even if they are alike, so that each can be seen to be used. */
    const bool uploaded = pictures_has_file(keys, text);
    for (*index = 0; *index < pictures->count; ++*index) {
        const struct spec_picture *known = &pictures->items[*index];
        if (known->use == use &&
            (uploaded ? known->file.data == file.data : bytes_equal(known->file, file)))
            return true;
    }
    if (pictures->count == SPEC_MAX_PICTURES)
        return key_fail(error, name, "is one picture too many: a job may have %d beside its image",
                        SPEC_MAX_PICTURES);
    struct spec_picture *added = &pictures->items[pictures->count++];
    *added = (struct spec_picture){.file = file, .use = use};
    snprintf(added->field, sizeof added->field, "%s", name);
    return true;
}

void pictures_place_within(struct spec_pictures *pictures, int first, const char *name, int index)
{
    for (struct spec_picture *item = pictures->items + first;
         item < pictures->items + pictures->count; item++) {
        const struct spec_picture before = *item;
        snprintf(item->field, sizeof item->field, "%.8s[%d].%.24s", name, index, before.field);
    }
}

bool pictures_check_all_used(const struct spec_pictures *pictures, const struct spec_keys *keys,
                             struct error *error)
{
    const struct named_file *files;
    const int count = spec_keys_files(keys, &files);
    for (const struct named_file *file = files; file < files + count; file++) {
        bool used = false;
        for (int i = 0; i < pictures->count; i++)
            used |= pictures->items[i].file.data == file->content.data;
        if (!used)
            return fail(error, ERROR_BAD_REQUEST,
                        "\"%.*s\" holds a file that no key uses; name it in a step's mask "
                        "or source, or call it image, or kernel for weights",
                        TEXT_EXCERPT(file->name));
    }
    return true;
}

bool pictures_check_mask(const struct spec_picture *picture, const struct mask_levels *levels,
                         struct warnings *warnings, struct error *error)
{
    const int top = levels->top;
    if (levels->greatest == 1)
        return fail(error, ERROR_BAD_SPEC,
                    "its greatest level is 1, so it looks like a map of labels; multiply it by %d",
                    top);
    if (levels->greatest_below_top == 1)
        return fail(error, ERROR_BAD_SPEC,
                    "its only levels above 0 are 1 and %d, so it looks like a map of labels in "
                    "which %d means void; set all that is to be covered to %d, and the rest to 0",
                    top, top, top);
    const int most_covered[] = {levels->greatest, top - levels->least};
    for (int inverted = 0; inverted <= 1; inverted++)
        if (picture->relied_on[inverted] && most_covered[inverted] <= top / 255 * 128)
            warnings_add(warnings, "%s%s covers no pixel by more than %.0f%%", picture->field,
                         inverted ? ", inverted," : "", 100.0 * most_covered[inverted] / top);
    return true;
}
