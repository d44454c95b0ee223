#include "core/utf8.h"

#include <string.h>

/* Characters that break a line, reorder the text around them or show as nothing: Unicode 15's
 * categories Cc, Cf, Zl and Zp, and its default ignorable code points. In ascending order. */
static const struct {
    uint32_t first, last;
} unprintable[] = {
    {0x0000, 0x001f},   {0x007f, 0x009f},   {0x00ad, 0x00ad},   {0x034f, 0x034f},
    {0x0600, 0x0605},   {0x061c, 0x061c},   {0x06dd, 0x06dd},   {0x070f, 0x070f},
    {0x0890, 0x0891},   {0x08e2, 0x08e2},   {0x115f, 0x1160},   {0x17b4, 0x17b5},
    {0x180b, 0x180f},   {0x200b, 0x200f},   {0x2028, 0x202e},   {0x2060, 0x206f},
    {0x3164, 0x3164},   {0xfe00, 0xfe0f},   {0xfeff, 0xfeff},   {0xffa0, 0xffa0},
    {0xfff0, 0xfffb},   {0x110bd, 0x110bd}, {0x110cd, 0x110cd}, {0x13430, 0x1343f},
    {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe0fff},
};

static bool is_printable(uint32_t code)
{
    for (size_t i = 0; i < COUNT_OF(unprintable) && code >= unprintable[i].first; i++)
        if (code <= unprintable[i].last)
            return false;
    return true;
}

/* utf8_character_size(), which also gives the code point unless it returns 0. */
static size_t decode(struct bytes text, uint32_t *code)
{
    if (text.size == 0)
        return 0;
    const uint8_t lead = text.data[0];
    *code = lead;
    if (lead < 0x80)
        return 1;
    const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || size > text.size)
        return 0;

    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text.data[i] & 0x3fU);
    }
    static const uint32_t shortest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code >= shortest[size] && *code <= 0x10ffff && !surrogate ? size : 0;
}

size_t utf8_character_size(struct bytes text)
{
    uint32_t code;
    return decode(text, &code);
}

void utf8_make_printable(char *text)
{
    const uint8_t *at = (const uint8_t *)text, *end = at + strlen(text);
    while (at < end) {
        uint32_t code;
        size_t size = decode((struct bytes){at, (size_t)(end - at)}, &code);
        if (size > 0 && is_printable(code)) {
            while (size--)
                *text++ = (char)*at++;
        } else {
            *text++ = '?';
            at += MAX(size, 1);
        }
    }
    *text = '\0';
}
