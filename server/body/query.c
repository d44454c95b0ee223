#include "server/body/query.h"

#include "core/text.h"

static struct bytes unescape(uint8_t *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '+')
            text[i] = ' ';
    return text_unescape(text, size);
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

bool query_read(struct buffer query, struct spec_keys *keys, struct error *error)
{
    for (struct query_key key; query_next(&query, &key);) {
        /* A client does not send what follows a '#', so ?background=#ff8800 arrives empty. */
        if (text_is(key.name, "background") && text_is(key.value, ""))
            return fail_at(error, ERROR_BAD_SPEC, "background",
                           "background is empty: a URL ends at #, so leave the # out or write it "
                           "as %%23");
        if (!spec_keys_add_text(keys, key.name, key.value, error))
            return false;
    }
    return true;
}
