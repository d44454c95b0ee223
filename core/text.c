#include "core/text.h"

#include <ctype.h>
#include <math.h>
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
    text = text_trim(text);
    return text.size == strlen(word) && (text.size == 0 || text_skip(&text, word));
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

/* Levenshtein distance between the first LONGEST_WORD bytes of each, ignoring case. */
static size_t edit_distance(struct bytes a, struct bytes b)
{
    a.size = MIN(a.size, LONGEST_WORD);
    b.size = MIN(b.size, LONGEST_WORD);
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            const size_t replace = diagonal + (tolower(a.data[i]) != tolower(b.data[j]));
            const size_t insert_or_delete = MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = MIN(replace, insert_or_delete);
        }
    }
    return row[b.size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    const size_t distance = edit_distance(text_trim(suggestion->typed), text_of(candidate));
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}
