/* A path that is accepted stays within its source, and survives being spelt for an origin. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "source/path.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_stays_within(struct source_path path)
{
    for (size_t size = strlen(path.text), before = SIZE_MAX; size < before;) {
        assert(path.text[0] != '.' && !memmem(path.text, size, "/.", 2) &&
               !memmem(path.text, size, "\\.", 2));
        before = size;
        size = text_unescape((uint8_t *)path.text, size).size;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source_path path, again;
    struct error error = {0};
    if (!source_path_read(&path, (struct bytes){data, size}, &error)) {
        assert(error.code == ERROR_BAD_REQUEST);
        return 0;
    }
    assert(path.text[0] != '\0' && path.text[0] != '/');
    check_stays_within(path);

    char *url = source_path_url("", path.text);
    assert(url && !strpbrk(url, "?#@:;+\\ \r\n"));
    const bool read = source_path_read(&again, text_of(url), &error);
    assert(read && strcmp(again.text, path.text) == 0);
    free(url);
    return 0;
}
