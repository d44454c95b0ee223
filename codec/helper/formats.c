/* The formats that the helper reads and writes. Only their first bytes are looked at in blurd. */
#include "codec/helper/remote.h"
#include "codec/parse.h"
#include "codec/tiff/pages.h"

/* An ISO media file starts with a box that lists the standards, or brands, that it follows. */
static bool has_brand(struct bytes file, const char *brands)
{
    enum { MAJOR_AT = 8, VERSION_AT = 12, MOST_BYTES = 1024 };
    if (!HAS_AT(file, 4, "ftyp"))
        return false;
    const struct bytes box = bytes_take(&file, MIN(load_be32(file.data), MOST_BYTES));
    for (size_t at = MAJOR_AT; at < box.size; at += 4)
        for (const char *brand = brands; *brand && at != VERSION_AT; brand += 4)
            if (bytes_match(box, at, brand, 4))
                return true;
    return false;
}

/* Brand mif3 may pack all the headers into one `mini` box, which the helper does not read. */
static bool is_compact(struct bytes file)
{
    return HAS_AT(bytes_from(file, load_be32(file.data)), 4, "mini");
}

static bool sniff_avif(struct bytes file)
{
    return has_brand(file, "avifavis") && !is_compact(file);
}

static bool sniff_heic(struct bytes file)
{
    return has_brand(file, "heicheixheimheishevchevxmif1mif2msf1") && !sniff_avif(file) &&
           !has_brand(file, "crx ") && !is_compact(file);
}

static bool sniff_tiff(struct bytes file)
{
    const bool canon_raw = HAS_AT(file, 0, "II*\0\x10\0\0\0CR");
    return !canon_raw && (HAS_AT(file, 0, "II*\0") || HAS_AT(file, 0, "MM\0*") ||
                          HAS_AT(file, 0, "II+\0") || HAS_AT(file, 0, "MM\0+"));
}

static bool sniff_jxl(struct bytes file)
{
    return HAS_AT(file, 0, "\xff\x0a") || HAS_AT(file, 4, "JXL \r\n\x87\n");
}

static bool sniff_psd(struct bytes file)
{
    return HAS_AT(file, 0, "8BPS");
}

/* TGA has no signature, but few other files have a plausible type, palette, size and depth. */
static bool sniff_tga(struct bytes file)
{
    enum { HEADER_BYTES = 18, RUN_LENGTH = 8, PALETTED = 1, GREY = 3 };
    if (file.size < HEADER_BYTES)
        return false;
    const int type = file.data[2] & ~RUN_LENGTH, bits = file.data[16];
    const bool paletted = type == PALETTED, has_colours = load_le16(file.data + 5) > 0;
    return type >= PALETTED && type <= GREY && file.data[1] == paletted &&
           has_colours == paletted && load_le16(file.data + 12) && load_le16(file.data + 14) &&
           (bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32);
}

#define READ_BY_HELPER                                                            \
    .is_present = remote_is_present, .state_bytes = sizeof(struct remote_reader), \
    .open = remote_open, .read = remote_read, .close = remote_close
#define WRITTEN_BY_HELPER .write_bytes = remote_write_bytes, .write = remote_write

const struct codec heic_codec = {
    .name = "heic",
    .title = "HEIC",
    .media_type = "image/heic",
    .remote = &(const struct remote_format){HELPER_HEIC, .file_copies = 2},
    .sniff = sniff_heic,
    READ_BY_HELPER,
    .mostly_photographs = true,
};

const struct codec avif_codec = {
    .name = "avif",
    .title = "AVIF",
    .media_type = "image/avif",
    .remote = &(const struct remote_format){HELPER_AVIF, .file_copies = 2, .encode_pixel_bytes = 48,
                                            .file_pictures = 2},
    .sniff = sniff_avif,
    READ_BY_HELPER,
    .open_animation = remote_open_animation,
    .read_next = remote_read_next,
    .mostly_photographs = true,
    /* By default libavif, and so Chromium, reads nothing larger. */
    .holds = {16384, SIZE_MAX, .alpha = true, .rgb_profile = true, .grey_profile = true,
              .cicp = true},
    WRITTEN_BY_HELPER,
};

const struct codec tiff_codec = {
    .name = "tiff",
    .synonym = "tif",
    .title = "TIFF",
    .media_type = "image/tiff",
    .remote = &(const struct remote_format){HELPER_TIFF, .file_pictures = 1.02},
    .sniff = sniff_tiff,
    READ_BY_HELPER,
    .open_pages = remote_open_pages,
    .turn_to_page = remote_turn_to_page,
    /* Its offsets have 32 bits. */
    .holds = {IMAGE_MAX_SIDE, 500000000, .alpha = true, .sixteen_bits = true, .rgb_profile = true,
              .grey_profile = true},
    WRITTEN_BY_HELPER,
    .animation = &tiff_container,
};

const struct codec jxl_codec = {
    .name = "jxl",
    .title = "JPEG XL",
    .media_type = "image/jxl",
    .remote = &(const struct remote_format){HELPER_JXL, .file_copies = 1},
    .sniff = sniff_jxl,
    READ_BY_HELPER,
    .open_animation = remote_open_animation,
    .read_next = remote_read_next,
    .mostly_photographs = true,
};

const struct codec psd_codec = {
    .name = "psd",
    .title = "PSD",
    .media_type = "image/vnd.adobe.photoshop",
    .remote = &(const struct remote_format){.id = HELPER_PSD},
    .sniff = sniff_psd,
    READ_BY_HELPER,
};

const struct codec tga_codec = {
    .name = "tga",
    .title = "TGA",
    .media_type = "image/x-tga",
    /* At worst, run-length coding adds a byte to each grey pixel. */
    .remote =
        &(const struct remote_format){HELPER_TGA, .encode_pixel_bytes = 4, .file_pictures = 2},
    .sniff = sniff_tga,
    READ_BY_HELPER,
    /* stb_image_write counts bytes in an int. */
    .holds = {IMAGE_MAX_SIDE, 500000000, .alpha = true},
    WRITTEN_BY_HELPER,
};
