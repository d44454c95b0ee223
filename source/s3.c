#include "source/s3.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "source/web.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_."

/* Deployment templates leave variables empty. */
static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static char *bucket_url(struct bytes bucket, const char *region, const char *endpoint)
{
    const int size = (int)bucket.size;
    if (endpoint)
        return text_format("%s%s%.*s", endpoint, endpoint[strlen(endpoint) - 1] == '/' ? "" : "/",
                           size, bucket.data);
    const char *domain = strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    /* Amazon's certificates cover only one more level of names. */
    if (memchr(bucket.data, '.', bucket.size))
        return text_format("https://s3.%s.%s/%.*s", region, domain, size, bucket.data);
    return text_format("https://%.*s.s3.%s.%s", size, bucket.data, region, domain);
}

static bool check_parts(struct bytes bucket, const char *region, const char *endpoint,
                        struct error *error)
{
    if (bucket.size == 0 || strspn((const char *)bucket.data, NAME_CHARACTERS) != bucket.size)
        return fail(error, ERROR_BAD_SPEC, "a bucket's name must follow s3://");
    if (region[strspn(region, NAME_CHARACTERS)] != '\0')
        return fail(error, ERROR_BAD_SPEC, "AWS_REGION must be a name such as eu-west-1");
    struct bytes host = text_of(endpoint ? endpoint : "");
    return !endpoint ||
           ((text_skip(&host, "http://") || text_skip(&host, "https://")) && host.size > 0) ||
           fail(error, ERROR_BAD_SPEC, "AWS_ENDPOINT_URL must be an http:// or https:// URL");
}

char *s3_base_url(const char *place, const char *region, const char *endpoint, struct error *error)
{
    const struct bytes bucket = {(const uint8_t *)place, strcspn(place, "/")};
    if (!check_parts(bucket, region, endpoint, error))
        return NULL;
    char *start = bucket_url(bucket, region, endpoint);
    char *url = start ? source_path_url(start, place + bucket.size) : NULL;
    free(start);
    if (!url)
        fail_out_of_memory(error);
    return url;
}

struct source *s3_open(const char *place, struct error *error)
{
    struct web_options options = {
        .region = variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", "us-east-1")),
        .key_id = variable_or("AWS_ACCESS_KEY_ID", NULL),
        .secret_key = variable_or("AWS_SECRET_ACCESS_KEY", NULL),
        .session_token = variable_or("AWS_SESSION_TOKEN", NULL),
    };
    if (!options.key_id != !options.secret_key) {
        fail(error, ERROR_BAD_SPEC,
             "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither for an open bucket");
        return NULL;
    }
    const char *endpoint =
        variable_or("AWS_ENDPOINT_URL_S3", variable_or("AWS_ENDPOINT_URL", NULL));
    char *url = s3_base_url(place, options.region, endpoint, error);
    options.base_url = url;
    struct source *source = url ? web_open(&options, error) : NULL;
    free(url);
    return source;
}
