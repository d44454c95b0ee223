/* Opens a PNG, and reads its first frame. */
#include <zlib.h>

#include "codec/png/apng.h"
#include "codec/png/decode.h"
#include "codec/png/png.h"

/* iCCP holds a name, a zero, a method and a zlib stream of unknown length. */
static bool inflate_profile(struct bytes iccp, struct colour_info *colour, struct error *error)
{
    enum { DEFLATE_BEST_RATIO = 1032 };
    if (iccp.size == 0)
        return true;
    const struct bytes deflated = bytes_from(iccp, strnlen((const char *)iccp.data, iccp.size) + 2);
    uLongf size = MIN(deflated.size * DEFLATE_BEST_RATIO, CODEC_MAX_PROFILE_BYTES + 1);
    uint8_t *profile = memory_alloc(size);
    if (!profile)
        return fail_out_of_memory(error);
    const int status =
        uncompress(profile, &size, deflated.data, MIN(deflated.size, 2 * CODEC_MAX_PROFILE_BYTES));
    const bool broken = status != Z_OK && size <= CODEC_MAX_PROFILE_BYTES;
    colour->broken_profile = broken;
    const bool sound = broken || colour_keep_profile(colour, (struct bytes){profile, size}, error);
    memory_free(profile);
    return sound;
}

static bool copy_payload(uint8_t *out, size_t size, struct bytes payload)
{
    if (payload.size == size)
        memcpy(out, payload.data, size);
    return payload.size == size;
}

bool png_open(struct reader *reader, struct error *error)
{
    struct source_info *info = &reader->info;
    struct png_file *png = reader->state;
    if (!png_read_chunks(reader->file, png, error))
        return false;
    info->shape = png->shape;
    info->animated = png->frames > 1;
    info->orientation = exif_orientation(png->exif.data ? png->exif : png->late_exif);
    info->browsers_ignore_orientation = info->orientation_is_opt_in = !png->exif.data;
    info->scratch_bytes = png_decode_bytes(png);

    struct colour_info *colour = &info->colour;
    colour->has_cicp = copy_payload(colour->cicp, sizeof colour->cicp, png->cicp);
    colour->has_srgb = copy_payload(colour->srgb, sizeof colour->srgb, png->srgb);
    colour->has_gama = copy_payload(colour->gama, sizeof colour->gama, png->gama);
    colour->has_chrm = copy_payload(colour->chrm, sizeof colour->chrm, png->chrm);
    if (png->phys.size == PNG_PHYS_BYTES && png->phys.data[8] == PNG_PER_METRE)
        colour->density = density_of(load_be32(png->phys.data), load_be32(png->phys.data + 4), 1);
    return inflate_profile(png->iccp, colour, error) &&
           (!png_hides_idat(png) || apng_open_first(reader, error));
}

bool png_read(struct reader *reader, const struct image *frame, struct work *work,
              struct error *error)
{
    const struct png_file *png = reader->state;
    return png_hides_idat(png) ? apng_read_first(reader, frame, work, error)
                               : png_decode(png, frame, work, error);
}
