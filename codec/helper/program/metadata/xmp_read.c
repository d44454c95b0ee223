/* Reads an XMP packet with expat. Only the picture's own properties count: the attributes and
 * children of an rdf:Description that is directly in rdf:RDF. Deeper ones describe something else,
 * such as a face or an earlier version. */
#include <expat.h>

#include "codec/helper/program/metadata/findings.h"
#include "codec/parse.h"

/* expat gives a name as its namespace, a space, and its local part. */
#define RDF(name) RDF_URI " " name
#define XML_LANG "http://www.w3.org/XML/1998/namespace lang"
#define SPACES " \t\r\n"

/* How deep an element is, counting from rdf:RDF. */
enum { OUTSIDE, IN_RDF, IN_DESCRIPTION, IN_PROPERTY, IN_LIST, IN_ITEM };

struct parsing {
    XML_Parser parser;
    struct findings *findings;
    int level;
    bool in_description, ended;
    /* The property that is being read, if it is on the list; else NULL. */
    const struct xmp_property *property;
    struct xmp_value value;
    size_t used, length; /* Of its text: by the finished items, and by the one after them. */
};

static void begin_property(struct parsing *parsing, const char *name)
{
    parsing->property = NULL;
    const char *space = strchr(name, ' ');
    for (int i = 0; space && i < XMP_PROPERTY_COUNT; i++) {
        const struct xmp_property *property = &xmp_properties[i];
        const char *uri = property->schema->uri;
        if (strcmp(space + 1, property->name) == 0 && strlen(uri) == (size_t)(space - name) &&
            strncmp(name, uri, strlen(uri)) == 0) {
            parsing->property = property;
            parsing->value = (struct xmp_value){.state = VALUE_FOUND};
            parsing->used = parsing->length = 0;
        }
    }
}

static bool is_reading(const struct parsing *parsing)
{
    return parsing->property && parsing->value.state == VALUE_FOUND;
}

static void add_text(struct parsing *parsing, const char *text, size_t size)
{
    struct xmp_value *value = &parsing->value;
    for (size_t i = 0; i < size && is_reading(parsing); i++) {
        const size_t at = parsing->used + parsing->length;
        const bool is_full =
            value->count == XMP_MAX_ITEMS || at - value->count >= parsing->property->most_bytes;
        if (strchr(SPACES, text[i]) && (parsing->length == 0 || is_full))
            continue;
        if (is_full)
            value->state = VALUE_REFUSED;
        else
            value->text[parsing->used + parsing->length++] = text[i];
    }
}

/* GIMP, for one, writes a date with EXIF's colons, which strict readers of XMP refuse. */
static void mend_date(char *date)
{
    if (strlen(date) >= sizeof "YYYY:MM:DD" - 1 && date[4] == ':' && date[7] == ':') {
        date[4] = date[7] = '-';
        if (date[10] == ' ')
            date[10] = 'T';
    }
}

static void end_item(struct parsing *parsing)
{
    if (!is_reading(parsing) || parsing->length == 0)
        return;
    char *item = parsing->value.text + parsing->used;
    while (strchr(SPACES, item[parsing->length - 1]))
        parsing->length--;
    item[parsing->length] = '\0';
    if (parsing->property->form == XMP_FIGURES && strspn(item, FIGURES "e") < parsing->length)
        parsing->value.state = VALUE_REFUSED;
    if (parsing->property->group == METADATA_TIME)
        mend_date(item);
    parsing->used += parsing->length + 1;
    parsing->length = 0;
    parsing->value.count++;
}

static void end_property(struct parsing *parsing)
{
    end_item(parsing);
    if (!parsing->property)
        return;
    struct xmp_value *kept = &parsing->findings->xmp[parsing->property - xmp_properties];
    if (kept->state != VALUE_FOUND && (parsing->value.count > 0 || !is_reading(parsing)))
        *kept = parsing->value;
    parsing->property = NULL;
}

static void read_description(struct parsing *parsing, const char **attributes)
{
    for (; *attributes; attributes += 2) {
        begin_property(parsing, attributes[0]);
        add_text(parsing, attributes[1], strlen(attributes[1]));
        end_property(parsing);
    }
}

