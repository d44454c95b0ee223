/* Decodes a page's strips or tiles, and sends its rows. */
#pragma once

#include "codec/helper/program/tiff/file.h"
#include "codec/helper/program/tiff/page.h"

/* What rows_send() allocates, usually or at worst. It counts libtiff's buffers, but not CMYK's
 * tables. */
size_t rows_bytes(const struct page *page, size_t file_bytes, bool worst);

/* `profile` is for CMYK. */
bool rows_send(struct tiff_file *file, const struct page *page, struct bytes profile,
               struct error *error);
