/* Finds a TIFF's pages among its directories, which may also hold thumbnails and masks. */
#pragma once

#include "codec/helper/program/tiff/file.h"

/* Opens the file for reading, at the directory that starts at `place`, or at the first page if that
 * is 0. The caller closes file->tiff if it is set, even after a failure. */
bool directory_open(struct tiff_file *file, uint64_t place, struct error *error);

enum directory_move {
    MOVED_TO_PAGE,
    MOVED_TO_END,
    MOVED_TO_DOUBT, /* Damage, which tiff_file_fail() tells of; or too many other directories. */
};

enum directory_move directory_next_page(struct tiff_file *file, size_t most_directories);

/* Whether a page may follow the first, at which the file is open. One that was cut off counts. */
bool directory_has_more_pages(const struct tiff_file *file);
