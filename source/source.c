#include "source/source.h"

#include <string.h>

#include "core/text.h"
#include "source/folder.h"
#include "source/s3.h"
#include "source/web.h"

struct source *source_open(const char *place, struct error *error)
{
    struct bytes rest = text_of(place);
    if (text_skip(&rest, "http://") || text_skip(&rest, "https://"))
        return web_open(&(struct web_options){.base_url = place}, error);
    if (text_skip(&rest, "s3://"))
        return s3_open((const char *)rest.data, error);
    if (!strstr(place, "://"))
        return folder_open(place, error);
    fail(error, ERROR_BAD_SPEC, "a place is a folder, or starts with http://, https:// or s3://");
    return NULL;
}

bool fail_no_such_file(struct error *error)
{
    return fail(error, ERROR_NOT_FOUND, "the source has no such file");
}

bool fail_source_too_slow(struct error *error)
{
    return fail(error, ERROR_SOURCE_UNAVAILABLE, "the source is too slow to give the file");
}
