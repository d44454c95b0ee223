#include "core/utf8.h"

#include <string.h>

size_t utf8_character_size(struct bytes text)
{
    if (text.size == 0)
        return 0;
    const uint8_t lead = text.data[0];
    if (lead < 0x80)
        return 1;
    const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || size > text.size)
        return 0;

    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3fU);
    }
    static const uint32_t shortest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= shortest[size] && code <= 0x10ffff && !surrogate ? size : 0;
}

void utf8_make_printable(char *text)
{
    uint8_t *at = (uint8_t *)text;
    const uint8_t *end = at + strlen(text);
    while (at < end) {
        const size_t size = utf8_character_size((struct bytes){at, (size_t)(end - at)});
        const bool control = *at < 0x20 || *at == 0x7f || (size && *at == 0xc2 && at[1] < 0xa0);
        if (size == 0 || control)
            *at++ = '?';
        else
            at += size;
    }
}
