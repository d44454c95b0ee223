#include "server/body/body.h"

#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "server/body/json_body.h"
#include "server/body/mistakes.h"
#include "server/body/multipart.h"
#include "server/body/query.h"

static const struct spec_terms http_terms = {
    .pipeline = "/process",
    .kernel_advice = "GET /kernels lists the names, weights take commas between them, and with "
                     "curl a file's name takes @ before it",
    .picture_advice = "Give the name of a multipart file part, or a data: URL; with curl, a file's "
                      "name takes @ before it",
};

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
        return fail_at(error, ERROR_BAD_REQUEST, field, "%s is given twice; send one", field);
    *file = content;
    return true;
}

/* Any key's text may come as a file too. A picture without a zero byte is rare, but a PGM can be
 * one, and an SVG logo should be refused as what it is. */
static bool is_picture(struct multipart_part part)
{
    const bool binary = memchr(part.content.data, '\0', part.content.size) != NULL;
    return part.is_file ? binary || codec_of_file(part.content) || looks_like_markup(part.content)
                        : binary && codec_of_file(part.content);
}

static bool take_part(struct multipart_part part, struct job_input *input, struct error *error)
{
    if (text_is(part.name, "image") || text_is(part.name, "file")) {
        if (part.content.size > 0)
            input->image_name = part.file_name;
        return take_file(&input->image, "image", part.content, error);
    }
    if (text_is(part.name, "spec") && looks_like_file_name(part.content))
        return fail(error, ERROR_BAD_SPEC,
                    "the spec is a file's name, not JSON; with curl, put @ before the name, as in "
                    "-F spec=@spec.json");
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

static bool read_form(struct bytes content_type, struct bytes body, struct job_input *input,
                      struct error *error)
{
    struct multipart form;
    if (!multipart_open(&form, content_type, body, error))
        return false;
    while (!form.finished) {
        struct multipart_part part;
        if (!multipart_next(&form, &part, error) || !take_part(part, input, error))
            return false;
    }
    const struct named_file *files;
    if (input->image.size == 0 && spec_keys_files(input->keys, &files) > 0)
        return fail(error, ERROR_BAD_REQUEST,
                    "the part \"%.*s\" holds a file, but there is no image; name it image, or "
                    "kernel for weights",
                    TEXT_EXCERPT(files[0].name));
    return input->image.size > 0 ||
           fail_at(error, ERROR_BAD_REQUEST, "image",
                   "no image: send it in a part named image, as with curl -F image=@photo.jpg");
}

/* An image that is plainly something else gets better advice than a codec could give. Mistakes in
 * the spec are reported first, so if the advice explains where the step's keys went, it is one. */
static bool check_image(struct job_input *input, struct error *error)
{
    const struct mistake mistake = mistake_in_image(input->image);
    input->not_an_image = mistake.advice;
    const bool lacks_keys = input->kind != SPEC_PROCESS && input->kernel_file.size == 0 &&
                            !spec_keys_describe_steps(input->keys);
    return !mistake.holds_keys || !lacks_keys || fail(error, ERROR_BAD_SPEC, "%s", mistake.advice);
}

bool body_read(struct buffer query, struct bytes content_type, struct buffer body,
               struct job_input *input, struct error *error)
{
    if (body.size == 0)
        return fail_at(error, ERROR_BAD_REQUEST, "image",
                       "no image: send it as the body, as a multipart part named image, or in "
                       "base64 under the JSON key image");
    spec_keys_set_terms(input->keys, &http_terms);
    if (!query_read(query, input->keys, error))
        return false;

    struct bytes parameters = content_type;
    const struct bytes media_type = text_cut(&parameters, ';'), whole = {body.data, body.size};
    if (text_is(media_type, "multipart/form-data"))
        return read_form(content_type, whole, input, error) && check_image(input, error);
    if (text_is(media_type, "application/json"))
        return json_body_read(body, input, error);
    input->image = whole;
    return check_image(input, error);
}
