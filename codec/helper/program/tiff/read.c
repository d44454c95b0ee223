/* The first page of a TIFF or BigTIFF, by libtiff. */
#include <stdlib.h>

#include "codec/helper/program/formats.h"
#include "codec/helper/program/inks.h"
#include "codec/helper/program/task.h"
#include "codec/helper/program/tiff/rows.h"

/* Enough for any pyramid of reduced copies. */
enum { MOST_SKIPPED = 32 };

/* Not a thumbnail or a mask. */
static bool is_page(TIFF *tiff)
{
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

static bool move_to_next_page(TIFF *tiff)
{
    for (int i = 0; i < MOST_SKIPPED && !TIFFLastDirectory(tiff) && TIFFReadDirectory(tiff); i++)
        if (is_page(tiff))
            return true;
    return false;
}

static bool open_first_page(struct tiff_file *file, struct error *error)
{
    /* "m" reads instead of mapping, and "O" leaves the table of strips until it is needed. */
    const bool opened =
        tiff_file_open(file, "rmO") &&
        (is_page(file->tiff) || move_to_next_page(file->tiff) || TIFFSetDirectory(file->tiff, 0));
    if (!opened || file->lost_palette)
        return tiff_file_fail(file, error);
    /* Any other tag that libtiff could not read is one that the pixels do not need. */
    file->cut = false;
    file->complaint[0] = '\0';
    return true;
}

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

/* Looks in a second handle, since moving on would free the first one's profile. A page that was cut
 * off counts too. */
static bool has_more_pages(const struct tiff_file *file)
{
    if (TIFFLastDirectory(file->tiff))
        return false;
    struct tiff_file other = {.size = file->size};
    const bool found = open_first_page(&other, &(struct error){0}) && move_to_next_page(other.tiff);
    if (other.tiff)
        TIFFClose(other.tiff);
    return found || other.cut;
}

static bool describe(const struct tiff_file *file, const struct page *page)
{
    TIFF *tiff = file->tiff;
    const struct bytes profile = profile_of(tiff);
    const size_t blocks = page->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const size_t tables = TASK_BASE_BYTES / 2 + blocks * 4 * sizeof(uint64_t);
    uint16_t orientation = 0;
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
    const struct helper_description description = {
        .orientation = orientation <= 8 ? orientation : 0,
        .remarks = is_stack(tiff) || has_more_pages(file) ? HELPER_MORE_PICTURES : 0,
        .density = read_density(tiff),
        .usual_bytes = tables + rows_bytes(page, file->size, false),
        .worst_bytes = tables + rows_bytes(page, file->size, true),
    };
    return page->colours == 4 ? inks_describe(description, page->shape, profile)
                              : task_describe(description, page->shape, profile);
}

bool tiff_read(const struct helper_request *request, struct error *error)
{
    if (page_is_camera_raw())
        return fail_camera_raw(error);
    struct tiff_file file = {.size = request->input_bytes};
    struct page page;
    bool done = open_first_page(&file, error) && page_read(&page, file.tiff, error);
    if (done && request->task == HELPER_DESCRIBE)
        done = describe(&file, &page);
    else if (done)
        done = task_begin_frame(request, page.shape, 0, error) &&
               rows_send(&file, &page, profile_of(file.tiff), error);
    if (file.tiff)
        TIFFClose(file.tiff);
    return done;
}
