/* The reference in docs/filters.md is written from the schema, between marker comments. This fails
 * when the two differ, and rewrites the page instead if UPDATE_DOCS is set. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filter/spec/schema.h"
#include "tests/unit/filter/requests.h"

#define PAGE "docs/filters.md"
#define OPENING "<!-- generated: "
#define CLOSING "<!-- end generated -->"

static const char *text_at(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(at(object, name));
}

static void write_prose(FILE *page, const char *text, bool in_cell)
{
    for (; *text; text++) {
        if (in_cell && *text == '|')
            fputc('\\', page);
        fputc(*text, page);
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
        {"colour", "`rrggbb`, `#` optional", ""},
        {"number-or-pair", "number", ", or a pair"},
        {"integer-or-pair", "integer", ", or a pair"},
        {"number-pair", "pair of numbers", ""},
        {"integer-pair", "pair of integers", ""},
        {"kernel", "see [Kernels](#kernels)", ""},
        {"element", "rows of 0 and 1", ""},
        {"choices", "list of [groups](images.md#metadata)", ""},
        {"records", "list", ""},
        {"box", "four numbers", ""},
        {"points", "3 to 1024 corners, as `[[x, y], ...]` or flat", ""},
        {"picture", "see [Masks and overlays](#masks-and-overlays)", ""},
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

static void write_table(FILE *page, const cJSON *schema, bool shared)
{
    const char *head = "\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n";
    const cJSON *keys = at(schema, "properties"), *key;
    cJSON_ArrayForEach (key, keys) {
        if (at(key, "const") || cJSON_IsTrue(at(key, "x-shared")) != shared)
            continue;
        fprintf(page, "%s| `%s`", head, key->string);
        head = "";
        if (at(key, "x-alias"))
            fprintf(page, " or `%s`", text_at(key, "x-alias"));
        fputs(" | ", page);
        write_values(page, key);
        fputs(" | ", page);
        if (at(key, "default"))
            write_code(page, at(key, "default"));
        fputs(is_required(schema, key) ? "required | " : " | ", page);
        write_prose(page, text_at(key, "description"), true);
        fputs(" |\n", page);
    }
}

static void write_op(FILE *page, const cJSON *definitions, const cJSON *op, const char *hashes)
{
    fprintf(page, "\n%s %s\n\n", hashes, text_at(op, "title"));
    write_prose(page, text_at(op, "description"), false);
    const cJSON *types = at(op, "oneOf"), *keys = at(op, "properties"), *item;
    if (types) {
        const cJSON *first = at(definitions, text_at(types->child, "$ref"));
        fprintf(page, "\n\n`type`: %s\n",
                text_at(at(at(first, "properties"), "type"), "description"));
        cJSON_ArrayForEach (item, types)
            write_op(page, definitions, at(definitions, text_at(item, "$ref")), "####");
        return;
    }
    fputs("\n\nExample: ", page);
    write_code(page, at(op, "examples")->child);
    if (at(op, "x-alpha"))
        fprintf(page, ". Alpha: %s", text_at(op, "x-alpha"));
    const char *lead = ". Shared keys: ";
    cJSON_ArrayForEach (item, keys) {
        if (at(item, "x-shared")) {
            fprintf(page, "%s`%s`", lead, item->string);
            lead = ", ";
        }
    }
    fputs(".\n", page);
    write_table(page, op, false);
}

static void write_section(FILE *page, const cJSON *definitions, const char *marker)
{
    const cJSON *has_every_shared_key = at(definitions, "BlurGaussian");
    const cJSON *ops = at(at(definitions, "Step"), "oneOf"), *op;
    if (strncmp(marker, "steps ", 6) == 0) {
        cJSON_ArrayForEach (op, ops)
            write_op(page, definitions, at(definitions, text_at(op, "$ref")), "###");
    } else if (strncmp(marker, "shared ", 7) == 0) {
        write_table(page, has_every_shared_key, true);
    } else if (strncmp(marker, "region ", 7) == 0) {
        write_table(page, at(at(at(has_every_shared_key, "properties"), "regions"), "items"),
                    false);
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
