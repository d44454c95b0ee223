#include "front/parts.h"

#include <ctype.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"

enum { LONGEST_FILE_NAME = 4095, LONGEST_EXTENSION = 5 };

bool looks_like_file_name(struct bytes text)
{
    text = text_trim(text);
    if (text.size == 0 || text.size > LONGEST_FILE_NAME)
        return false;
    size_t dot = text.size - 1;
    while (dot > 0 && isalnum(text.data[dot]))
        dot--;
    const size_t extension = text.size - dot - 1;
    if (text.data[dot] != '.' || extension == 0 || extension > LONGEST_EXTENSION ||
        !isalpha(text.data[dot + 1]))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < ' ')
            return false;
    return true;
}

static bool looks_like_json(struct bytes text)
{
    text = text_trim(json_without_bom(text));
    return text_skip(&text, "[") || text_skip(&text, "{");
}

static bool looks_like_markup(struct bytes text)
{
    text = text_trim(json_without_bom(text));
    return text_skip(&text, "<");
}

static bool take_file(struct bytes *file, const char *field, struct bytes content,
                      struct error *error)
{
    /* A browser sends an empty part where no file was chosen. */
    if (content.size == 0)
        return true;
    if (file->size)
        return fail_at(error, ERROR_BAD_REQUEST, field, "%s is given twice; keep one", field);
    *file = content;
    return true;
}

/* Any key's text may come as a file too. A picture without a zero byte is rare, but a PGM can be
 * one, and an SVG logo should be refused as what it is. */
static bool is_picture(struct part part)
{
    const bool binary = memchr(part.content.data, '\0', part.content.size) != NULL;
    return part.is_file ? binary || codec_of_file(part.content) || looks_like_markup(part.content)
                        : binary && codec_of_file(part.content);
}

bool part_is_image(struct bytes name)
{
    return text_is(name, "image") || text_is(name, "file");
}

bool part_take(struct part part, struct job_input *input, struct error *error)
{
    if (part_is_image(part.name)) {
        if (part.content.size > 0)
            input->image_name = part.file_name;
        return take_file(&input->image, "image", part.content, error);
    }
    if (text_is(part.name, "spec") && looks_like_file_name(part.content))
        return fail(error, ERROR_BAD_SPEC,
                    "the spec is a file's name, not JSON; put @ before the name, as in "
                    "spec=@spec.json");
    if (text_is(part.name, "spec"))
        return spec_keys_add_json(input->keys, part.content, error);
    if (text_is(part.name, "kernel") && part.is_file && !looks_like_json(part.content))
        return take_file(&input->kernel_file, "kernel", part.content, error);
    /* Where no file was chosen, a browser sends no name either. */
    if (text_is(part.name, "mask") && part.content.size == 0 && part.file_name.size > 0)
        return fail_at(error, ERROR_BAD_REQUEST, "mask", "the mask's file is empty");
    if (is_picture(part))
        return spec_keys_add_file(input->keys, (struct named_file){part.name, part.content}, error);
    return spec_keys_add_text(input->keys, part.name, part.content, error);
}
