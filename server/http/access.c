#include "server/http/access.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "config/text_file.h"
#include "core/text.h"

enum { LONGEST_ITEM = 511 };

/* A key or an origin. Padded with zeros, so that two can be compared in constant time. */
struct item {
    char text[LONGEST_ITEM + 1];
};

struct list {
    struct item *items;
    size_t count;
};

struct access {
    struct list keys, origins;
    bool any_origin;
};

/* False unless `text` is one short word of printable ASCII. */
static bool make_item(struct item *item, struct bytes text)
{
    *item = (struct item){0};
    for (size_t i = 0; i < text.size; i++) {
        if (i == LONGEST_ITEM || !isgraph(text.data[i]))
            return false;
        item->text[i] = (char)text.data[i];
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

static bool add_items(struct list *list, struct bytes text, struct error *error)
{
    while (text.size) {
        const struct bytes word = unquote(text_cut(&text, ','));
        if (word.size == 0)
            continue;
        struct item *items = reallocarray(list->items, list->count + 1, sizeof *items);
        if (!items)
            return fail_out_of_memory(error);
        list->items = items;
        if (!make_item(&items[list->count++], word))
            return fail(error, ERROR_BAD_SPEC,
                        "each item must be up to %d ASCII characters with no spaces", LONGEST_ITEM);
    }
    return true;
}

static bool add_lines(struct list *list, struct bytes text, struct error *error)
{
    const char line_end = memchr(text.data, '\n', text.size) ? '\n' : '\r';
    for (size_t number = 1; text.size; number++) {
        struct bytes line = text_trim(text_cut(&text, line_end));
        if (!text_skip(&line, "#") && !add_items(list, line, error))
            return fail(error, error->code, "line %zu: %s", number, error->detail);
    }
    return true;
}

/* A key setting that holds no key is a mistake, and must not leave the server open to all. */
static bool check_added(const struct list *keys, size_t before, struct error *error)
{
    return keys->count > before || fail(error, ERROR_BAD_SPEC, "holds no key");
}

static bool load_keys(struct list *keys, const struct settings *settings, struct error *error)
{
    if (settings->api_keys &&
        !(add_items(keys, text_of(settings->api_keys), error) && check_added(keys, 0, error)))
        return fail(error, error->code, "api_keys: %s", error->detail);
    if (!settings->api_keys_file)
        return true;
    const size_t before = keys->count;
    char *text = text_file_read(settings->api_keys_file, error);
    const bool ok =
        text && add_lines(keys, text_of(text), error) && check_added(keys, before, error);
    free(text);
    return ok ||
           fail(error, error->code, "api_keys_file %s: %s", settings->api_keys_file, error->detail);
}

/* Browsers leave the scheme's default port out of an Origin header. */
static void drop_default_port(char *origin)
{
    struct bytes scheme = text_of(origin);
    const char *usual = text_skip(&scheme, "https://")  ? ":443"
                        : text_skip(&scheme, "http://") ? ":80"
                                                        : NULL;
    char *port = strrchr(origin, ':');
    if (usual && (strcmp(port, usual) == 0 || strcmp(port, ":") == 0))
        *port = '\0';
}

/* Rewrites a configured origin as a browser would send it, without a last slash or a default port.
 * False if it has a path or a wildcard, since it could then never match. */
static bool tidy_origin(char *origin)
{
    char *host = strstr(origin, "://");
    if (!host)
        return strcmp(origin, "null") == 0;
    host += strlen("://");
    char *end = host + strcspn(host, "/*");
    if (strcmp(end, "/") == 0)
        *end = '\0';
    if (*end != '\0')
        return false;
    drop_default_port(origin);
    return *host != '\0';
}

static bool load_origins(struct access *access, const char *origins, struct error *error)
{
    if (origins && !add_items(&access->origins, text_of(origins), error))
        return fail(error, error->code, "cors_origins: %s", error->detail);
    for (size_t i = 0; i < access->origins.count; i++) {
        char *origin = access->origins.items[i].text;
        if (strcmp(origin, "*") == 0)
            access->any_origin = true;
        else if (!tidy_origin(origin))
            return fail(error, ERROR_BAD_SPEC,
                        "cors_origins must be * or origins such as https://app.example; got \"%s\"",
                        origin);
    }
    return true;
}

struct access *access_create(const struct settings *settings, struct error *error)
{
    struct access *access = calloc(1, sizeof *access);
    if (!access) {
        fail_out_of_memory(error);
        return NULL;
    }
    if (load_keys(&access->keys, settings, error) &&
        load_origins(access, settings->cors_origins, error))
        return access;
    access_destroy(access);
    return NULL;
}

void access_destroy(struct access *access)
{
    if (!access)
        return;
    free(access->keys.items);
    free(access->origins.items);
    free(access);
}

bool access_needs_key(const struct access *access)
{
    return access->keys.count > 0;
}

static bool has_key(const struct list *keys, const struct item *offered)
{
    unsigned matches = 0;
    for (size_t k = 0; k < keys->count; k++) {
        uint8_t difference = 0;
        for (size_t i = 0; i < sizeof offered->text; i++)
            difference |= (uint8_t)(keys->items[k].text[i] ^ offered->text[i]);
        /* An optimisation barrier: otherwise the compiler could stop at the first difference. */
        __asm__ volatile("" : "+r"(difference));
        matches += difference == 0;
    }
    return matches > 0;
}

bool access_authorize(const struct access *access, const char *authorization, struct error *error)
{
    if (!access_needs_key(access))
        return true;
    struct bytes token = text_trim(text_of(authorization ? authorization : ""));
    if (!text_skip(&token, "Bearer "))
        return fail(error, ERROR_UNAUTHORIZED,
                    "this server needs an API key; send the header Authorization: Bearer KEY");
    struct item offered;
    return (make_item(&offered, text_trim(token)) && has_key(&access->keys, &offered)) ||
           fail(error, ERROR_UNAUTHORIZED, "the API key is not one of this server's");
}

const char *access_allow_origin(const struct access *access, const char *origin)
{
    if (access->any_origin)
        return "*";
    struct item asking;
    if (!origin || access->origins.count == 0 || !make_item(&asking, text_of(origin)))
        return NULL;
    drop_default_port(asking.text);
    for (size_t i = 0; i < access->origins.count; i++)
        if (strcasecmp(asking.text, access->origins.items[i].text) == 0)
            return origin;
    return NULL;
}

bool access_varies_by_origin(const struct access *access)
{
    return access->origins.count > 0 && !access->any_origin;
}
