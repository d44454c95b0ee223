/* The helper's search for EXIF and XMP, its reading of them, and its writing. What it writes must
 * fit a file, and read back with nothing damaged or refused. */
#include <stdlib.h>
#include <string.h>

#include "codec/helper/program/metadata/findings.h"

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void write_and_read(const struct findings *found, bool is_xmp,
                           const struct metadata_order *order, struct findings *again)
{
    char *block = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&block, &size);
    require(is_xmp ? xmp_write(out, found->xmp, order) : exif_write(out, found->exif, order));
    require(fclose(out) == 0 && size <= CODEC_MAX_METADATA_BYTES);
    (is_xmp ? xmp_read : exif_read)(again, (struct bytes){(const uint8_t *)block, size});
    free(block);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct findings found, again;
    memset(&found, 0, sizeof found);
    memset(&again, 0, sizeof again);
    const struct metadata_order order = {
        .groups = ~0U,
        .source_sides = {16, 8},
        .sides = {5, 3},
        .part = {{0.25, 0}, {0.5, 1}},
        .stored = {5, 3, 3, 8},
    };
    find_in_file(&found, (struct bytes){data, size}, 0);
    panorama_follow(found.xmp, &order);
    write_and_read(&found, false, &order, &again);
    write_and_read(&found, true, &order, &again);
    require(again.losses == 0);
    for (int i = 0; i < EXIF_TAG_COUNT; i++)
        require(found.exif[i].state != VALUE_FOUND ||
                (again.exif[i].state == VALUE_FOUND && again.exif[i].size == found.exif[i].size &&
                 memcmp(again.exif[i].bytes, found.exif[i].bytes, found.exif[i].size) == 0));
    for (int i = 0; i < XMP_PROPERTY_COUNT; i++)
        require(found.xmp[i].state != VALUE_FOUND ||
                (again.xmp[i].state == VALUE_FOUND && again.xmp[i].count == found.xmp[i].count &&
                 strcmp(again.xmp[i].text, found.xmp[i].text) == 0));
    return 0;
}
