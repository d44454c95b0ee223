#include "server/http/file_name.h"

#include <ctype.h>
#include <microhttpd.h>
#include <stdio.h>
#include <string.h>

#include "core/utf8.h"

/* Old browsers send a whole path, of either kind. A backslash before a quote is an escape. */
static struct bytes without_folders(struct bytes name)
{
    size_t start = name.size;
    while (start > 0 && name.data[start - 1] != '/' &&
           (name.data[start - 1] != '\\' || (start < name.size && name.data[start] == '"')))
        start--;
    return (struct bytes){name.data + start, name.size - start};
}

struct stem stem_of(struct bytes name)
{
    struct stem stem = {""};
    if (name.size == 0)
        return stem;
    name = without_folders(name);
    char text[3 * LONGEST_STEM + 1];
    snprintf(text, sizeof text, "%.*s", (int)MIN(name.size, sizeof text), (const char *)name.data);
    /* Browsers write a quote as %22, and other clients escape all that is not ASCII. */
    MHD_http_unescape(text);
    char *dot = strrchr(text, '.');
    if (dot && dot > text)
        *dot = '\0';
    text[LONGEST_STEM] = '\0';
    utf8_make_printable(text);

    char *end = stem.text;
    for (const char *at = text; *at; at++)
        if (*at != '\\')
            *end++ = *at == '/' || *at == '?' ? '_' : *at;
    return stem;
}

struct disposition disposition_inline(const struct stem *stem, const char *extension)
{
    /* `filename` is in ASCII, for old clients. `filename*` adds the exact name if that differs. */
    char plain[LONGEST_STEM + 1] = "", escaped[3 * LONGEST_STEM + 1] = "";
    char *end = escaped;
    for (size_t i = 0; stem->text[i]; i++) {
        const unsigned char byte = (unsigned char)stem->text[i];
        plain[i] = byte < 0x80 && !strchr("\"%", byte) ? (char)byte : '_';
        end += sprintf(end, byte < 0x80 && (isalnum(byte) || strchr("-._", byte)) ? "%c" : "%%%02X",
                       byte);
    }
    struct disposition header;
    const int size =
        snprintf(header.text, sizeof header.text, "inline; filename=\"%s.%s\"", plain, extension);
    if (strcmp(plain, stem->text) != 0)
        snprintf(header.text + size, sizeof header.text - (size_t)size, "; filename*=UTF-8''%s.%s",
                 escaped, extension);
    return header;
}