/* Of a property or an item. Any other attribute in a namespace would make it a structure. */
static void read_attributes(struct parsing *parsing, const char **attributes)
{
    static const char tag_characters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    struct xmp_value *value = &parsing->value;
    for (; *attributes && is_reading(parsing); attributes += 2) {
        const char *name = attributes[0], *text = attributes[1];
        const size_t size = strlen(text);
        if (strcmp(name, RDF("resource")) == 0)
            add_text(parsing, text, size);
        else if (strcmp(name, XML_LANG) == 0 && size <= WORD_BYTES &&
                 strspn(text, tag_characters) == size && value->count < XMP_MAX_ITEMS)
            memcpy(value->languages[value->count], text, size + 1);
        else if (strcmp(name, RDF("datatype")) != 0)
            value->state = VALUE_REFUSED;
    }
}

/* Whether the property that is being read may have this element in it. */
static bool is_in_place(const struct parsing *parsing, const char *name)
{
    if (parsing->level == IN_ITEM)
        return strcmp(name, RDF("li")) == 0;
    const enum xmp_form form = parsing->property->form;
    return parsing->level == IN_LIST && (form == XMP_SEQUENCE || form == XMP_LANGUAGES) &&
           (strcmp(name, RDF("Seq")) == 0 || strcmp(name, RDF("Bag")) == 0 ||
            strcmp(name, RDF("Alt")) == 0);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct parsing *parsing = context;
    if (parsing->level == OUTSIDE && strcmp(name, RDF("RDF")) != 0)
        return;
    parsing->level++;
    if (parsing->level == IN_DESCRIPTION) {
        parsing->in_description = strcmp(name, RDF("Description")) == 0;
        if (parsing->in_description)
            read_description(parsing, attributes);
    } else if (parsing->level == IN_PROPERTY && parsing->in_description) {
        begin_property(parsing, name);
        read_attributes(parsing, attributes);
    } else if (is_reading(parsing)) {
        if (!is_in_place(parsing, name) || parsing->length > 0)
            parsing->value.state = VALUE_REFUSED;
        read_attributes(parsing, attributes);
    }
}

static void on_end(void *context, const char *name)
{
    (void)name;
    struct parsing *parsing = context;
    if (parsing->level == IN_ITEM)
        end_item(parsing);
    else if (parsing->level == IN_PROPERTY)
        end_property(parsing);
    /* What follows is padding, and often not XML. */
    if (parsing->level == IN_RDF) {
        parsing->ended = true;
        XML_StopParser(parsing->parser, XML_FALSE);
    }
    parsing->level = MAX(parsing->level - 1, OUTSIDE);
}

static void on_text(void *parsing, const char *text, int size)
{
    add_text(parsing, text, (size_t)size);
}

/* XMP has no document type, and one could define entities that expand without end. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((struct parsing *)context)->parser, XML_FALSE);
}

bool xmp_parse(struct findings *findings, struct bytes packet, const char *encoding)
{
    if (trailing_run(packet, 0) == packet.size)
        return true;
    struct parsing parsing = {XML_ParserCreateNS(encoding, ' '), .findings = findings};
    if (parsing.parser) {
        XML_SetUserData(parsing.parser, &parsing);
        XML_SetElementHandler(parsing.parser, on_start, on_end);
        XML_SetCharacterDataHandler(parsing.parser, on_text);
        XML_SetStartDoctypeDeclHandler(parsing.parser, on_doctype);
        const int size = (int)MIN(packet.size, HELPER_METADATA_READ_BYTES);
        if (XML_Parse(parsing.parser, (const char *)packet.data, size, true) == XML_STATUS_OK)
            parsing.ended = true;
        XML_ParserFree(parsing.parser);
    }
    return parsing.ended;
}

void xmp_read(struct findings *findings, struct bytes packet)
{
    if (!xmp_parse(findings, packet, NULL))
        findings->losses |= HELPER_LOST_XMP;
}
