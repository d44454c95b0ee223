#include "config/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

#define LARGEST_FILE (16 * MIB)

/* Reads to the end instead of asking for a size, so that pipes and /proc work too. */
char *small_file_read(const char *path, size_t *size, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    char *data = file ? malloc(LARGEST_FILE + 1) : NULL;
    *size = data ? fread(data, 1, LARGEST_FILE + 1, file) : 0;
    bool ok = data && !ferror(file);
    if (!ok)
        fail(error, ERROR_BAD_SPEC, "cannot be read: %s", strerror(errno));
    else if (*size > LARGEST_FILE)
        ok = fail(error, ERROR_BAD_SPEC, "is larger than %zu MiB", LARGEST_FILE / MIB);
    if (file)
        fclose(file);
    char *fitted = ok ? realloc(data, *size + 1) : NULL;
    if (ok && !fitted)
        fail_out_of_memory(error);
    if (!fitted)
        free(data);
    return fitted;
}

/* Converts into `text`, which has room for `room` bytes; returns its size, or SIZE_MAX. */
static size_t from_utf16(struct bytes file, char *text, size_t room)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return SIZE_MAX;
    char *in = (char *)file.data, *out = text;
    const size_t result = iconv(converter, &in, &file.size, &out, &room);
    iconv_close(converter);
    return result == SIZE_MAX ? SIZE_MAX : (size_t)(out - text);
}

/* Windows PowerShell and Notepad write UTF-16 with a byte-order mark. Nothing else is detected.
 * Other files are not checked as UTF-8 here, since a key file's comments may be in any code page.
 */
char *text_file_decode(struct bytes file, struct error *error)
{
    const size_t room = 2 * file.size;
    char *text = calloc(room + 1, 1);
    if (!text) {
        fail_out_of_memory(error);
        return NULL;
    }
    text_skip(&file, "\xef\xbb\xbf");
    size_t size = file.size;
    struct bytes mark = file;
    if (text_skip(&mark, "\xff\xfe") || text_skip(&mark, "\xfe\xff"))
        size = from_utf16(file, text, room);
    else
        memcpy(text, file.data, size);
    if (strlen(text) == size)
        return text;
    free(text);
    fail(error, ERROR_BAD_SPEC, "is not text, or is UTF-16 that cannot be read; save it as UTF-8");
    return NULL;
}

char *text_file_read(const char *path, struct error *error)
{
    size_t size;
    char *data = small_file_read(path, &size, error);
    char *text = data ? text_file_decode((struct bytes){(const uint8_t *)data, size}, error) : NULL;
    free(data);
    return text;
}
