/* Binary PGM and PPM, which blurd only reads. */
#include <ctype.h>

#include "codec/parse.h"

struct pnm_file {
    struct shape shape;
    unsigned maxval;
    struct bytes samples;
};

static bool sniff(struct bytes file)
{
    return (HAS_AT(file, 0, "P5") || HAS_AT(file, 0, "P6")) && file.size >= 3 &&
           (isspace(file.data[2]) || file.data[2] == '#');
}

/* Stops at the end of the comment's line, if a comment starts at `at`. */
static size_t skip_comment(struct bytes file, size_t at)
{
    if (HAS_AT(file, at, "#"))
        while (at < file.size && file.data[at] != '\n' && file.data[at] != '\r')
            at++;
    return at;
}

/* Leaves `at` on the white space that ends the number. */
static bool read_number(struct bytes file, size_t *at, uint64_t *number, struct error *error)
{
    size_t i = skip_comment(file, *at);
    while (i < file.size && isspace(file.data[i]))
        i = skip_comment(file, i + 1);
    for (*number = 0; i < file.size && isdigit(file.data[i]); i++)
        *number = MIN(*number * 10 + (file.data[i] - '0'), UINT32_MAX);
    *at = skip_comment(file, i);
    if (*at == file.size)
        return fail_cut_short(error, "PNM");
    return isspace(file.data[*at]) || fail_damaged(error, "PNM", "its header is malformed");
}

static size_t raster_bytes(struct shape shape)
{
    return shape_row_bytes(shape) * (size_t)shape.height;
}

static bool read_header(struct bytes file, struct pnm_file *pnm, struct error *error)
{
    size_t at = 2;
    uint64_t width, height, maxval;
    if (!read_number(file, &at, &width, error) || !read_number(file, &at, &height, error) ||
        !read_number(file, &at, &maxval, error))
        return false;
    *pnm = (struct pnm_file){
        .shape = {.channels = file.data[1] == '5' ? 1 : 3, .depth = maxval > 255 ? 16 : 8},
        .maxval = (unsigned)maxval,
    };
    if (maxval < 1 || maxval > 65535)
        return fail_damaged(error, "PNM", "its maxval is not from 1 to 65535");
    if (!set_sides(&pnm->shape, "PNM", width, height, error))
        return false;
    /* One byte of white space should end the header, but some programs write CR LF. The LF could
     * also be a first sample of 10, so it is skipped only if enough bytes follow it. */
    const bool crlf = HAS_AT(file, at, "\r\n") && file.size - at - 2 >= raster_bytes(pnm->shape);
    pnm->samples = bytes_from(file, at + 1 + crlf);
    return true;
}

/* A file may be several pictures, one after another, of any of Netpbm's seven kinds. */
static bool starts_picture(struct bytes rest)
{
    while (rest.size > 0 && isspace(rest.data[0]))
        rest = bytes_from(rest, 1);
    return rest.size >= 3 && rest.data[0] == 'P' && rest.data[1] >= '1' && rest.data[1] <= '7' &&
           (isspace(rest.data[2]) || rest.data[2] == '#');
}

static bool pnm_open(struct reader *reader, struct error *error)
{
    struct pnm_file *pnm = reader->state;
    if (!read_header(reader->file, pnm, error))
        return false;
    reader->info.shape = pnm->shape;
    struct bytes after = bytes_from(pnm->samples, raster_bytes(pnm->shape));
    reader->info.more_pictures = starts_picture(bytes_take(&after, KIB));
    return true;
}

static inline unsigned scale(unsigned level, unsigned maxval, unsigned top)
{
    return maxval == top ? level : (MIN(level, maxval) * top + maxval / 2) / maxval;
}

static bool pnm_read(struct reader *reader, const struct image *frame, struct work *work,
                     struct error *error)
{
    const struct pnm_file *pnm = reader->state;
    const struct shape shape = pnm->shape;
    if (pnm->samples.size < raster_bytes(shape))
        return fail_cut_short(error, "PNM");

    const size_t count = (size_t)shape.width * (size_t)shape.channels;
    const unsigned maxval = pnm->maxval;
    for (int y = 0; y < shape.height; y++) {
        if (!work_continue(work))
            return fail_stopped(error);
        const uint8_t *in = pnm->samples.data + (size_t)y * shape_row_bytes(shape);
        uint8_t *out = image_row(frame, y);
        if (shape.depth == 8) {
            for (size_t i = 0; i < count; i++)
                out[i] = (uint8_t)scale(in[i], maxval, UINT8_MAX);
        } else {
            for (size_t i = 0; i < count; i++)
                ((uint16_t *)out)[i] = (uint16_t)scale(load_be16(in + 2 * i), maxval, UINT16_MAX);
        }
    }
    return true;
}

const struct codec pnm_codec = {
    .name = "pnm",
    .title = "PNM",
    .media_type = "image/x-portable-anymap",
    .readable_kinds = "binary PGM or PPM",
    .sniff = sniff,
    .state_bytes = sizeof(struct pnm_file),
    .open = pnm_open,
    .read = pnm_read,
};
