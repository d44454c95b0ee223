#include "server/body/base64.h"

#include <ctype.h>
#include <string.h>

enum { NOT_A_DIGIT = 0x80 };

static void fill_values(uint8_t values[256])
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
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
