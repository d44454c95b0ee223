/* Tells a file's format from its bytes, and names the common ones that blurd does not read. */
#include <ctype.h>

#include "codec/detect.h"
#include "codec/parse.h"
#include "core/text.h"

#define READABLE "PNG, JPEG, WebP, GIF, BMP, or binary PGM or PPM"

enum { SEARCHED_BYTES = 4096 };

struct signature {
    const char *name;
    size_t offset;
    const char *text;
    size_t size;
};

#define SIGNATURE(name, offset, literal)           \
    {                                              \
        name, offset, literal, sizeof(literal) - 1 \
    }

/* The first match counts. */
static const struct signature foreign_signatures[] = {
    SIGNATURE("Canon raw (CR2, a kind of TIFF)", 0, "II*\0\x10\0\0\0CR"),
    SIGNATURE("TIFF", 0, "II*\0"),
    SIGNATURE("TIFF", 0, "MM\0*"),
    SIGNATURE("BigTIFF", 0, "II+\0"),
    SIGNATURE("BigTIFF", 0, "MM\0+"),
    SIGNATURE("Fujifilm raw (RAF)", 0, "FUJIFILMCCD-RAW"),
    SIGNATURE("Olympus raw (ORF)", 0, "IIRO"),
    SIGNATURE("Panasonic raw (RW2)", 0, "IIU\0"),
    SIGNATURE("PostScript (EPS)", 0, "%!PS"),
    SIGNATURE("PostScript (EPS)", 0, "\xc5\xd0\xd3\xc6"),
    SIGNATURE("JPEG XL", 0, "\xff\x0a"),
    SIGNATURE("JPEG XL", 4, "JXL \r\n\x87\n"),
    SIGNATURE("JPEG 2000", 4, "jP  \r\n\x87\n"),
    SIGNATURE("JPEG 2000", 0, "\xff\x4f\xff\x51"),
    SIGNATURE("JPEG XR", 0, "II\xbc"),
    SIGNATURE("Photoshop (PSD)", 0, "8BPS"),
    SIGNATURE("GIMP (XCF)", 0, "gimp xcf"),
    SIGNATURE("OpenEXR", 0, "v/1\x01"),
    SIGNATURE("Radiance HDR", 0, "#?RADIANCE"),
    SIGNATURE("QOI", 0, "qoif"),
    SIGNATURE("DDS", 0, "DDS |"),
    SIGNATURE("DICOM", 128, "DICM"),
    SIGNATURE("FITS", 0, "SIMPLE  ="),
    SIGNATURE("ICNS", 0, "icns"),
    SIGNATURE("ICO", 0, "\0\0\1\0"),
    SIGNATURE("WebM or Matroska video", 0, "\x1a\x45\xdf\xa3"),
    SIGNATURE("AVI video", 8, "AVI "),
    SIGNATURE("a ZIP archive", 0, "PK\3\4"),
    SIGNATURE("gzip-compressed data", 0, "\x1f\x8b"),
    SIGNATURE("a PNG file altered by a transfer as text", 1, "PNG"),
    SIGNATURE("a PNG file altered by a transfer as text", 0, "\xef\xbf\xbdPNG"),
    SIGNATURE("a data: URL, which belongs in a JSON body", 0, "data:"),
    SIGNATURE("base64 text, which belongs in a JSON body", 0, "iVBORw0KGg"),
    SIGNATURE("base64 text, which belongs in a JSON body", 0, "/9j/"),
    SIGNATURE("a URL, and blurd fetches nothing", 0, "http://"),
    SIGNATURE("a URL, and blurd fetches nothing", 0, "https://"),
};

static bool contains(struct bytes bytes, const char *text)
{
    return memmem(bytes.data, MIN(bytes.size, SEARCHED_BYTES), text, strlen(text)) != NULL;
}

/* The digit or letter after the P of a Netpbm file, or 0. */
static int netpbm_kind(struct bytes file)
{
    const bool is_netpbm =
        file.size >= 3 && file.data[0] == 'P' && (isspace(file.data[2]) || file.data[2] == '#');
    return is_netpbm ? file.data[1] : 0;
}

static const char *netpbm_name(int kind)
{
    switch (kind) {
    case '1':
    case '4':
        return "PBM";
    case '2':
        return "plain-text PGM";
    case '3':
        return "plain-text PPM";
    case '7':
        return "PAM";
    case 'F':
    case 'f':
        return "PFM";
    default:
        return NULL;
    }
}

/* The first box lists the brands that an ISO media file conforms to. */
static const char *iso_media_name(struct bytes file)
{
    const struct bytes brands = {file.data, MIN(file.size, load_be32(file.data))};
    if (contains(brands, "avif") || contains(brands, "avis"))
        return "AVIF";
    if (contains(brands, "hei") || contains(brands, "hev") || contains(brands, "mif1"))
        return "HEIC (HEIF)";
    return contains(brands, "crx ") ? "Canon raw (CR3)" : "MP4 or QuickTime video";
}

/* The file's start with no byte-order mark. Without its zeros, UTF-16 reads as ASCII. */
static void copy_text(struct bytes file, char text[SEARCHED_BYTES + 1])
{
    const bool wide = HAS_AT(file, 0, "\xff\xfe") || HAS_AT(file, 0, "\xfe\xff");
    const size_t mark = wide ? 2 : HAS_AT(file, 0, "\xef\xbb\xbf") ? 3 : 0;
    for (size_t i = mark; i < MIN(file.size, SEARCHED_BYTES); i++)
        if (file.data[i] != 0 || !wide)
            *text++ = (char)file.data[i];
    *text = '\0';
}

static const char *text_name(struct bytes file)
{
    char start[SEARCHED_BYTES + 1];
    copy_text(file, start);
    struct bytes text = text_trim(text_of(start));
    if (text_skip(&text, "%pdf-"))
        return "PDF";
    if (text_skip(&text, "{\""))
        return "JSON, which as a body needs the Content-Type application/json";
    if (!text_skip(&text, "<"))
        return NULL;
    /* Either can hold the other, so the first counts. */
    for (const char *tag = strchr(start, '<'); tag; tag = strchr(tag + 1, '<')) {
        text = text_of(tag + 1);
        text_skip(&text, "!doctype ");
        if (text_skip(&text, "html"))
            return "an HTML page";
        if (text_skip(&text, "svg"))
            return "SVG";
    }
    return "XML";
}

/* TGA has no signature, but few other files have a plausible type, palette flag and depth. */
static bool looks_like_tga(struct bytes file)
{
    if (file.size < 18)
        return false;
    const int has_palette = file.data[1], type = file.data[2] & ~8, bits = file.data[16];
    return type >= 1 && type <= 3 && has_palette == (type == 1) && bits % 8 == 0 && bits >= 8 &&
           bits <= 32;
}

static const char *foreign_name(struct bytes file)
{
    if (HAS_AT(file, 4, "ftyp"))
        return iso_media_name(file);
    for (size_t i = 0; i < COUNT_OF(foreign_signatures); i++) {
        const struct signature *signature = &foreign_signatures[i];
        if (bytes_match(file, signature->offset, signature->text, signature->size))
            return signature->name;
    }
    if (netpbm_kind(file))
        return netpbm_name(netpbm_kind(file));
    return looks_like_tga(file) ? "TGA" : text_name(file);
}

bool fail_unknown_format(struct bytes file, struct error *error)
{
    const char *name = foreign_name(file);
    return fail(error, ERROR_UNSUPPORTED_FORMAT, "the image is %s; send " READABLE,
                name ? name : "in no known format");
}
