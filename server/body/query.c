#include "server/body/query.h"

#include <ctype.h>
#include <stdlib.h>

#include "core/text.h"

/* As in browsers, a '%' without two hexadecimal digits stands for itself. */
static struct bytes unescape(uint8_t *text, size_t size)
{
    uint8_t *out = text;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '%' && i + 2 < size && isxdigit(text[i + 1]) && isxdigit(text[i + 2])) {
            const char digits[] = {(char)text[i + 1], (char)text[i + 2], '\0'};
            *out++ = (uint8_t)strtol(digits, NULL, 16);
            i += 2;
        } else {
            *out++ = text[i] == '+' ? ' ' : text[i];
        }
    }
    return (struct bytes){text, (size_t)(out - text)};
}

bool query_next(struct buffer *query, struct query_key *key)
{
    while (query->size) {
        uint8_t *start = query->data;
        struct bytes rest = {start, query->size};
        struct bytes value = text_cut(&rest, '&');
        *query = (struct buffer){start + (rest.data - start), rest.size};
        if (value.size == 0)
            continue;
        key->name = unescape(start, text_cut(&value, '=').size);
        key->value = unescape(start + (value.data - start), value.size);
        return true;
    }
    return false;
}
