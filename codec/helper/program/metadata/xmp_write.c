/* Writes an XMP packet. Its text has been checked already, so it needs only escaping. */
#include <string.h>

#include "codec/helper/program/metadata/findings.h"

static void put_escaped(FILE *out, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\r", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

static void put_list(FILE *out, enum xmp_form form, const struct xmp_value *value)
{
    const char *kind = form == XMP_LANGUAGES ? "Alt" : "Seq", *item = value->text;
    fprintf(out, "<rdf:%s>", kind);
    for (int i = 0; i < value->count; i++, item += strlen(item) + 1) {
        const char *language = value->languages[i];
        fputs("<rdf:li", out);
        if (form == XMP_LANGUAGES)
            fprintf(out, " xml:lang=\"%s\"", *language ? language : "x-default");
        fputc('>', out);
        put_escaped(out, item);
        fputs("</rdf:li>", out);
    }
    fprintf(out, "</rdf:%s>", kind);
}

static void put_property(FILE *out, const struct xmp_property *property,
                         const struct xmp_value *value)
{
    fprintf(out, "<%s:%s>", property->schema->prefix, property->name);
    if (property->form == XMP_SEQUENCE || property->form == XMP_LANGUAGES)
        put_list(out, property->form, value);
    else
        put_escaped(out, value->text);
    fprintf(out, "</%s:%s>\n", property->schema->prefix, property->name);
}

static void declare_schemas(FILE *out, const int *carried, int count)
{
    for (int i = 0; i < count; i++) {
        const struct xmp_schema *schema = xmp_properties[carried[i]].schema;
        int first = 0;
        while (xmp_properties[carried[first]].schema != schema)
            first++;
        if (first == i)
            fprintf(out, " xmlns:%s=\"%s\"", schema->prefix, schema->uri);
    }
}

bool xmp_write(FILE *out, const struct xmp_value *values, const struct metadata_order *order)
{
    int carried[XMP_PROPERTY_COUNT], count = 0;
    for (int i = 0; i < XMP_PROPERTY_COUNT; i++)
        if (values[i].state == VALUE_FOUND && is_ordered(order, xmp_properties[i].group))
            carried[count++] = i;
    if (count == 0)
        return true;
    fputs("<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n"
          "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"" RDF_URI "\">\n"
          "<rdf:Description rdf:about=\"\"",
          out);
    declare_schemas(out, carried, count);
    fputs(">\n", out);
    for (int i = 0; i < count; i++)
        put_property(out, &xmp_properties[carried[i]], &values[carried[i]]);
    fputs("</rdf:Description></rdf:RDF></x:xmpmeta>\n<?xpacket end=\"w\"?>", out);
    return !ferror(out);
}
