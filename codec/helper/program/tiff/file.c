#include "codec/helper/program/tiff/file.h"

#include <stdio.h>

#include "codec/helper/program/task.h"

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t size)
{
    struct tiff_file *file = handle;
    const size_t count = file->made ? 0 : channel_read(file->position, out, (size_t)size);
    file->cut |= count < (size_t)size;
    file->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t handle, void *bytes, tmsize_t size)
{
    struct tiff_file *file = handle;
    if (!file->made || file->position + (size_t)size > file->capacity)
        return -1;
    /* libtiff seeks past the end to align a directory. */
    if (file->position > file->size)
        memset(file->made + file->size, 0, file->position - file->size);
    memcpy(file->made + file->position, bytes, (size_t)size);
    file->position += (size_t)size;
    file->size = MAX(file->size, file->position);
    return size;
}

enum { HEADER_BYTES = 8 };

static toff_t with_gap(const struct tiff_file *file, uint64_t position)
{
    return position < HEADER_BYTES ? position : position + file->gap;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    struct tiff_file *file = handle;
    const toff_t start = whence == SEEK_CUR ? file->position : whence == SEEK_END ? file->size : 0;
    const toff_t target = with_gap(file, start) + offset;
    file->position = target < HEADER_BYTES ? target : target - file->gap;
    return target;
}

static toff_t size_of(thandle_t handle)
{
    const struct tiff_file *file = handle;
    return with_gap(file, file->size);
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static int note_error(TIFF *tiff, void *context, const char *module, const char *format,
                      va_list arguments)
{
    (void)tiff, (void)module;
    struct tiff_file *file = context;
    if (!file->complaint[0])
        vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
    return true;
}

/* Fax and JPEG data that ends early is only a warning, and libtiff makes up the rest. */
static int note_warning(TIFF *tiff, void *context, const char *module, const char *format,
                        va_list arguments)
{
    (void)tiff, (void)module;
    struct tiff_file *file = context;
    char text[sizeof file->complaint];
    vsnprintf(text, sizeof text, format, arguments);
    file->lost_palette |= file->cut && strstr(text, "ColorMap");
    if (!file->complaint[0] && (strstr(text, "Premature EOF") || strcasestr(text, "premature end")))
        memcpy(file->complaint, text, sizeof text);
    return true;
}

bool tiff_file_open(struct tiff_file *file, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return false;
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, file);
    file->tiff = TIFFClientOpenExt("TIFF", mode, file, read_bytes, write_bytes, seek, close_nothing,
                                   size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return file->tiff != NULL;
}

bool tiff_file_fail(const struct tiff_file *file, struct error *error)
{
    if (file->cut)
        return fail_cut_short(error, "TIFF");
    return fail_damaged(error, "TIFF", file->complaint[0] ? file->complaint : "libtiff refuses it");
}
