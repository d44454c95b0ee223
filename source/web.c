/* A web source's settings and its idle connections. transfer.c makes each request. */
#include "source/web.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "source/transfer.h"

enum {
    MOST_IDLE_HANDLES = 64,
    CONNECT_SECONDS = 5,
    /* An origin is given up once it has sent under SLOW_RATE bytes a second for this long. */
    SLOW_SECONDS = 10,
    SLOW_RATE = 4096,
};

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

struct web {
    struct source source;
    char *base_url;                    /* Ends with a slash. */
    char *authorities;                 /* A file of certificates, or NULL for the system's. */
    char *scope, *key_id, *secret_key; /* NULL unless requests are signed. */
    struct curl_slist *headers;        /* Handles borrow them. */

    pthread_mutex_t lock; /* Guards the rest. */
    /* Each handle keeps its connection. The last is used first, as the likeliest to be open. */
    CURL *idle[MOST_IDLE_HANDLES];
    size_t idle_count;
};

#define SET(option, value) (libcurl.easy_setopt(handle, CURLOPT_##option, value) == CURLE_OK)

/* Naming an encoding has libcurl undo any, such as that of a file which was stored compressed.
 * Handles are not copied from a model, since libcurl 7.88 leaves AWS_SIGV4 out of a copy. */
static CURL *make_handle(const struct web *web)
{
    CURL *handle = libcurl.easy_init();
    if (handle && SET(NOSIGNAL, 1L) && SET(USERAGENT, "blurd/" BLURD_VERSION) &&
        SET(ACCEPT_ENCODING, "identity") && SET(BUFFERSIZE, (long)(64 * KIB)) &&
        SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS) && SET(LOW_SPEED_TIME, (long)SLOW_SECONDS) &&
        SET(LOW_SPEED_LIMIT, (long)SLOW_RATE) && SET(TCP_KEEPALIVE, 1L) &&
        SET(HTTPHEADER, web->headers) && (!web->authorities || SET(CAINFO, web->authorities)) &&
        (!web->scope || (SET(AWS_SIGV4, web->scope) && SET(USERNAME, web->key_id) &&
                         SET(PASSWORD, web->secret_key))))
        return handle;
    libcurl.easy_cleanup(handle);
    return NULL;
}

/* NULL without memory. */
static CURL *take_handle(struct web *web)
{
    pthread_mutex_lock(&web->lock);
    CURL *handle = web->idle_count > 0 ? web->idle[--web->idle_count] : NULL;
    pthread_mutex_unlock(&web->lock);
    return handle ? handle : make_handle(web);
}

static void give_handle_back(struct web *web, CURL *handle)
{
    pthread_mutex_lock(&web->lock);
    const bool kept = web->idle_count < MOST_IDLE_HANDLES;
    if (kept)
        web->idle[web->idle_count++] = handle;
    pthread_mutex_unlock(&web->lock);
    if (!kept)
        libcurl.easy_cleanup(handle);
}

static bool request(struct web *web, enum transfer_method method, struct source_read *read,
                    struct error *error)
{
    char *url = source_path_url(web->base_url, read->path->text);
    CURL *handle = url ? take_handle(web) : NULL;
    const bool ok =
        handle ? transfer_run(handle, method, url, read, error) : fail_out_of_memory(error);
    if (handle)
        give_handle_back(web, handle);
    free(url);
    return ok;
}

static bool look(struct source *source, struct source_read *read, struct error *error)
{
    return request((struct web *)source, TRANSFER_HEAD, read, error);
}

static bool read_file(struct source *source, struct source_read *read, struct error *error)
{
    return request((struct web *)source, TRANSFER_GET, read, error);
}

static void close_web(struct source *source)
{
    struct web *web = (struct web *)source;
    while (web->idle_count > 0)
        libcurl.easy_cleanup(web->idle[--web->idle_count]);
    libcurl.slist_free_all(web->headers);
    free(web->base_url);
    free(web->authorities);
    free(web->scope);
    free(web->key_id);
    free(web->secret_key);
    free(web);
}

/* Were the host missing, a caller's path would become the host. */
static bool set_base_url(struct web *web, const char *text, struct error *error)
{
    CURLU *url = libcurl.url();
    const bool sound = url && libcurl.url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    libcurl.url_cleanup(url);
    if (!sound || strpbrk(text, "?#"))
        return fail(error, ERROR_BAD_SPEC, "its URL must have a host, and no space, ? or #");
    web->base_url = text_format("%s%s", text, text[strlen(text) - 1] == '/' ? "" : "/");
    return web->base_url || fail_out_of_memory(error);
}

static bool add_header(struct web *web, const char *name, const char *value)
{
    char *line = text_format("%s: %s", name, value);
    struct curl_slist *headers = line ? libcurl.slist_append(web->headers, line) : NULL;
    free(line);
    if (headers)
        web->headers = headers;
    return headers != NULL;
}

/* S3 requires the hash of a request's body, which older versions of libcurl do not send. */
static bool set_signing(struct web *web, const struct web_options *options)
{
    web->scope = text_format("aws:amz:%s:s3", options->region);
    web->key_id = strdup(options->key_id);
    web->secret_key = strdup(options->secret_key);
    return web->scope && web->key_id && web->secret_key &&
           add_header(web, "x-amz-content-sha256", SHA256_OF_NOTHING) &&
           (!options->session_token ||
            add_header(web, "x-amz-security-token", options->session_token));
}

/* The first handle is made at once, to show that libcurl takes the options. */
static bool set_options(struct web *web, const struct web_options *options, struct error *error)
{
    const char *authorities = getenv("SSL_CERT_FILE");
    if (authorities && *authorities) {
        web->authorities = strdup(authorities);
        if (!web->authorities)
            return fail_out_of_memory(error);
    }
    if (options->key_id && !set_signing(web, options))
        return fail_out_of_memory(error);
    CURL *handle = make_handle(web);
    if (!handle)
        return fail(error, ERROR_BAD_SPEC, "libcurl refuses an option; blurd needs 7.75 or newer");
    give_handle_back(web, handle);
    return true;
}

struct source *web_open(const struct web_options *options, struct error *error)
{
    if (!libcurl_load(error))
        return NULL;
    struct web *web = malloc(sizeof *web);
    if (!web) {
        fail_out_of_memory(error);
        return NULL;
    }
    *web = (struct web){.source = {look, read_file, close_web, .is_remote = true},
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    if (set_base_url(web, options->base_url, error) && set_options(web, options, error))
        return &web->source;
    close_web(&web->source);
    return NULL;
}
