/* Checks an EXIF value against its tag, and converts it to the tag's own format. Programs often
 * store a number in another type, so any is taken if the tag's can hold the value. */
#include <math.h>

#include "codec/helper/program/metadata/findings.h"
#include "codec/parse.h"

const struct exif_tag *exif_tag_numbered(ExifIfd directory, unsigned number)
{
    /* The main and the Exif directory share one set of numbers, and programs mix them up. */
    for (const struct exif_tag *tag = exif_tags; tag < exif_tags + EXIF_TAG_COUNT; tag++)
        if (tag->number == number &&
            (tag->directory == EXIF_IFD_GPS) == (directory == EXIF_IFD_GPS))
            return tag;
    return NULL;
}

/* Takes a string and its terminator off `rest`, and returns it without trailing spaces. */
static struct bytes take_string(struct bytes *rest)
{
    struct bytes text = bytes_take(rest, strnlen((const char *)rest->data, rest->size));
    bytes_take(rest, 1);
    text.size -= trailing_run(text, ' ');
    return text;
}

/* Bytes over 127 pass, since names are written in UTF-8 and in Latin-1. */
static bool is_text_for(const struct exif_tag *tag, struct bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (tag->is_figures ? !strchr(FIGURES, text.data[i])
                            : text.data[i] < ' ' && !strchr("\t\n\r", text.data[i]))
            return false;
    return true;
}

static enum value_state convert_text(const struct exif_tag *tag, const struct stored_entry *entry,
                                     struct exif_value *value)
{
    if (exif_format_get_size(entry->format) != 1)
        return VALUE_REFUSED;
    struct bytes rest = {entry->data, entry->count};
    const struct bytes text = take_string(&rest);
    /* A photographer's copyright may be followed by an editor's. After any other terminator there
     * is only padding, or whatever was in the camera's memory. */
    struct bytes editor = {0};
    if (tag->number == EXIF_TAG_COPYRIGHT && rest.size && rest.data[rest.size - 1] == '\0')
        editor = take_string(&rest);
    if (!is_text_for(tag, editor))
        editor.size = 0;
    const char *between = text.size && editor.size ? "; " : "";
    const size_t size = text.size + strlen(between) + editor.size;
    if (size > tag->count || !is_text_for(tag, text))
        return VALUE_REFUSED;
    snprintf((char *)value->bytes, sizeof value->bytes, "%.*s%s%.*s", (int)text.size, text.data,
             between, (int)editor.size, editor.size ? (const char *)editor.data : "");
    value->size = (unsigned)size + 1;
    return size ? VALUE_FOUND : VALUE_ABSENT;
}

struct fraction {
    int64_t above, below;
};

static bool fraction_of_real(double real, struct fraction *fraction)
{
    if (!(fabs(real) <= INT32_MAX))
        return false;
    int64_t below = 1;
    while (below < 1000000000 && fabs(real) * (double)below * 10 <= INT32_MAX &&
           real * (double)below != round(real * (double)below))
        below *= 10;
    *fraction = (struct fraction){llround(real * (double)below), below};
    return true;
}

static bool load_real(const uint8_t *at, ExifFormat format, ExifByteOrder order,
                      struct fraction *fraction)
{
    const union {
        uint32_t bits;
        float real;
    } first = {exif_get_long(at, order)};
    if (format == EXIF_FORMAT_FLOAT)
        return fraction_of_real(first.real, fraction);
    const uint64_t second = exif_get_long(at + 4, order);
    const union {
        uint64_t bits;
        double real;
    } both = {order == EXIF_BYTE_ORDER_INTEL ? second << 32 | first.bits
                                             : (uint64_t)first.bits << 32 | second};
    return fraction_of_real(both.real, fraction);
}

static bool load_number(const struct stored_entry *entry, size_t index, struct fraction *fraction)
{
    const uint8_t *at = entry->data + index * exif_format_get_size(entry->format);
    const ExifByteOrder order = entry->order;
    *fraction = (struct fraction){.below = 1};
    switch (entry->format) {
    case EXIF_FORMAT_BYTE:
    case EXIF_FORMAT_UNDEFINED:
        fraction->above = *at;
        return true;
    case EXIF_FORMAT_SHORT:
        fraction->above = exif_get_short(at, order);
        return true;
    case EXIF_FORMAT_SSHORT:
        fraction->above = exif_get_sshort(at, order);
        return true;
    case EXIF_FORMAT_LONG:
        fraction->above = exif_get_long(at, order);
        return true;
    case EXIF_FORMAT_SLONG:
        fraction->above = exif_get_slong(at, order);
        return true;
    case EXIF_FORMAT_RATIONAL:
        *fraction = (struct fraction){exif_get_long(at, order), exif_get_long(at + 4, order)};
        return true;
    case EXIF_FORMAT_SRATIONAL:
        *fraction = (struct fraction){exif_get_slong(at, order), exif_get_slong(at + 4, order)};
        return true;
    case EXIF_FORMAT_FLOAT:
    case EXIF_FORMAT_DOUBLE:
        return load_real(at, entry->format, order, fraction);
    default:
        return false;
    }
}

/* False if the format cannot hold the number. */
static bool store_number(uint8_t *out, ExifFormat format, struct fraction number)
{
    const int64_t least = MIN(number.above, number.below), most = MAX(number.above, number.below);
    switch (format) {
    case EXIF_FORMAT_BYTE:
        *out = (uint8_t)number.above;
        return number.below == 1 && least >= 0 && most <= UINT8_MAX;
    case EXIF_FORMAT_SHORT:
        store_be16(out, (uint32_t)number.above);
        return number.below == 1 && least >= 0 && most <= UINT16_MAX;
    default:
        store_be32(out, (uint32_t)number.above);
        store_be32(out + 4, (uint32_t)number.below);
        return format == EXIF_FORMAT_RATIONAL ? least >= 0 : most <= INT32_MAX;
    }
}

static enum value_state convert_numbers(const struct exif_tag *tag,
                                        const struct stored_entry *entry, struct exif_value *value)
{
    /* The speed may be followed by a latitude and more, which are dropped. */
    const bool may_have_more = tag->number == EXIF_TAG_ISO_SPEED_RATINGS;
    if (entry->count < tag->count || (entry->count > tag->count && !may_have_more))
        return VALUE_REFUSED;
    const unsigned each = exif_format_get_size(tag->format);
    for (size_t i = 0; i < tag->count; i++) {
        struct fraction number;
        if (!load_number(entry, i, &number) ||
            !store_number(value->bytes + i * each, tag->format, number))
            return VALUE_REFUSED;
    }
    value->size = tag->count * each;
    return VALUE_FOUND;
}

void exif_keep(struct findings *findings, const struct stored_entry *entry)
{
    const struct exif_tag *tag = exif_tag_numbered(entry->directory, entry->number);
    struct exif_value *value = tag ? &findings->exif[tag - exif_tags] : NULL;
    if (value && value->state != VALUE_FOUND && entry->count > 0)
        value->state =
            (tag->format == EXIF_FORMAT_ASCII ? convert_text : convert_numbers)(tag, entry, value);
}
