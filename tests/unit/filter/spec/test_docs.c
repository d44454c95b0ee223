/* The reference in docs/filters.md is written from the schema, between marker comments. This fails
 * when the two differ, and rewrites the page instead if UPDATE_DOCS is set. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filter/ops/regions.h"
#include "filter/spec/schema.h"
#include "tests/unit/filter/requests.h"

#define PAGE "docs/filters.md"
#define OPENING "<!-- generated: "
#define CLOSING "<!-- end generated -->"

enum { COLUMNS = 120 };

static const char *text_at(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(at(object, name));
}

static void write_cell(FILE *page, const char *text)
{
    for (; *text; text++) {
        if (*text == '|')
            fputc('\\', page);
        fputc(*text, page);
    }
}

/* Not before a sign, which Markdown would take for the start of a list. */
static bool may_break_at(const char *text)
{
    return text[0] == ' ' && text[1] != '-' && text[1] != '+';
}

/* Breaks each line at its last space within COLUMNS bytes, or else at its first. */
static void write_wrapped(FILE *page, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (length > COLUMNS) {
            length = COLUMNS;
            while (length > 0 && !may_break_at(text + length))
                length--;
            if (length == 0)
                length = strcspn(text, " \n");
        }
        fprintf(page, "%.*s\n", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static void write_code(FILE *page, const cJSON *value)
{
    char *json = cJSON_PrintUnformatted(value);
    fprintf(page, "`%s`", cJSON_IsString(value) ? value->valuestring : json);
    free(json);
}

static void write_range(FILE *page, const cJSON *key)
{
    const cJSON *most = at(key, "maximum");
    if (at(key, "exclusiveMinimum"))
        fprintf(page, " above %.15g", at(key, "exclusiveMinimum")->valuedouble);
    else if (most && most->valuedouble < 1e9)
        fprintf(page, " %.15g to %.15g", at(key, "minimum")->valuedouble, most->valuedouble);
    else if (most && at(key, "minimum")->valuedouble >= 0)
        fprintf(page, " from %.15g", at(key, "minimum")->valuedouble);
}

static void write_values(FILE *page, const cJSON *key)
{
    static const char *const words[][3] = {
        {"number", "number", ""},
        {"integer", "integer", ""},
        {"boolean", "`true`, `false`", ""},
        {"colour", "`rrggbb` or `#rrggbb`", ""},
        {"number-or-pair", "number", ", or a pair"},
        {"integer-or-pair", "integer", ", or a pair"},
        {"number-pair", "pair of numbers", ""},
        {"integer-pair", "pair of integers", ""},
        {"kernel", "[a kernel](#kernels)", ""},
        {"element", "rows of 0 and 1", ""},
        {"choices", "list of [groups](images.md#metadata)", ""},
        {"records", "list", ""},
        {"box", "four numbers", ""},
        {"points", "3 to 1024 corners, as `[[x, y], ...]` or flat", ""},
        {"picture", "[a picture](#masks-and-overlays)", ""},
    };
    const cJSON *choices = at(key, "enum"), *choice;
    cJSON_ArrayForEach (choice, choices) {
        write_code(page, choice);
        fputs(choice->next ? ", " : "", page);
    }
    for (size_t i = 0; !choices && i < COUNT_OF(words); i++) {
        if (strcmp(words[i][0], text_at(key, "x-kind")) == 0) {
            fputs(words[i][1], page);
            write_range(page, key);
            fputs(words[i][2], page);
        }
    }
    const bool is_colour = strcmp(text_at(key, "x-kind"), "colour") == 0;
    const cJSON *other_words =
        is_colour ? at(cJSON_GetArrayItem(at(key, "anyOf"), 1), "enum") : NULL;
    cJSON_ArrayForEach (choice, other_words) {
        fputs("; ", page);
        write_code(page, choice);
    }
    if (at(key, "maxItems") && at(key, "maxItems")->valueint > at(key, "minItems")->valueint)
        fprintf(page, ", up to %d%s", at(key, "maxItems")->valueint,
                at(at(key, "items"), "maxItems") ? " a side" : "");
}

static bool is_required(const cJSON *schema, const cJSON *key)
{
    const cJSON *names = at(schema, "required"), *name;
    cJSON_ArrayForEach (name, names)
        if (strcmp(name->valuestring, key->string) == 0)
            return true;
    return false;
}

static void write_row(FILE *page, const cJSON *schema, const cJSON *key)
{
    fprintf(page, "| `%s`", key->string);
    if (at(key, "x-alias"))
        fprintf(page, " or `%s`", text_at(key, "x-alias"));
    fputs(" | ", page);
    write_values(page, key);
    fputs(" | ", page);
    if (at(key, "default"))
        write_code(page, at(key, "default"));
    fputs(is_required(schema, key) ? "required | " : " | ", page);
    write_cell(page, text_at(key, "description"));
    fputs(" |\n", page);
}

static void write_table(FILE *page, const cJSON *schema, bool shared)
{
    const char *head = "\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n";
    const cJSON *keys = at(schema, "properties"), *key;
    cJSON_ArrayForEach (key, keys) {
        if (at(key, "const") || cJSON_IsTrue(at(key, "x-shared")) != shared)
            continue;
        fputs(head, page);
        head = "";
        write_row(page, schema, key);
    }
}

/* A step takes all of these or none. */
static bool is_area_key(const cJSON *key)
{
    for (size_t i = 0; i < regions_keys.count; i++)
        if (strcmp(regions_keys.keys[i].name, key->string) == 0)
            return true;
    return false;
}

static bool has_same_keys(const cJSON *op, const cJSON *other)
{
    const cJSON *keys = at(op, "properties"), *others = at(other, "properties"), *key;
    cJSON_ArrayForEach (key, keys)
        if (!at(key, "const") && !cJSON_Compare(key, at(others, key->string), true))
            return false;
    return cJSON_GetArraySize(keys) == cJSON_GetArraySize(others);
}

static void write_shared_names(FILE *page, const cJSON *op)
{
    const cJSON *keys = at(op, "properties"), *key;
    const char *lead = ". Shared keys: ";
    if (at(keys, "regions")) {
        fprintf(page, "%sarea keys", lead);
        lead = ", ";
    }
    cJSON_ArrayForEach (key, keys) {
        if (at(key, "x-shared") && !is_area_key(key)) {
            fprintf(page, "%s`%s`", lead, key->string);
            lead = ", ";
        }
    }
}

/* If an earlier op has the same keys, that is its `twin`, and its table is not repeated. */
static void write_op(FILE *page, const cJSON *op, const cJSON *twin, const char *hashes)
{
    char *text = NULL;
    size_t size;
    FILE *paragraph = open_memstream(&text, &size);
    fprintf(paragraph, "%s\nExample: ", text_at(op, "description"));
    write_code(paragraph, at(op, "examples")->child);
    if (at(op, "x-alpha"))
        fprintf(paragraph, ". Alpha: %s", text_at(op, "x-alpha"));
    if (twin)
        fprintf(paragraph, ". It takes the keys of `%s`", text_at(twin, "title"));
    else
        write_shared_names(paragraph, op);
    fputc('.', paragraph);
    fclose(paragraph);

    fprintf(page, "\n%s %s\n\n", hashes, text_at(op, "title"));
    write_wrapped(page, text);
    free(text);
    if (!twin)
        write_table(page, op, false);
}

static void write_types(FILE *page, const cJSON *definitions, const cJSON *op)
{
    const cJSON *types = at(op, "oneOf"), *type;
    const cJSON *first = at(definitions, text_at(types->child, "$ref"));
    fprintf(page, "\n### %s\n\n%s\n`type`: %s\n", text_at(op, "title"), text_at(op, "description"),
            text_at(at(at(first, "properties"), "type"), "description"));
    cJSON_ArrayForEach (type, types)
        write_op(page, at(definitions, text_at(type, "$ref")), NULL, "####");
}

static void write_steps(FILE *page, const cJSON *definitions)
{
    const cJSON *ops = at(at(definitions, "Step"), "oneOf"), *reference, *last_in_full = NULL;
    cJSON_ArrayForEach (reference, ops) {
        const cJSON *op = at(definitions, text_at(reference, "$ref"));
        if (at(op, "oneOf")) {
            write_types(page, definitions, op);
        } else if (has_same_keys(op, last_in_full)) {
            write_op(page, op, last_in_full, "###");
        } else {
            write_op(page, op, NULL, "###");
            last_in_full = op;
        }
    }
}

static void write_section(FILE *page, const cJSON *definitions, const char *marker)
{
    /* Between them, these two have every shared key. */
    const cJSON *gaussian = at(definitions, "BlurGaussian"), *fill = at(definitions, "Fill");
    if (strncmp(marker, "steps ", 6) == 0) {
        write_steps(page, definitions);
    } else if (strncmp(marker, "shared ", 7) == 0) {
        write_table(page, gaussian, true);
        write_row(page, fill, at(at(fill, "properties"), "soft"));
    } else if (strncmp(marker, "region ", 7) == 0) {
        write_table(page, at(at(at(gaussian, "properties"), "regions"), "items"), false);
    } else {
        assert_memory_equal(marker, "output ", 7);
        write_table(page, at(definitions, "Output"), false);
    }
    fputc('\n', page);
}

static char *regenerated(const char *old)
{
    cJSON *definitions = schema_definitions("", built_in_kernels());
    char *text = NULL;
    size_t size;
    FILE *page = open_memstream(&text, &size);
    int sections = 0;
    for (const char *marker; old && (marker = strstr(old, OPENING)); sections++) {
        fwrite(old, 1, (size_t)(marker - old) + strcspn(marker, "\n") + 1, page);
        write_section(page, definitions, marker + strlen(OPENING));
        old = strstr(marker, CLOSING);
    }
    assert_int_equal(sections, 4);
    fputs(old ? old : "", page);
    fclose(page);
    cJSON_Delete(definitions);
    return text;
}

static void the_page_matches_the_schema(void **state)
{
    (void)state;
    FILE *file = fopen(PAGE, "r");
    assert_non_null(file);
    char *old = NULL;
    size_t room = 0;
    assert_true(getdelim(&old, &room, '\0', file) > 0);
    fclose(file);

    char *fresh = regenerated(old);
    if (getenv("UPDATE_DOCS")) {
        file = fopen(PAGE, "w");
        assert_true(file && fputs(fresh, file) >= 0 && fclose(file) == 0);
    } else if (strcmp(old, fresh) != 0) {
        fail_msg(PAGE " is out of date: run this test again with UPDATE_DOCS=1");
    }
    free(old);
    free(fresh);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_matches_the_schema)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
