#include "server/body/json_body.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/base64.h"
#include "core/json.h"
#include "core/text.h"

/* Where one member of the outer object is, as offsets into the body. */
struct member {
    size_t before;     /* The '{' or ',' that leads to it. */
    size_t key, value; /* Their first characters. */
};

/* The offset after the string that opens at `at`; SIZE_MAX if it never closes. */
static size_t string_end(struct bytes json, size_t at)
{
    for (;;) {
        const uint8_t *quote = memchr(json.data + at + 1, '"', json.size - at - 1);
        if (!quote)
            return SIZE_MAX;
        at = (size_t)(quote - json.data);
        size_t backslashes = 0;
        while (json.data[at - backslashes - 1] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return at + 1;
    }
}

static size_t skip_space(struct bytes json, size_t at)
{
    while (at < json.size && isspace(json.data[at]))
        at++;
    return at;
}

static bool is_at(struct bytes json, size_t at, char character)
{
    return at < json.size && json.data[at] == (uint8_t)character;
}

static bool is_image_member(struct bytes json, size_t before, struct member *member)
{
    const size_t key = skip_space(json, before + 1);
    if (!is_at(json, key, '"'))
        return false;
    const size_t key_end = string_end(json, key), colon = skip_space(json, key_end);
    if (!is_at(json, colon, ':'))
        return false;
    *member = (struct member){before, key, skip_space(json, colon + 1)};
    return text_is((struct bytes){json.data + key + 1, key_end - key - 2}, "image");
}

/* Finds the outer object's next member named "image", from offset `at`, which is inside `depth`
 * brackets. cJSON checks the syntax later. The search gives up after `*allowance` characters
 * outside strings, which it counts down, since a body with more than that will be refused for its
 * size. */
static bool find_image(struct bytes json, size_t at, long depth, size_t *allowance,
                       struct member *member)
{
    for (; *allowance > 0 && at < json.size; --*allowance) {
        const uint8_t character = json.data[at];
        depth += (character == '{' || character == '[') - (character == '}' || character == ']');
        if (depth == 1 && (character == '{' || character == ',') &&
            is_image_member(json, at, member))
            return true;
        at = character == '"' ? string_end(json, at) : at + 1;
    }
    return false;
}

static bool fail_no_image(struct bytes json, struct spec_keys *keys, struct error *error)
{
    /* Broken syntax may be what hides the key. */
    if (json.size <= SPEC_MAX_BYTES && !json_parse_in(spec_keys_arena(keys), json, error))
        return false;
    return fail_at(error, ERROR_BAD_REQUEST, "image",
                   "no image: a JSON body needs a key \"image\", in double quotes, that holds "
                   "base64 or a data: URL");
}

static bool fail_too_large(struct error *error)
{
    return fail(error, ERROR_BODY_TOO_LARGE, "the JSON beside the image is over %zu bytes",
                SPEC_MAX_BYTES);
}

/* Adds the body's keys, less the bytes from `start` to `end`. */
static bool add_without(struct bytes json, size_t start, size_t end, struct spec_keys *keys,
                        struct error *error)
{
    const size_t size = json.size - (end - start);
    if (size > SPEC_MAX_BYTES)
        return fail_too_large(error);
    uint8_t *rest = host_arena_alloc(spec_keys_arena(keys), size, error);
    if (!rest)
        return false;
    memcpy(rest, json.data, start);
    memcpy(rest + start, json.data + end, json.size - end);
    return spec_keys_add_json(keys, (struct bytes){rest, size}, error);
}

/* Adds every member but `member`, which ends at `end`. One comma is cut out with it. */
static bool add_the_rest(struct bytes json, struct member member, size_t end,
                         struct spec_keys *keys, struct error *error)
{
    const size_t next = skip_space(json, end);
    if (is_at(json, next, ',') && is_at(json, skip_space(json, next + 1), '"'))
        return add_without(json, member.key, next + 1, keys, error);
    if (is_at(json, next, '}'))
        return add_without(json, member.before + is_at(json, member.before, '{'), end, keys, error);
    /* The syntax is broken here. Only the image's text is cut out, so that the parser sees the
     * fault and reports it. */
    return add_without(json, member.value + 1, end - 1, keys, error);
}

/* The character that an escape at the start of `text` stands for, if base64 or a data: URL could
 * hold it. Encoders write "\/", "\n" and "\u002B". Anything else is left for base64 to refuse. */
static uint8_t take_escape(struct bytes *text)
{
    if (text_skip(text, "\\/"))
        return '/';
    if (text_skip(text, "\\n") || text_skip(text, "\\r") || text_skip(text, "\\t"))
        return ' ';
    uint8_t character = '\\';
    size_t size = 1;
    if (text->size >= 6 && memcmp(text->data, "\\u00", 4) == 0 && isxdigit(text->data[4]) &&
        isxdigit(text->data[5])) {
        const char digits[] = {(char)text->data[4], (char)text->data[5], '\0'};
        character = (uint8_t)strtol(digits, NULL, 16);
        size = 6;
    }
    *text = (struct bytes){text->data + size, text->size - size};
    return character;
}

static void unescape(struct buffer *string)
{
    struct bytes rest = {string->data, string->size};
    uint8_t *out = string->data;
    while (rest.size) {
        const uint8_t *escape = memchr(rest.data, '\\', rest.size);
        const size_t plain = escape ? (size_t)(escape - rest.data) : rest.size;
        if (out != rest.data)
            memmove(out, rest.data, plain);
        out += plain;
        rest = (struct bytes){rest.data + plain, rest.size - plain};
        if (escape)
            *out++ = take_escape(&rest);
    }
    string->size = (size_t)(out - string->data);
}

static bool decode_image(struct buffer string, struct bytes *image, struct error *error)
{
    unescape(&string);
    if (!base64_decode_file(&string, "image", error))
        return false;
    *image = (struct bytes){string.data, string.size};
    return true;
}

bool json_body_read(struct buffer body, struct job_input *input, struct error *error)
{
    const struct bytes json = {body.data, body.size};
    struct member image, second;
    size_t allowance = SPEC_MAX_BYTES;
    if (!find_image(json, 0, 0, &allowance, &image))
        return allowance > 0 ? fail_no_image(json, input->keys, error) : fail_too_large(error);
    if (!is_at(json, image.value, '"'))
        return fail_at(error, ERROR_BAD_REQUEST, "image",
                       "image must be a string: base64 or a data: URL");
    const size_t end = string_end(json, image.value);
    if (end == SIZE_MAX)
        return fail_at(error, ERROR_BAD_REQUEST, "image", "the JSON body ends inside the image");
    if (find_image(json, end, 1, &allowance, &second))
        return fail_at(error, ERROR_BAD_REQUEST, "image", "image is given twice; send one");
    const struct buffer string = {body.data + image.value + 1, end - image.value - 2};
    return add_the_rest(json, image, end, input->keys, error) &&
           decode_image(string, &input->image, error);
}
