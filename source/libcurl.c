#include "source/libcurl.h"

#include <dlfcn.h>

struct libcurl libcurl;

bool libcurl_load(struct error *error)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    bool found = library != NULL;
#define FIND(name) found = found && (libcurl.name = dlsym(library, "curl_" #name));
    LIBCURL_FUNCTIONS(FIND)
    if (!found)
        return fail(error, ERROR_BAD_SPEC, "it needs libcurl: %s", dlerror());
    return libcurl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ||
           fail(error, ERROR_INTERNAL, "libcurl cannot start");
}
