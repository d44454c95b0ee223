/* The pages of a TIFF or BigTIFF, by libtiff. */
#include <stdlib.h>

#include "codec/helper/program/formats.h"
#include "codec/helper/program/inks.h"
#include "codec/helper/program/task.h"
#include "codec/helper/program/tiff/directory.h"
#include "codec/helper/program/tiff/rows.h"

static struct bytes profile_of(TIFF *tiff)
{
    uint32_t size = 0;
    const uint8_t *data = NULL;
    TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &data);
    return (struct bytes){data, size};
}

static struct density read_density(TIFF *tiff)
{
    float x = 0, y = 0;
    uint16_t unit = RESUNIT_INCH;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y);
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    if (unit == RESUNIT_NONE)
        return (struct density){0};
    return density_of(x, y, unit == RESUNIT_CENTIMETER ? 0.01 : METRES_PER_INCH);
}

/* Microscopy programs may describe only a stack's first slice, and store the others after it. */
static bool is_stack(TIFF *tiff)
{
    enum { METAMORPH_PLANES_TAG = 33629 };
    static const char imagej_count[] = "\nimages=";
    const char *text = "";
    uint32_t depth = 1, planes = 1;
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    TIFFGetField(tiff, METAMORPH_PLANES_TAG, &planes, &(void *){NULL});
    const char *count = strstr(text, "ImageJ=") ? strstr(text, imagej_count) : NULL;
    return depth > 1 || planes > 1 ||
           (count && strtol(count + strlen(imagej_count), NULL, 10) > 1) ||
           strstr(text, "\"truncated\": true"); /* Python's tifffile. */
}

static bool describe(const struct tiff_file *file, const struct page *page, uint32_t remarks)
{
    TIFF *tiff = file->tiff;
    const struct bytes profile = profile_of(tiff);
    const size_t blocks = page->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const size_t tables = TASK_BASE_BYTES / 2 + blocks * 4 * sizeof(uint64_t);
    uint16_t orientation = 0, compression = 0;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    if (compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG)
        remarks |= HELPER_JPEG_PAGE;
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
    const struct helper_description description = {
        .orientation = orientation <= 8 ? orientation : 0,
        .remarks = remarks | (is_stack(tiff) ? HELPER_MORE_PICTURES : 0),
        .density = read_density(tiff),
        .usual_bytes = tables + rows_bytes(page, file->size, false),
        .worst_bytes = tables + rows_bytes(page, file->size, true),
    };
    return page->colours == 4 ? inks_describe(description, page->shape, profile)
                              : task_describe(description, page->shape, profile);
}

static bool list_page(struct tiff_file *file, struct error *error)
{
    struct page page;
    if (!page_read(&page, file->tiff, error))
        return false;
    channel_write(&(uint64_t){TIFFCurrentDirOffset(file->tiff)}, sizeof(uint64_t));
    return describe(file, &page, HELPER_PAGED);
}

static bool fail_on_page(struct error *error, size_t number)
{
    return fail(error, error->code, "on page %zu (counted from 0), %s", number, error->detail);
}

/* Goes on past the pages that are wanted, to count them all. */
static bool list_pages(struct tiff_file *file, const struct helper_request *request,
                       struct error *error)
{
    size_t count = 0, listed = 0;
    enum directory_move move = MOVED_TO_PAGE;
    for (; move == MOVED_TO_PAGE; move = directory_next_page(file, SIZE_MAX), count++) {
        if (count == CODEC_MAX_PAGES)
            return fail(error, ERROR_IMAGE_TOO_LARGE, "the TIFF file has over %d pages",
                        CODEC_MAX_PAGES);
        if (count < request->first_page || listed == request->frames)
            continue;
        if (!list_page(file, error))
            return fail_on_page(error, count);
        listed++;
    }
    if (move != MOVED_TO_END && listed < request->frames)
        return tiff_file_fail(file, error) || fail_on_page(error, count);
    const uint64_t end[] = {0, move == MOVED_TO_END ? count : 0};
    channel_write(end, sizeof end);
    return true;
}

static bool read_page(struct tiff_file *file, const struct helper_request *request,
                      struct error *error)
{
    struct page page;
    if (!page_read(&page, file->tiff, error))
        return false;
    if (request->task == HELPER_DESCRIBE)
        return describe(file, &page, directory_has_more_pages(file) ? HELPER_PAGED : 0);
    return task_begin_frame(request, page.shape, 0, error) &&
           rows_send(file, &page, profile_of(file->tiff), error);
}

bool tiff_read(const struct helper_request *request, struct error *error)
{
    if (page_is_camera_raw())
        return fail_camera_raw(error);
    struct tiff_file file = {.size = request->input_bytes};
    const bool done =
        directory_open(&file, request->place, error) &&
        (request->task == HELPER_LIST_PAGES ? list_pages : read_page)(&file, request, error);
    if (file.tiff)
        TIFFClose(file.tiff);
    return done;
}
