#include "server/body/multipart.h"

#include <string.h>

#include "core/text.h"

/* Takes a parameter's value, quoted or not, and the ';' after it. */
static struct bytes take_value(struct bytes *header)
{
    *header = text_trim(*header);
    if (!text_skip(header, "\""))
        return text_trim(text_cut(header, ';'));
    struct bytes value = {header->data, 0};
    while (value.size < header->size && value.data[value.size] != '"')
        value.size += value.data[value.size] == '\\' ? 2 : 1;
    value.size = MIN(value.size, header->size);
    *header = (struct bytes){header->data + value.size, header->size - value.size};
    text_cut(header, ';');
    return value;
}

/* Looks in a header's value of the form: type; name=value; name="value" */
static bool find_parameter(struct bytes header, const char *name, struct bytes *value)
{
    while (header.size) {
        struct bytes rest = header, parameter = text_cut(&rest, ';');
        const size_t size = parameter.size;
        const struct bytes its_name = text_cut(&parameter, '=');
        if (its_name.size == size) {
            header = rest;
            continue;
        }
        text_cut(&header, '=');
        const struct bytes its_value = take_value(&header);
        if (text_is(its_name, name)) {
            *value = its_value;
            return true;
        }
    }
    return false;
}

/* A boundary is a delimiter only if its line ends after it, or after the "--" that marks the last.
 * `after` is what follows the boundary. If it is a delimiter, the form moves past its line. */
static bool end_delimiter(struct multipart *form, struct bytes after)
{
    form->finished = text_skip(&after, "--");
    while (text_skip(&after, " ") || text_skip(&after, "\t"))
        continue;
    const bool crlf = text_skip(&after, "\r\n");
    if (!crlf && !text_skip(&after, "\n") && !(form->finished && after.size == 0))
        return form->finished = false;
    if (form->parts == 0)
        form->crlf = crlf;
    form->rest = after;
    return true;
}

/* Moves past the next delimiter, and gives what came before its line. */
static bool take_until_delimiter(struct multipart *form, struct bytes *before)
{
    const uint8_t *start = form->rest.data, *end = start + form->rest.size, *at = start;
    while ((at = memmem(at, (size_t)(end - at), form->delimiter, form->delimiter_size))) {
        *before = (struct bytes){start, (size_t)(at - start)};
        at += form->delimiter_size;
        if (end_delimiter(form, (struct bytes){at, (size_t)(end - at)})) {
            before->size -= form->crlf && before->size && start[before->size - 1] == '\r';
            return true;
        }
    }
    return false;
}

bool multipart_open(struct multipart *form, struct bytes content_type, struct bytes body,
                    struct error *error)
{
    struct bytes boundary = {0}, preamble;
    if (!find_parameter(content_type, "boundary", &boundary) || boundary.size == 0)
        return fail(error, ERROR_BAD_REQUEST,
                    "the multipart Content-Type has no boundary; let your HTTP client write that "
                    "header");
    if (boundary.size > MULTIPART_LONGEST_BOUNDARY)
        return fail(error, ERROR_BAD_REQUEST, "the multipart boundary is over %d characters",
                    MULTIPART_LONGEST_BOUNDARY);
    *form = (struct multipart){.rest = body, .delimiter = "\n--"};
    memcpy(form->delimiter + 3, boundary.data, boundary.size);
    form->delimiter_size = 3 + boundary.size;

    /* The first delimiter needs no line break before it. */
    const size_t size = form->delimiter_size - 1;
    if (body.size >= size && memcmp(body.data, form->delimiter + 1, size) == 0 &&
        end_delimiter(form, (struct bytes){body.data + size, body.size - size}))
        return true;
    return take_until_delimiter(form, &preamble) ||
           fail(error, ERROR_BAD_REQUEST,
                "the multipart body does not hold the boundary that its Content-Type names");
}

/* Moves part->content past the headers. False if they give no name. */
static bool read_headers(struct part *part)
{
    bool named = false;
    struct bytes line;
    while ((line = text_trim(text_cut(&part->content, '\n'))).size) {
        if (!text_is(text_cut(&line, ':'), "content-disposition"))
            continue;
        named = find_parameter(line, "name", &part->name);
        part->is_file = find_parameter(line, "filename*", &part->file_name);
        if (part->is_file) /* Its character set and language come first. */
            for (int i = 0; i < 2; i++)
                text_cut(&part->file_name, '\'');
        else
            part->is_file = find_parameter(line, "filename", &part->file_name);
    }
    return named;
}

bool multipart_next(struct multipart *form, struct part *part, struct error *error)
{
    *part = (struct part){0};
    if (++form->parts > MULTIPART_MOST_PARTS)
        return fail(error, ERROR_BAD_REQUEST, "the multipart body has over %d parts",
                    MULTIPART_MOST_PARTS);
    if (!take_until_delimiter(form, &part->content))
        return fail(error, ERROR_BAD_REQUEST, "the multipart body ends before its last boundary");
    return read_headers(part) ||
           fail(error, ERROR_BAD_REQUEST,
                "multipart part %u has no name in a Content-Disposition header", form->parts);
}
