#include "core/base64.h"

#include <ctype.h>
#include <string.h>

#include "core/text.h"

enum { NOT_A_DIGIT = 0x80 };

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void fill_values(uint8_t values[256])
{
    memset(values, NOT_A_DIGIT, 256);
    for (size_t i = 0; digits[i]; i++)
        values[(uint8_t)digits[i]] = (uint8_t)i;
    values['-'] = values['+'];
    values['_'] = values['/'];
}

/* The fast path: decodes groups of four digits until one holds anything else. */
static size_t decode_groups(const uint8_t values[256], const uint8_t *in, size_t size, uint8_t *out)
{
    size_t groups = 0;
    for (; groups < size / 4; groups++, in += 4, out += 3) {
        const uint32_t a = values[in[0]], b = values[in[1]], c = values[in[2]], d = values[in[3]];
        if ((a | b | c | d) & NOT_A_DIGIT)
            break;
        const uint32_t bits = a << 18 | b << 12 | c << 6 | d;
        out[0] = (uint8_t)(bits >> 16);
        out[1] = (uint8_t)(bits >> 8);
        out[2] = (uint8_t)bits;
    }
    return groups;
}

bool base64_decode(struct buffer *text, struct error *error)
{
    uint8_t values[256];
    fill_values(values);
    uint8_t *data = text->data;
    size_t size = 0;
    uint32_t bits = 0, bit_count = 0;
    bool padded = false;
    for (size_t at = 0; at < text->size; at++) {
        if (bit_count == 0 && !padded) {
            const size_t groups = decode_groups(values, data + at, text->size - at, data + size);
            at += 4 * groups;
            size += 3 * groups;
            if (at == text->size)
                break;
        }
        if (data[at] == '=' || isspace(data[at])) {
            padded |= data[at] == '=';
            continue;
        }
        if (values[data[at]] == NOT_A_DIGIT || padded)
            return fail(error, ERROR_BAD_REQUEST, "character %zu ('%c') %s", at + 1,
                        isprint(data[at]) ? data[at] : '?',
                        padded ? "comes after the padding" : "is not in its alphabet");
        bits = bits << 6 | values[data[at]];
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            data[size++] = (uint8_t)(bits >> bit_count);
        }
    }
    if (bit_count == 6)
        return fail(error, ERROR_BAD_REQUEST, "it ends in the middle of a byte");
    text->size = size;
    return true;
}

bool base64_decode_file(struct buffer *text, const char *name, struct error *error)
{
    struct bytes rest = text_trim((struct bytes){text->data, text->size});
    if (text_skip(&rest, "http://") || text_skip(&rest, "https://"))
        return fail_at(error, ERROR_BAD_REQUEST, name,
                       "%s must be base64 or a data: URL; blurd does not fetch other URLs", name);
    if (text_skip(&rest, "data:")) {
        struct bytes header = text_cut(&rest, ','), last = header;
        while (header.size)
            last = text_cut(&header, ';');
        if (!text_is(last, "base64"))
            return fail_at(error, ERROR_BAD_REQUEST, name,
                           "a data: URL must hold base64, as in data:image/png;base64,...");
    }
    *text = (struct buffer){text->data + (rest.data - text->data), rest.size};
    if (!base64_decode(text, error))
        return fail_at(error, error->code, name, "%s is not base64: %s", name, error->detail);
    return text->size > 0 || fail_at(error, ERROR_BAD_REQUEST, name, "%s is empty", name);
}

char *base64_encode(char *out, struct bytes data)
{
    for (size_t at = 0; at < data.size; at += 3) {
        const size_t count = MIN(data.size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)data.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *out++ = (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
    return out;
}
