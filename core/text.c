#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 127, LONGEST_WORD = 64 };

struct bytes text_of(const char *string)
{
    return (struct bytes){(const uint8_t *)string, strlen(string)};
}

struct bytes text_trim(struct bytes text)
{
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    while (text.size && isspace(text.data[0]))
        text = (struct bytes){text.data + 1, text.size - 1};
    return text;
}

bool text_is(struct bytes text, const char *word)
{
    return text_same(text, text_of(word));
}

bool text_skip(struct bytes *text, const char *prefix)
{
    const size_t size = strlen(prefix);
    if (size > text->size)
        return false;
    for (size_t i = 0; i < size; i++)
        if (tolower(text->data[i]) != tolower((unsigned char)prefix[i]))
            return false;
    *text = (struct bytes){text->data + size, text->size - size};
    return true;
}

struct bytes text_cut(struct bytes *text, char separator)
{
    if (text->size == 0)
        return *text;
    const uint8_t *found = memchr(text->data, separator, text->size);
    const struct bytes before = {text->data, found ? (size_t)(found - text->data) : text->size};
    const size_t taken = before.size + (found != NULL);
    *text = (struct bytes){text->data + taken, text->size - taken};
    return before;
}

struct bytes text_unescape(uint8_t *text, size_t size)
{
    uint8_t *out = text;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '%' && i + 2 < size && isxdigit(text[i + 1]) && isxdigit(text[i + 2])) {
            const char digits[] = {(char)text[i + 1], (char)text[i + 2], '\0'};
            *out++ = (uint8_t)strtol(digits, NULL, 16);
            i += 2;
        } else {
            *out++ = text[i];
        }
    }
    return (struct bytes){text, (size_t)(out - text)};
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    const int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return size < 0 ? NULL : text;
}

bool text_to_number(struct bytes text, double *number)
{
    text = text_trim(text);
    if (text.size == 0 || text.size > LONGEST_NUMBER)
        return false;
    char digits[LONGEST_NUMBER + 1];
    memcpy(digits, text.data, text.size);
    digits[text.size] = '\0';
    if (strspn(digits, "0123456789+-.eE") != text.size)
        return false;
    char *end;
    *number = strtod(digits, &end);
    return *end == '\0' && isfinite(*number);
}

bool text_to_bool(struct bytes text, bool *value)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_is(text, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

static bool same_letter(uint8_t a, uint8_t b)
{
    return tolower(a == '-' ? '_' : a) == tolower(b == '-' ? '_' : b);
}

/* How many letters must be inserted, deleted, replaced or swapped with a neighbour to turn `a` into
 * `b` (the optimal string alignment distance). Each has at most LONGEST_WORD bytes. */
static size_t edit_distance(struct bytes a, struct bytes b)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1]; /* Between the first i and first j letters. */
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            const int replace = cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]);
            const int insert_or_delete = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = (uint8_t)MIN(replace, insert_or_delete);
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                cost[i][j] = (uint8_t)MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a.size][b.size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    const struct bytes typed = text_trim(suggestion->typed), name = text_of(candidate);
    const size_t shorter = MIN(typed.size, name.size), longer = MAX(typed.size, name.size);
    if (longer > LONGEST_WORD)
        return;
    const size_t distance = edit_distance(typed, name);
    size_t common = 0;
    while (common < shorter && same_letter(typed.data[common], name.data[common]))
        common++;
    const bool close = distance <= MIN(longer / 3, 2) || (common == shorter && shorter >= 3);
    if (close && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

void phrase_add_item(struct phrase *list, const char *item)
{
    const size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", item);
}

struct phrase suggestion_clause(const struct suggestion *suggestion)
{
    struct phrase clause = {""};
    if (suggestion->nearest)
        snprintf(clause.text, sizeof clause.text, "; the nearest is \"%s\"", suggestion->nearest);
    return clause;
}

bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool text_same(struct bytes a, struct bytes b)
{
    a = text_trim(a);
    b = text_trim(b);
    return a.size == b.size &&
           (a.size == 0 || strncasecmp((const char *)a.data, (const char *)b.data, a.size) == 0);
}
