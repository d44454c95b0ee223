/* Decodes a page's strips or tiles, and sends its rows. */
#pragma once

#include "codec/helper/program/tiff/file.h"
#include "codec/helper/program/tiff/page.h"

/* The most that rows_send() allocates, libtiff's own buffers included, but for CMYK's tables. */
size_t rows_bytes(const struct page *page, size_t file_bytes);

/* `profile` is for CMYK. */
bool rows_send(struct tiff_file *file, const struct page *page, struct bytes profile,
               struct error *error);
