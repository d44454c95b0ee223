#include "server/body/body.h"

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

static bool read_form(struct bytes content_type, struct bytes body, struct job_input *input,
                      struct error *error)
{
    struct multipart form;
    if (!multipart_open(&form, content_type, body, error))
        return false;
    while (!form.finished) {
        struct part part;
        if (!multipart_next(&form, &part, error) || !part_take(part, input, error))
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
