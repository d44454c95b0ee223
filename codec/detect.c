/* Names what people upload that blurd cannot read: other formats, and things sent by mistake. */
#include "codec/detect.h"

#include <ctype.h>
#include <stdio.h>

#include "codec/parse.h"
#include "core/text.h"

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
    SIGNATURE("Fujifilm raw (RAF)", 0, "FUJIFILMCCD-RAW"),
    SIGNATURE("Olympus raw (ORF)", 0, "IIRO"),
    SIGNATURE("Panasonic raw (RW2)", 0, "IIU\0"),
    SIGNATURE("JPEG 2000", 4, "jP  \r\n\x87\n"),
    SIGNATURE("JPEG 2000", 0, "\xff\x4f\xff\x51"),
    SIGNATURE("ICO", 0, "\0\0\1\0"),
    SIGNATURE("WebM or Matroska video", 0, "\x1a\x45\xdf\xa3"),
    SIGNATURE("AVI video", 8, "AVI "),
    SIGNATURE("a ZIP archive", 0, "PK\3\4"),
    SIGNATURE("gzip-compressed data", 0, "\x1f\x8b"),
    SIGNATURE("a PNG file altered by a transfer as text", 1, "PNG"),
    SIGNATURE("a PNG file altered by a transfer as text", 0, "\xef\xbf\xbdPNG"),
    SIGNATURE("a data: URL", 0, "data:"),
    SIGNATURE("base64 text", 0, "iVBORw0KGg"),
    SIGNATURE("base64 text", 0, "/9j/"),
    SIGNATURE("a URL", 0, "http://"),
    SIGNATURE("a URL", 0, "https://"),
};

static bool contains(struct bytes bytes, const char *text)
{
    return memmem(bytes.data, MIN(bytes.size, SEARCHED_BYTES), text, strlen(text)) != NULL;
}

/* The Netpbm kinds that pnm_codec does not take. */
static const char *netpbm_name(struct bytes file)
{
    static const char *const names[] = {"PBM", "plain-text PGM", "plain-text PPM", "PBM"};
    const bool matches = file.size >= 3 && file.data[0] == 'P' && file.data[1] >= '1' &&
                         file.data[1] <= '4' && isspace(file.data[2]);
    return matches ? names[file.data[1] - '1'] : NULL;
}

/* The first box lists the brands that an ISO media file conforms to. */
static const char *iso_media_name(struct bytes file)
{
    const struct bytes brands = {file.data, MIN(file.size, load_be32(file.data))};
    if (contains(brands, "mif3"))
        return "a compact HEIF or AVIF (brand mif3)";
    return contains(brands, "crx ") ? "Canon raw (CR3)" : "MP4 or QuickTime video";
}

/* SVG and HTML can each hold the other, so the first of their tags counts. */
static const char *markup_name(struct bytes text)
{
    while (text.size > 0) {
        text_cut(&text, '<');
        text_skip(&text, "!doctype ");
        if (text_skip(&text, "html"))
            return "an HTML page";
        if (text_skip(&text, "svg"))
            return "SVG";
    }
    return "XML";
}

static const char *text_name(struct bytes file)
{
    struct bytes text = {file.data, MIN(file.size, SEARCHED_BYTES)};
    text_skip(&text, "\xef\xbb\xbf"); /* UTF-8's byte-order mark. */
    text = text_trim(text);
    if (text_skip(&text, "%pdf-"))
        return "PDF";
    if (text_skip(&text, "{"))
        return HAS_AT(text_trim(text), 0, "\"") ? "JSON" : NULL;
    return HAS_AT(text, 0, "<") ? markup_name(text) : NULL;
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
    if (netpbm_name(file))
        return netpbm_name(file);
    return text_name(file);
}

/* "PNG, JPEG, or GIF", from the table. */
static void list_readable(char *list, size_t capacity)
{
    const char *names[CODECS_MAX];
    size_t count = 0, used = 0;
    for (const struct codec *const *codec = codecs; *codec; codec++)
        if (codec_reads(*codec))
            names[count++] = (*codec)->readable_kinds ? (*codec)->readable_kinds : (*codec)->title;
    for (size_t i = 0; i < count && used < capacity; i++) {
        const char *joint = i == 0 ? "" : i + 1 < count ? ", " : ", or ";
        used += (size_t)snprintf(list + used, capacity - used, "%s%s", joint, names[i]);
    }
}

bool fail_unknown_format(struct bytes file, struct error *error)
{
    char readable[sizeof error->detail] = "";
    list_readable(readable, sizeof readable);
    const char *name = foreign_name(file);
    return fail(error, ERROR_UNSUPPORTED_FORMAT, "the image is %s; use %s",
                name ? name : "in no known format", readable);
}

bool fail_missing_format(const struct codec *codec, struct error *error)
{
    char readable[sizeof error->detail] = "";
    list_readable(readable, sizeof readable);
    return fail(error, ERROR_UNSUPPORTED_FORMAT,
                "the image is %s, which this blurd was built or installed without; use %s",
                codec->title, readable);
}
