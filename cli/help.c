/* Reads the JSON Schema that /openapi.json also uses, so a new kind of key needs no code here. */
#include "cli/help.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/text.h"
#include "filter/spec/schema.h"
#include "front/named_kernels.h"

enum { LINE_WIDTH = 96, INDENT = 4 };

static const char flags_help[] =
    "KEY=@FILE gives a file, such as mask=@sky.png or spec=@job.json. A list is JSON.\n"
    "\n"
    "Flags:\n"
    "  -o, --output FILE|FOLDER|-\n"
    "      Where results go. A folder keeps the shape of the input's. No input is ever replaced.\n"
    "  --skip-existing\n"
    "      Passes over each file whose results are already there, which resumes a run.\n"
    "  --SETTING VALUE\n"
    "      Any that blurd --help lists, such as --backend, --threads or --presets.\n"
    "      --log-level info lists each file, with the faces found and max_bytes's quality.\n";

static const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static const char *text_in(const cJSON *object, const char *name)
{
    const char *text = cJSON_GetStringValue(member(object, name));
    return text ? text : "";
}

static void write_paragraph(int indent, const char *paragraph)
{
    int column = 0;
    for (struct bytes rest = text_of(paragraph); rest.size;) {
        const struct bytes word = text_cut(&rest, ' ');
        if (column > 0 && column + 1 + (int)word.size > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column ? 1 : indent, "", (int)word.size, word.data);
    }
    putchar('\n');
}

static void write_value(const cJSON *value)
{
    char json[64] = "";
    cJSON_PrintPreallocated((cJSON *)value, json, sizeof json, false);
    fputs(cJSON_IsString(value) ? value->valuestring : json, stdout);
}

/* Its kind in capitals, the words that it may be, or both. A list of words has commas. */
static void write_values(const cJSON *key)
{
    const cJSON *listed = member(member(key, "items"), "enum");
    const cJSON *choices = listed ? listed : member(key, "enum");
    const char *before = choices ? "" : "|";
    for (const char *letter = text_in(key, "x-kind"); !choices && *letter; letter++)
        putchar(toupper(*letter));
    const cJSON *alternatives = member(key, "anyOf"), *item;
    cJSON_ArrayForEach (item, alternatives)
        choices = choices ? choices : member(item, "enum");
    cJSON_ArrayForEach (item, choices) {
        fputs(before, stdout);
        write_value(item);
        before = listed ? "," : "|";
    }
}

static void write_notes(const cJSON *owner, const cJSON *key)
{
    static const char *const notes[][2] = {{"minimum", "from"},
                                           {"exclusiveMinimum", "above"},
                                           {"maximum", "up to"},
                                           {"default", "default:"},
                                           {"x-alias", "also called"}};
    const char *before = "  (";
    const cJSON *required = member(owner, "required"), *name;
    cJSON_ArrayForEach (name, required) {
        if (strcmp(name->valuestring, key->string) == 0) {
            printf("%srequired", before);
            before = ", ";
        }
    }
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (member(key, notes[i][0])) {
            printf("%s%s ", before, notes[i][1]);
            write_value(member(key, notes[i][0]));
            before = ", ";
        }
    }
    puts(*before == ',' ? ")" : "");
}

static void write_key(int indent, const cJSON *owner, const cJSON *key)
{
    printf("%*s%s=", indent, "", key->string);
    write_values(key);
    write_notes(owner, key);
    write_paragraph(indent + INDENT, text_in(key, "description"));
    const cJSON *record = member(key, "items"), *members = member(record, "properties"), *own;
    cJSON_ArrayForEach (own, members)
        write_key(indent + INDENT, record, own);
}

/* `op` and `type` have a `const`, and are shown elsewhere. */
static void write_keys(const cJSON *schema, bool with_shared)
{
    const cJSON *keys = member(schema, "properties"), *key;
    cJSON_ArrayForEach (key, keys)
        if (!member(key, "const") && (with_shared || !member(key, "x-shared")))
            write_key(2, schema, key);
}

static const cJSON *follow(const cJSON *definitions, const cJSON *reference)
{
    return member(definitions, text_in(reference, "$ref"));
}

/* Each key that types share is described once, after them all. */
static void write_types(const cJSON *definitions, const cJSON *types)
{
    const cJSON *reference, *key;
    cJSON_ArrayForEach (reference, types) {
        const cJSON *type = follow(definitions, reference), *keys = member(type, "properties");
        printf("\nWith type=%s%s:\n", text_in(type, "title"),
               reference == types->child ? ", the default" : "");
        write_paragraph(2, text_in(type, "description"));
        write_keys(type, false);
        struct phrase shared = {""};
        cJSON_ArrayForEach (key, keys)
            if (member(key, "x-shared"))
                phrase_add_item(&shared, key->string);
        if (*shared.text)
            printf("  Also: %s\n", shared.text);
    }
    puts("\nKeys that several types take:");
    cJSON_ArrayForEach (reference, types) {
        const cJSON *type = follow(definitions, reference), *keys = member(type, "properties");
        cJSON_ArrayForEach (key, keys) {
            const cJSON *first = types->child;
            while (!member(member(follow(definitions, first), "properties"), key->string))
                first = first->next;
            if (first == reference && member(key, "x-shared"))
                write_key(2, type, key);
        }
    }
}

static void write_ops(const cJSON *definitions)
{
    puts("\nOps:");
    const cJSON *ops = member(member(definitions, "Step"), "oneOf"), *reference;
    cJSON_ArrayForEach (reference, ops) {
        const cJSON *op = follow(definitions, reference);
        printf("  %s\n", text_in(op, "title"));
        write_paragraph(2 + INDENT, text_in(op, "description"));
    }
}

static void write_page(const cJSON *definitions, const char *name)
{
    const bool is_pipeline = strcmp(name, "process") == 0;
    /* An op's schema is its name with a capital, and this lookup ignores letter case. */
    const cJSON *schema = cJSON_GetObjectItem(definitions, is_pipeline ? "ProcessSpec" : name);
    printf("Usage: blurd %s [KEY=VALUE]... FILE|FOLDER|-... -o FILE|FOLDER|- [FLAG]...\n", name);
    write_paragraph(0, text_in(schema, "description"));
    printf("\n%s", flags_help);
    if (member(schema, "oneOf")) {
        write_types(definitions, member(schema, "oneOf"));
    } else {
        puts("\nKeys:");
        write_keys(schema, true);
    }
    if (is_pipeline)
        write_ops(definitions);

    /* Here the default format is not the schema's. */
    const cJSON *output = member(definitions, "Output");
    cJSON_SetValuestring((cJSON *)member(member(member(output, "properties"), "format"), "default"),
                         "by -o's extension, or else same");
    puts("\nOutput keys:");
    write_keys(output, true);
}

bool help_write(const char *name, struct error *error)
{
    struct named_kernels *built_in = named_kernels_create(NULL, error);
    if (!built_in)
        return false;
    struct kernel_set *kernels = named_kernels_borrow(built_in);
    cJSON *definitions = schema_definitions("", kernels->library);
    const bool described = definitions != NULL;
    if (described)
        write_page(definitions, name);
    cJSON_Delete(definitions);
    kernel_set_give_back(kernels);
    named_kernels_destroy(built_in);
    return described || fail_out_of_memory(error);
}
