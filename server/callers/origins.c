#include "server/callers/origins.h"

#include <string.h>

#include "core/text.h"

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

bool origins_load(struct origins *origins, const char *setting, struct error *error)
{
    *origins = (struct origins){0};
    if (setting && !word_list_add(&origins->listed, text_of(setting), error))
        return fail(error, error->code, "cors_origins: %s", error->detail);
    for (size_t i = 0; i < origins->listed.count; i++) {
        char *origin = origins->listed.words[i].text;
        if (strcmp(origin, "*") == 0)
            origins->any = true;
        else if (!tidy_origin(origin))
            return fail(error, ERROR_BAD_SPEC,
                        "cors_origins must be * or origins such as https://app.example; got \"%s\"",
                        origin);
    }
    return true;
}

void origins_free(struct origins *origins)
{
    word_list_free(&origins->listed);
}

const char *origins_allow(const struct origins *origins, const char *origin)
{
    if (origins->any)
        return "*";
    struct word asking;
    if (!origin || origins->listed.count == 0 || !word_make(&asking, text_of(origin)))
        return NULL;
    drop_default_port(asking.text);
    for (size_t i = 0; i < origins->listed.count; i++)
        if (strcasecmp(asking.text, origins->listed.words[i].text) == 0)
            return origin;
    return NULL;
}

bool origins_vary(const struct origins *origins)
{
    return origins->listed.count > 0 && !origins->any;
}
