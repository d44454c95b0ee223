#include "codec/helper/program/tiff/directory.h"

/* Enough for any pyramid of reduced copies. */
enum { MOST_SKIPPED = 32 };

static bool is_page(TIFF *tiff)
{
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

static void forget_flaws(struct tiff_file *file)
{
    file->cut = file->lost_palette = false;
    file->complaint[0] = '\0';
}

enum directory_move directory_next_page(struct tiff_file *file, size_t most_directories)
{
    for (size_t i = 0; i < most_directories; i++) {
        forget_flaws(file);
        if (TIFFLastDirectory(file->tiff))
            return MOVED_TO_END;
        /* libtiff only warns of a link back to an earlier directory, which loses nothing. */
        if (!TIFFReadDirectory(file->tiff))
            return file->cut || file->complaint[0] ? MOVED_TO_DOUBT : MOVED_TO_END;
        if (is_page(file->tiff))
            return MOVED_TO_PAGE;
    }
    return MOVED_TO_DOUBT;
}

static bool move_to_first_page(struct tiff_file *file)
{
    return is_page(file->tiff) || directory_next_page(file, MOST_SKIPPED) == MOVED_TO_PAGE ||
           TIFFSetDirectory(file->tiff, 0);
}

bool directory_open(struct tiff_file *file, uint64_t place, struct error *error)
{
    /* "m" reads instead of mapping, "O" leaves the table of strips until it is needed, and "h" does
     * not read the first directory. */
    const bool opened = place
                            ? tiff_file_open(file, "rmOh") && TIFFSetSubDirectory(file->tiff, place)
                            : tiff_file_open(file, "rmO") && move_to_first_page(file);
    if (!opened || file->lost_palette)
        return tiff_file_fail(file, error);
    /* Any other tag that libtiff could not read is one that the pixels do not need. */
    forget_flaws(file);
    return true;
}

/* Looks in a second handle, since moving on would free the first one's profile. */
bool directory_has_more_pages(const struct tiff_file *file)
{
    if (TIFFLastDirectory(file->tiff))
        return false;
    struct tiff_file other = {.size = file->size};
    const bool found = directory_open(&other, 0, &(struct error){0}) &&
                       directory_next_page(&other, MOST_SKIPPED) != MOVED_TO_END;
    if (other.tiff)
        TIFFClose(other.tiff);
    return found;
}
