#include "core/json.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "core/utf8.h"

enum { DEEPEST_NESTING = 32 };

/* Every parse writes cJSON's global error record. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

/* A pass over the tokens before cJSON sees them. It names the usual slips, and catches what cJSON
 * would misread in silence. Its functions return the cause with `at` on the fault, or NULL. */
struct scan {
    const char *at;
    const char *end; /* Points at a NUL. */
    int depth;
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *scan_escape(struct scan *scan)
{
    const char *escape = scan->at + 1;
    if (starts_with(escape, "u0000"))
        return "text cannot hold a NUL character";
    if (*escape == 'u' && strspn(escape + 1, "0123456789abcdefABCDEF") < 4)
        return "\\u needs four hexadecimal digits";
    if (!*escape || !strchr("\"\\/bfnrtu", *escape))
        return "a backslash in text must be doubled";
    scan->at += 2;
    return NULL;
}

static const char *scan_string(struct scan *scan)
{
    const char *opening = scan->at++;
    while (*scan->at != '"') {
        if (scan->at == scan->end || *scan->at == '\n' || *scan->at == '\r') {
            scan->at = opening;
            return "this quote is never closed";
        }
        if (*scan->at == '\\') {
            const char *cause = scan_escape(scan);
            if (cause)
                return cause;
            continue;
        }
        if ((uint8_t)*scan->at < ' ' && *scan->at != '\t')
            return "text cannot hold a control character";
        const size_t size = utf8_character_size(
            (struct bytes){(const uint8_t *)scan->at, (size_t)(scan->end - scan->at)});
        if (!size)
            return "the text is not UTF-8; save it as UTF-8";
        scan->at += size;
    }
    scan->at++;
    return NULL;
}

static const char *scan_number(struct scan *scan)
{
    const char *digits = scan->at + (*scan->at == '-');
    if (digits[0] == '0' && isdigit((uint8_t)digits[1]))
        return "a number cannot start with 0; decimals take a point, and text takes double quotes";
    scan->at += strspn(scan->at, "0123456789+-.eE");
    return NULL;
}

static const char *scan_word(struct scan *scan)
{
    static const char *const literals[] = {"true", "false", "null"};
    struct bytes word = {(const uint8_t *)scan->at, 0};
    while (isalnum(word.data[word.size]) || word.data[word.size] == '_')
        word.size++;
    for (size_t i = 0; i < COUNT_OF(literals); i++) {
        if (!text_is(word, literals[i]))
            continue;
        if (!starts_with(scan->at, literals[i]))
            return "true, false and null are written in lower case";
        scan->at += word.size;
        return NULL;
    }
    if (text_is(word, "nan") || text_is(word, "infinity"))
        return "a number must be finite";
    if (text_is(word, "none"))
        return "write null for None";
    return "keys and text need double quotes, which a shell may have removed";
}

static const char *stray_character_cause(const char *at)
{
    if (*at == '\'')
        return "use double quotes, not single quotes";
    if (*at == '/' || *at == '#')
        return "JSON has no comments; a key that starts with _ can hold one";
    if (*at == '`')
        return "remove the Markdown fence around it";
    if (*at == '.' || *at == '+')
        return "a number starts with a digit or a minus sign, as in 0.5";
    if (starts_with(at, "\u201c") || starts_with(at, "\u201d") || starts_with(at, "\u201e") ||
        starts_with(at, "\u2018") || starts_with(at, "\u2019"))
        return "use straight double quotes, not curly quotes";
    if (starts_with(at, "\u00a0"))
        return "this is a no-break space; use a plain one";
    if (starts_with(at, "\u2212") || starts_with(at, "\u2013"))
        return "use a plain hyphen as the minus sign";
    return "this character does not belong here";
}

static const char *scan_token(struct scan *scan)
{
    const uint8_t first = (uint8_t)*scan->at;
    if (first == '"')
        return scan_string(scan);
    if (first == '-' || isdigit(first))
        return scan_number(scan);
    if (first == '_' || isalpha(first))
        return scan_word(scan);

    if (first == '[' || first == '{') {
        if (++scan->depth > DEEPEST_NESTING)
            return "it is nested too deeply";
    } else if (first == ']' || first == '}') {
        scan->depth--;
    } else if (first == ',') {
        const char next = *skip_spaces(scan->at + 1);
        if (next == ']' || next == '}')
            return "remove the trailing comma";
    } else if (first != ':') {
        return stray_character_cause(scan->at);
    }
    scan->at++;
    return NULL;
}

static const char *scan_tokens(struct scan *scan)
{
    for (scan->at = skip_spaces(scan->at); scan->at < scan->end; scan->at = skip_spaces(scan->at)) {
        const char *cause = scan_token(scan);
        if (cause)
            return cause;
    }
    return scan->depth > 0 ? "it ends before a closing bracket or brace" : NULL;
}

/* Why cJSON stopped at `at`, among tokens that are each well formed. */
static const char *structure_cause(const char *text, const char *at)
{
    if (!*skip_spaces(text))
        return "it is empty";
    /* Where a key should be, cJSON stops one byte late. */
    if (at - text >= 3 && isdigit((uint8_t)at[-1]) && at[-2] == ',' && isdigit((uint8_t)at[-3]))
        return "decimals take a point, not a comma, and a list takes brackets";
    return "a comma, colon, bracket or value is missing or out of place";
}

static void fail_at_position(const char *text, const char *at, const char *cause,
                             struct error *error)
{
    size_t line = 1, column = 1;
    for (; text < at; text++) {
        if (*text == '\n') {
            line++;
            column = 1;
        } else if ((*text & 0xc0) != 0x80) {
            column++;
        }
    }
    fail(error, ERROR_BAD_SPEC, "invalid JSON at line %zu, column %zu: %s", line, column, cause);
}

static cJSON *parse_terminated(const char *text, size_t size, struct error *error)
{
    struct scan scan = {text, text + size, 0};
    const bool utf16 = size >= 2 && (!text[0] || !text[1] || starts_with(text, "\xff\xfe") ||
                                     starts_with(text, "\xfe\xff"));
    const char *cause = utf16 ? "it looks like UTF-16; save it as UTF-8" : scan_tokens(&scan);
    if (cause) {
        fail_at_position(text, scan.at, cause, error);
        return NULL;
    }

    const char *stop = text;
    pthread_mutex_lock(&parser_lock);
    cJSON *value = cJSON_ParseWithLengthOpts(text, size + 1, &stop, false);
    pthread_mutex_unlock(&parser_lock);
    if (value && !*skip_spaces(stop))
        return value;
    cause = value ? "there is more after the end of the value" : structure_cause(text, stop);
    fail_at_position(text, skip_spaces(stop), cause, error);
    cJSON_Delete(value);
    return NULL;
}

cJSON *json_parse(struct bytes text, struct error *error)
{
    text = json_without_bom(text);
    /* Some versions of cJSON read one byte past a text that is cut short. */
    char *terminated = calloc(text.size + 1, 1);
    if (!terminated) {
        fail_out_of_memory(error);
        return NULL;
    }
    if (text.size)
        memcpy(terminated, text.data, text.size);
    cJSON *value = parse_terminated(terminated, text.size, error);
    free(terminated);
    return value;
}

struct bytes json_without_bom(struct bytes text)
{
    const bool marked = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;
    return marked ? (struct bytes){text.data + 3, text.size - 3} : text;
}

cJSON *json_add(cJSON *parent, const char *name, cJSON *item, bool *failed)
{
    if (name ? cJSON_AddItemToObject(parent, name, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    *failed = true;
    return NULL;
}
