#include "server/callers/word_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "config/text_file.h"
#include "core/text.h"

bool word_make(struct word *word, struct bytes text)
{
    *word = (struct word){0};
    for (size_t i = 0; i < text.size; i++) {
        if (i == LONGEST_WORD || !isgraph(text.data[i]))
            return false;
        word->text[i] = (char)text.data[i];
    }
    return true;
}

/* Spreadsheets and env files leave quotes around a value. */
static struct bytes unquote(struct bytes text)
{
    text = text_trim(text);
    if (text.size >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
        text.data[text.size - 1] == text.data[0])
        return text_trim((struct bytes){text.data + 1, text.size - 2});
    return text;
}

/* Returns what is before the first space or tab, and leaves the rest in `text`. */
static struct bytes cut_at_blank(struct bytes *text)
{
    struct bytes before = {text->data, 0};
    while (before.size < text->size && !isblank(text->data[before.size]))
        before.size++;
    *text = (struct bytes){text->data + before.size, text->size - before.size};
    return before;
}

static bool has_blank(struct bytes text)
{
    cut_at_blank(&text);
    return text.size > 0;
}

static bool append(struct word_list *list, const struct word *word, struct error *error)
{
    struct word *words = reallocarray(list->words, list->count + 1, sizeof *words);
    if (!words)
        return fail_out_of_memory(error);
    list->words = words;
    words[list->count++] = *word;
    return true;
}

static bool read_word(struct word *word, struct bytes text, struct error *error)
{
    return word_make(word, text) ||
           fail(error, ERROR_BAD_SPEC, "each item must be up to %d ASCII characters with no spaces",
                LONGEST_WORD);
}

bool word_list_add(struct word_list *list, struct bytes text, struct error *error)
{
    while (text.size) {
        const struct bytes item = unquote(text_cut(&text, ','));
        struct word word;
        if (item.size > 0 && !(read_word(&word, item, error) && append(list, &word, error)))
            return false;
    }
    return true;
}

static bool is_name(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum(name.data[i]) && !strchr("._-@", name.data[i]))
            return false;
    return name.size > 0 && name.size <= LONGEST_CALLER_NAME;
}

/* A heading such as "Name Key" or "API keys" would otherwise make its second word a valid key. */
static bool is_heading(struct bytes name, struct bytes value)
{
    return (text_is(name, "name") || text_is(name, "api")) &&
           (text_is(value, "key") || text_is(value, "keys"));
}

static bool add_named(struct word_list *list, struct bytes line, struct error *error)
{
    if (memchr(line.data, ',', line.size))
        return fail(error, ERROR_BAD_SPEC, "a line with a name holds one value, and no comma");
    const struct bytes name = unquote(cut_at_blank(&line)), value = unquote(line);
    if (value.size == 0 || value.data[0] == '#' || has_blank(value) || is_heading(name, value))
        return fail(error, ERROR_BAD_SPEC,
                    "write a value alone, or a name and then its value; a comment or a heading "
                    "takes a line of its own, after #");
    if (!is_name(name))
        return fail(error, ERROR_BAD_SPEC,
                    "the name comes first, and has up to %d of A-Z a-z 0-9 . _ - @",
                    LONGEST_CALLER_NAME);
    struct word word;
    if (!read_word(&word, value, error))
        return false;
    memcpy(word.name, name.data, name.size);
    return append(list, &word, error);
}

/* Spaces beside a comma or just inside quotes do not make a name. */
static bool has_name(struct bytes line)
{
    while (line.size)
        if (has_blank(unquote(text_cut(&line, ','))))
            return true;
    return false;
}

static bool add_lines(struct word_list *list, struct bytes text, struct error *error)
{
    const char line_end = memchr(text.data, '\n', text.size) ? '\n' : '\r';
    for (size_t number = 1; text.size; number++) {
        struct bytes line = text_trim(text_cut(&text, line_end));
        if (text_skip(&line, "#"))
            continue;
        const size_t first = list->count;
        if (!(has_name(line) ? add_named : word_list_add)(list, line, error))
            return fail(error, error->code, "line %zu: %s", number, error->detail);
        for (size_t i = first; i < list->count; i++)
            list->words[i].line = number;
    }
    return true;
}

/* An empty setting or file is refused, since a server with no keys is open to all. */
static bool check_added(const struct word_list *list, size_t first,
                        const struct word_source *source, struct error *error)
{
    if (list->count == first)
        return fail(error, ERROR_BAD_SPEC, "holds no %s", source->noun);
    for (const struct word *word = list->words + first; word < list->words + list->count; word++) {
        if (strlen(word->text) >= source->shortest)
            continue;
        fail(error, ERROR_BAD_SPEC, "each %s must have %zu bytes or more", source->noun,
             source->shortest);
        if (word->line)
            fail(error, error->code, "line %zu: %s", word->line, error->detail);
        return false;
    }
    return true;
}

bool word_list_load(struct word_list *list, const struct word_source *source, struct error *error)
{
    if (source->text &&
        !(word_list_add(list, text_of(source->text), error) && check_added(list, 0, source, error)))
        return fail(error, error->code, "%s: %s", source->setting, error->detail);
    if (!source->path)
        return true;
    const size_t first = list->count;
    char *text = text_file_read(source->path, error);
    const bool ok =
        text && add_lines(list, text_of(text), error) && check_added(list, first, source, error);
    free(text);
    return ok ||
           fail(error, error->code, "%s_file %s: %s", source->setting, source->path, error->detail);
}

void word_list_free(struct word_list *list)
{
    free(list->words);
    *list = (struct word_list){0};
}
