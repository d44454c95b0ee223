#include "codec/helper/program/stb/psd_header.h"

#include "codec/helper/program/task.h"

enum { MODE_GREY = 1, MODE_RGB = 3, MODE_CMYK = 4, MODE_DUOTONE = 8 };
enum { RESOLUTION = 1005, PROFILE = 1039, ALPHA_IDENTIFIERS = 1053, VERSION_INFO = 1057 };

/* A big-endian number; zeros past the end of the file. */
static uint32_t number_at(uint64_t offset, size_t size)
{
    uint8_t digits[4];
    struct bytes found = {digits, channel_read(offset, digits, size)};
    return (uint32_t)take_number(&found, size);
}

static bool refuse(struct error *error, const char *kind, const char *advice)
{
    return fail(error, ERROR_UNSUPPORTED_FORMAT, "the image is a PSD %s; save it %s", kind, advice);
}

static bool read_layout(struct psd *psd, struct error *error)
{
    const uint32_t depth = number_at(22, 2), mode = number_at(24, 2);
    if (number_at(4, 2) != 1)
        return refuse(error, "in the large document format (PSB)", "as PSD or TIFF");
    if (mode != MODE_GREY && mode != MODE_DUOTONE && mode != MODE_RGB && mode != MODE_CMYK)
        return refuse(error, "in bitmap, indexed, multichannel or Lab mode",
                      "as grey, RGB or CMYK");
    if (depth != 8 && depth != 16)
        return refuse(error, "of floating-point samples", "with 8 or 16 bits");
    /* A duotone's one plane is meant to be shown as grey by programs that lack its inks. */
    psd->colours = mode == MODE_CMYK ? 4 : mode == MODE_RGB ? 3 : 1;
    psd->planes = (int)number_at(12, 2);
    psd->shape = (struct shape){.channels = MIN(psd->colours, 3), .depth = (int)depth};
    if (psd->planes < psd->colours)
        return fail_damaged(error, "PSD", "it has too few channels");
    return set_sides(&psd->shape, "PSD", number_at(18, 4), number_at(14, 4), error);
}

static bool read_profile(struct psd *psd, uint64_t offset, size_t size, struct error *error)
{
    size = MIN(size, CODEC_MAX_PROFILE_BYTES + 1);
    psd->profile.data = task_alloc(size, error);
    if (psd->profile.data)
        psd->profile.size = channel_read(offset, psd->profile.data, size);
    return psd->profile.data != NULL;
}

/* Each is "8BIM", a number, a name and the data, both padded to an even size. */
static bool read_resources(struct psd *psd, uint64_t at, uint64_t end, bool *has_selection,
                           struct error *error)
{
    while (at + 12 <= end) {
        const uint32_t kind = number_at(at + 4, 2);
        at += 6 + round_up(1 + number_at(at + 6, 1), 2);
        const size_t size = number_at(at, 4);
        at += 4;
        if (at + size > end)
            break;
        if (kind == RESOLUTION && size >= 16)
            psd->density = density_of(number_at(at, 4) / 65536.0, number_at(at + 8, 4) / 65536.0,
                                      METRES_PER_INCH);
        else if (kind == ALPHA_IDENTIFIERS && size >= 4)
            *has_selection = number_at(at, 4) != 0;
        else if (kind == VERSION_INFO && size >= 5 && number_at(at + 4, 1) == 0)
            return refuse(error, "with no flattened picture", "with Maximize Compatibility");
        else if (kind == PROFILE && !psd->profile.data && !read_profile(psd, at, size, error))
            return false;
        at += round_up(size, 2);
    }
    return true;
}

/* Negative if the first extra plane is the picture's transparency. `at` is the layers' section. */
static int layer_count(uint64_t at, uint64_t end)
{
    if (at + 6 > end)
        return 0;
    if (number_at(at, 4) > 0)
        return (int16_t)number_at(at + 4, 2);
    /* At 16 bits the layers are in a tagged block, after the global mask. */
    for (at += 8 + (uint64_t)number_at(at + 4, 4); at + 12 <= end;) {
        const uint32_t tag = number_at(at + 4, 4);
        if (tag == load_be32((const uint8_t *)"Mt16"))
            return -1;
        if (tag == load_be32((const uint8_t *)"Lr16"))
            return (int16_t)number_at(at + 12, 2);
        at += 12 + round_up(number_at(at + 8, 4), 4);
    }
    return 0;
}

bool psd_read_header(struct psd *psd, size_t file_bytes, struct error *error)
{
    enum { HEADER_BYTES = 26, PACKBITS = 1 };
    *psd = (struct psd){0};
    if (file_bytes < HEADER_BYTES)
        return fail_cut_short(error, "PSD");
    if (!read_layout(psd, error))
        return false;
    /* Three sections follow, each after its size: the palette, the resources and the layers. */
    const uint64_t resources = HEADER_BYTES + 4 + (uint64_t)number_at(HEADER_BYTES, 4);
    const uint64_t layers = resources + 4 + number_at(resources, 4);
    const uint64_t picture = layers + 4 + number_at(layers, 4);
    psd->pixels_at = picture + 2;
    if (psd->pixels_at >= file_bytes)
        return fail_cut_short(error, "PSD");
    bool has_selection = false;
    if (!read_resources(psd, resources + 4, layers, &has_selection, error))
        return false;
    if (number_at(picture, 2) > PACKBITS)
        return refuse(error, "whose flattened picture is deflated", "from Photoshop, or as TIFF");
    psd->packed = number_at(picture, 2) == PACKBITS;

    /* An extra plane may be a saved selection, which must not make the picture transparent. */
    const int count = layer_count(layers + 4, picture);
    psd->shape.channels +=
        psd->planes > psd->colours && (count < 0 || (count == 0 && !has_selection));
    return true;
}
