/* Reads IPTC's IIM records, in which news and stock photographs keep their credits. Each that is
 * carried has an XMP property that replaced it, and is carried as that. */
#include <stdlib.h>

#include "codec/helper/program/metadata/findings.h"
#include "codec/helper/program/task.h"
#include "codec/parse.h"

/* A dataset's name is its record's number and its own. */
#define DATASET(record, number) ((record) << 8 | (number))
enum { MARKER = 0x1c, CHARACTER_SET = DATASET(1, 90) };
enum { DATE_CREATED = DATASET(2, 55), TIME_CREATED = DATASET(2, 60) };

static const struct {
    unsigned dataset;
    const char *property;
} texts[] = {
    {DATASET(2, 80), "creator"}, {DATASET(2, 90), "City"},         {DATASET(2, 92), "Location"},
    {DATASET(2, 95), "State"},   {DATASET(2, 100), "CountryCode"}, {DATASET(2, 101), "Country"},
    {DATASET(2, 110), "Credit"}, {DATASET(2, 115), "Source"},      {DATASET(2, 116), "rights"},
};

/* Without a character set, the text is Latin-1, which has no characters from 128 to 159. */
static bool is_text(struct bytes text, bool is_utf8)
{
    for (size_t i = 0; i < text.size; i++)
        if ((is_utf8 ? text.data[i] : text.data[i] & 0x7f) < ' ' &&
            (text.data[i] == 0 || !strchr("\t\n\r", text.data[i])))
            return false;
    return true;
}

static void add_item(struct iim *iim, const char *property, struct bytes text)
{
    int index = 0;
    while (strcmp(xmp_properties[index].name, property) != 0)
        index++;
    struct xmp_value *value = &iim->values[index];
    text.size -= trailing_run(text, 0);
    if (text.size == 0 || value->state == VALUE_REFUSED)
        return;
    size_t used = 0;
    for (int i = 0; i < value->count; i++)
        used += strlen(value->text + used) + 1;
    const bool fits = value->count < XMP_MAX_ITEMS && used + text.size < sizeof value->text;
    value->state = fits && is_text(text, iim->is_utf8) ? VALUE_FOUND : VALUE_REFUSED;
    if (value->state == VALUE_FOUND) {
        memcpy(value->text + used, text.data, text.size);
        value->count++;
    }
}

/* From YYYYMMDD, and HHMMSS with an optional zone such as +0100. Anything else goes as it is. */
static void add_date(struct iim *iim, struct bytes date, struct bytes time)
{
    const char *day = (const char *)date.data, *hour = (const char *)time.data;
    char text[FIGURES_BYTES];
    if (date.size == 8) {
        int size = sprintf(text, "%.4s-%.2s-%.2s", day, day + 4, day + 6);
        if (time.size >= 6)
            size += sprintf(text + size, "T%.2s:%.2s:%.2s", hour, hour + 2, hour + 4);
        if (time.size >= 11)
            size += sprintf(text + size, "%.3s:%.2s", hour + 6, hour + 9);
        date = (struct bytes){(const uint8_t *)text, (size_t)size};
    }
    add_item(iim, "DateCreated", date);
}

void iim_read(struct findings *findings, struct bytes rest)
{
    struct iim *iim = &findings->iim;
    if (iim->is_read || rest.size == 0)
        return;
    iim->is_read = true;
    struct bytes date = {0}, time = {0};
    bool whole = true;
    while (whole && rest.size >= 5 && rest.data[0] == MARKER) {
        enum { IS_LONG = 0x8000 }; /* Then the other bits count the bytes of the real size. */
        const unsigned dataset = take_number(&rest, 3) & 0xffff;
        uint64_t size = take_number(&rest, 2);
        if (size & IS_LONG)
            size = take_number(&rest, MIN(size - IS_LONG, 8));
        const struct bytes data = bytes_take(&rest, size);
        whole = data.size == size;
        if (dataset == CHARACTER_SET)
            iim->is_utf8 = HAS_AT(data, 0, "\x1b%G");
        if (whole && (dataset == DATE_CREATED || dataset == TIME_CREATED))
            *(dataset == DATE_CREATED ? &date : &time) = data;
        for (size_t i = 0; whole && i < COUNT_OF(texts); i++)
            if (dataset == texts[i].dataset)
                add_item(iim, texts[i].property, data);
    }
    if (date.size > 0)
        add_date(iim, date, time);
    if (!whole || trailing_run(rest, 0) < rest.size)
        findings->losses |= HELPER_LOST_IIM;
}

/* The values go through a packet, so that expat converts their text and they get XMP's checks. */
void iim_fill_gaps(struct findings *findings)
{
    struct iim *iim = &findings->iim;
    if (!iim->is_read)
        return;
    for (int i = 0; i < XMP_PROPERTY_COUNT; i++) {
        if (findings->xmp[i].state == VALUE_FOUND)
            iim->values[i].state = VALUE_ABSENT;
        else if (iim->values[i].state == VALUE_REFUSED)
            findings->xmp[i].state = VALUE_REFUSED;
    }
    char *packet = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&packet, &size);
    bool ok = out && xmp_write(out, iim->values, &(struct metadata_order){.groups = ~0U});
    ok = out && fclose(out) == 0 && ok;
    if (!ok || !xmp_parse(findings, (struct bytes){(const uint8_t *)packet, size},
                          iim->is_utf8 ? "UTF-8" : "ISO-8859-1"))
        findings->losses |= HELPER_LOST_IIM;
    free(packet);
}
