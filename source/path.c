#include "source/path.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static bool has_control(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (iscntrl(text.data[i]))
            return true;
    return false;
}

static bool has_empty_name(const char *path)
{
    return !*path || *path == '/' || path[strlen(path) - 1] == '/' || strstr(path, "//");
}

/* This covers "..", its variants such as "..;", and hidden folders such as .snapshot. Some origins
 * take a backslash for a slash. */
static bool has_dotted_name(struct bytes path)
{
    for (size_t i = 0; i < path.size; i++)
        if (path.data[i] == '.' && (i == 0 || path.data[i - 1] == '/' || path.data[i - 1] == '\\'))
            return true;
    return false;
}

/* An origin behind proxies may decode a path once for each of them. */
static bool could_have_dotted_name(struct source_path copy)
{
    struct bytes text = text_of(copy.text);
    for (size_t before = SIZE_MAX; text.size < before;) {
        if (has_dotted_name(text))
            return true;
        before = text.size;
        text = text_unescape((uint8_t *)copy.text, text.size);
    }
    return false;
}

bool source_path_read(struct source_path *path, struct bytes spelling, struct error *error)
{
    uint8_t room[3 * LONGEST_SOURCE_PATH + 1];
    const size_t size = MIN(spelling.size, sizeof room);
    memcpy(room, spelling.data, size);
    const struct bytes text = text_unescape(room, size);
    if (text.size > LONGEST_SOURCE_PATH)
        return fail(error, ERROR_BAD_REQUEST, "the path is over the limit of %d bytes",
                    LONGEST_SOURCE_PATH);
    if (has_control(text))
        return fail(error, ERROR_BAD_REQUEST, "the path holds a control character");
    *path = (struct source_path){""};
    memcpy(path->text, text.data, text.size);
    if (has_empty_name(path->text))
        return fail(error, ERROR_BAD_REQUEST,
                    "the path must name a file, with one slash between names and none after them");
    return !could_have_dotted_name(*path) ||
           fail(error, ERROR_BAD_REQUEST, "no name in the path may start with a dot");
}

char *source_path_url(const char *start, const char *path)
{
    char *url = malloc(strlen(start) + 3 * strlen(path) + 1);
    if (!url)
        return NULL;
    char *end = stpcpy(url, start);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        end += sprintf(end, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    return url;
}
