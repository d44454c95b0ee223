#include "core/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/utf8.h"

enum { DEEPEST_NESTING = 32, NUMBER_COPY_BYTES = 64 };
/* A millisecond or less of parsing lies between two calls of work_continue(). */
enum { CHECK_EVERY_BLOCKS = 4096 };

/* Where cJSON's allocations go during json_parse_in(). A tree from malloc would be a great many
 * small blocks, which stay resident in the thread's own heap after they are freed. */
struct tree_space {
    struct host_arena *arena;
    struct error *error;
    uint8_t *next; /* The unused part of the newest block, of `left` bytes. */
    size_t left;
    uint8_t *latest; /* The last allocation, which ends at `next`; or NULL. */
    size_t blocks;
    bool failed;
};
static _Thread_local struct tree_space *current_space;

static bool add_space(struct tree_space *space, size_t bytes)
{
    space->next = host_arena_alloc(space->arena, bytes, space->error);
    space->left = space->next ? bytes : 0;
    space->failed |= !space->next;
    return space->next != NULL;
}

static void *allocate_for_cjson(size_t bytes)
{
    struct tree_space *space = current_space;
    if (!space)
        return malloc(bytes);
    /* cJSON has no way to be stopped but a failed allocation. */
    if (++space->blocks % CHECK_EVERY_BLOCKS == 0 && !work_continue(space->arena->work)) {
        fail_stopped(space->error);
        space->failed = true;
        return NULL;
    }
    bytes = round_up(bytes, _Alignof(cJSON));
    /* The first block is sized for the whole tree, so only a very long number needs another. */
    if (bytes > space->left && !add_space(space, MAX(bytes, 4 * KIB)))
        return NULL;
    space->latest = space->next;
    space->next += bytes;
    space->left -= bytes;
    return space->latest;
}

/* Some versions of cJSON copy each number and free the copy at once, so that space is used again.
 * Anything else stays until the arena is freed. */
static void free_for_cjson(void *block)
{
    struct tree_space *space = current_space;
    if (!space) {
        free(block);
    } else if (block && block == space->latest && !space->failed) {
        space->left += (size_t)(space->next - space->latest);
        space->next = space->latest;
        space->latest = NULL;
    }
}

/* The hooks are global, so they must be set before any thread starts. */
__attribute__((constructor)) static void set_cjson_hooks(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate_for_cjson, free_for_cjson});
}

/* A look at the text before cJSON parses it. It refuses what cJSON would silently misread, names
 * the commonest mistakes, and measures the tree. cJSON checks the grammar. */
struct scan {
    const char *at;
    const char *end; /* Points at a NUL. */
    bool in_string;
    int depth;
    size_t tree_bytes; /* At least the size of the tree so far. */
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* This and the next function return what is wrong with the character at scan->at, or NULL. */
static const char *check_in_string(struct scan *scan)
{
    const char *at = scan->at;
    if ((uint8_t)*at < ' ' && *at != '\t')
        return "text cannot hold a line break or a control character; is a quote missing?";
    /* cJSON would end the string at either of these. */
    if (at[0] == '\\' && at[1] == 'u' &&
        (strspn(at + 2, "0123456789abcdefABCDEF") < 4 || strncmp(at + 2, "0000", 4) == 0))
        return "\\u needs four hexadecimal digits, and text cannot hold a NUL";
    if (at[0] == '\\' && (at[1] == '\\' || at[1] == '"')) {
        scan->at++;
        scan->tree_bytes++;
    }
    scan->in_string = *at != '"';
    return NULL;
}

static const char *check_outside_strings(struct scan *scan, const char *start)
{
    const char *at = scan->at;
    switch (*at) {
    case '"':
        scan->in_string = true;
        scan->tree_bytes += 1 + _Alignof(cJSON);
        return NULL;
    case '[':
    case '{':
        scan->tree_bytes += sizeof(cJSON);
        return ++scan->depth > DEEPEST_NESTING ? "it is nested too deeply" : NULL;
    case ']':
    case '}':
        scan->depth--;
        return NULL;
    case ',':
        scan->tree_bytes += sizeof(cJSON);
        at = skip_spaces(at + 1);
        return *at == ']' || *at == '}' ? "remove the trailing comma" : NULL;
    case '0':
        /* cJSON would read [0,05], written with a decimal comma, as the pair 0 and 5. */
        return isdigit((uint8_t)at[1]) && at > start && at[-1] == ','
                   ? "a number cannot start with 0; decimals take a point"
                   : NULL;
    case '\'':
        return "use double quotes, not single quotes";
    case '/':
    case '#':
        return "JSON has no comments; a key that starts with _ can hold one";
    default:
        return NULL;
    }
}

/* Returns the first fault, with scan->at on it; or NULL. */
static const char *scan_text(struct scan *scan)
{
    for (const char *start = scan->at; scan->at < scan->end;) {
        const struct bytes rest = {(const uint8_t *)scan->at, (size_t)(scan->end - scan->at)};
        const size_t size = rest.data[0] < 0x80 ? 1 : utf8_character_size(rest);
        if (size == 0 || rest.data[0] == '\0')
            return "this is a NUL, or is not UTF-8; save the text as UTF-8";
        scan->tree_bytes += scan->in_string ? size : 0;
        const char *cause =
            scan->in_string ? check_in_string(scan) : check_outside_strings(scan, start);
        if (cause)
            return cause;
        scan->at += size;
    }
    return NULL;
}

static void fail_at_position(const char *text, const char *at, const char *cause,
                             struct error *error)
{
    size_t line = 1, column = 1;
    for (; text < at; text++) {
        if (*text == '\n') {
            line++;
            column = 1;
        } else if ((*text & 0xc0) != 0x80) { /* Counts characters, not bytes. */
            column++;
        }
    }
    fail(error, ERROR_BAD_SPEC, "invalid JSON at line %zu, column %zu: %s", line, column, cause);
}

/* `text` is followed by a NUL, since some versions of cJSON read one byte past a text that is cut
 * short. With a NULL `space`, the tree comes from malloc. */
static cJSON *parse_terminated(const char *text, size_t size, struct tree_space *space,
                               struct error *error)
{
    struct scan scan = {text, text + size, .tree_bytes = sizeof(cJSON)};
    const char *cause = scan_text(&scan);
    if (cause) {
        fail_at_position(text, scan.at, cause, error);
        return NULL;
    }
    if (space && !add_space(space, scan.tree_bytes + NUMBER_COPY_BYTES))
        return NULL;

    const char *stop = text;
    /* Threads may parse at once, as long as none calls cJSON_GetErrorPtr(). */
    current_space = space;
    cJSON *value = cJSON_ParseWithLengthOpts(text, size + 1, &stop, true);
    current_space = NULL;
    if (value || (space && space->failed))
        return value;
    cause = *skip_spaces(text)
                ? "a double quote, comma, colon, bracket or value is missing or out of place"
                : "it is empty";
    fail_at_position(text, stop, cause, error);
    return NULL;
}

cJSON *json_parse(struct bytes text, struct error *error)
{
    struct host_arena scratch = {0};
    text = json_without_bom(text);
    const char *copy = host_arena_copy_text(&scratch, text, error);
    cJSON *value = copy ? parse_terminated(copy, text.size, NULL, error) : NULL;
    host_arena_free(&scratch);
    return value;
}

cJSON *json_parse_in(struct host_arena *arena, struct bytes text, struct error *error)
{
    struct tree_space space = {.arena = arena, .error = error};
    text = json_without_bom(text);
    const char *copy = host_arena_copy_text(arena, text, error);
    return copy ? parse_terminated(copy, text.size, &space, error) : NULL;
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
