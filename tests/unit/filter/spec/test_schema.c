/* The schema must tell the truth about what a request may hold. */
#include <stdlib.h>
#include <string.h>

#include "filter/spec/schema.h"
#include "tests/unit/filter/requests.h"

/* The refusal of the example step once `key` has this value, which is freed. */
static struct error try_step(const cJSON *example, const char *key, cJSON *value)
{
    cJSON *spec = cJSON_CreateObject(), *step = cJSON_Duplicate(example, true);
    cJSON_AddItemToArray(cJSON_AddArrayToObject(spec, "steps"), step);
    cJSON_DeleteItemFromObjectCaseSensitive(step, key);
    cJSON_AddItemToObject(step, key, value);
    char *json = cJSON_PrintUnformatted(spec);
    struct error error = {0};
    plan_destroy(try_plan(SPEC_PROCESS, json, (struct shape){200, 150, 4, 8}, SIZE_MAX, &error));
    free(json);
    cJSON_Delete(spec);
    return error;
}

static void assert_limit_holds(const cJSON *example, const char *key, const cJSON *limit,
                               int beyond)
{
    if (!limit)
        return;
    const struct error on = try_step(example, key, cJSON_CreateNumber(limit->valuedouble));
    const struct error past =
        try_step(example, key, cJSON_CreateNumber(limit->valuedouble + beyond));
    assert_false(strstr(on.detail, "must be from") || strstr(on.detail, "must be above"));
    assert_true(strstr(past.detail, "must be from") || strstr(past.detail, "must be above"));
    assert_string_equal(past.field + strlen("steps[0]."), key);
}

static void assert_key_is_as_described(const cJSON *op, const cJSON *key)
{
    const cJSON *example = at(op, "examples")->child;
    assert_true(strlen(cJSON_GetStringValue(at(key, "description"))) > 10);
    assert_limit_holds(example, key->string, at(key, "minimum"), -1);
    assert_limit_holds(example, key->string, at(key, "maximum"), 1);
    if (at(key, "default"))
        assert_string_equal(
            try_step(example, key->string, cJSON_Duplicate(at(key, "default"), true)).detail, "");
    const cJSON *choices = at(key, "enum"), *choice;
    cJSON_ArrayForEach (choice, choices)
        assert_null(strstr(try_step(example, key->string, cJSON_Duplicate(choice, true)).detail,
                           "must be one of"));
}

static void examples_defaults_ranges_and_choices_are_true(void **state)
{
    (void)state;
    cJSON *definitions = schema_definitions("", built_in_kernels());
    int ops = 0;
    const cJSON *op, *item;
    cJSON_ArrayForEach (op, definitions) {
        if (!at(op, "examples"))
            continue;
        ops++;
        const cJSON *example = at(op, "examples")->child;
        assert_string_equal(try_step(example, "_", cJSON_CreateNull()).detail, "");
        const cJSON *keys = at(op, "properties"), *required = at(op, "required");
        cJSON_ArrayForEach (item, keys)
            assert_key_is_as_described(op, item);
        cJSON_ArrayForEach (item, required)
            if (strcmp(item->valuestring, "type") != 0)
                assert_non_null(
                    strstr(try_step(example, item->valuestring, cJSON_CreateNull()).detail,
                           "is required"));
    }
    assert_true(ops >= 16);
    cJSON_Delete(definitions);
}

static void assert_references_resolve(const cJSON *definitions, const cJSON *node)
{
    const char *reference = cJSON_GetStringValue(at(node, "$ref"));
    if (reference) {
        assert_memory_equal(reference, "#/x/", 4);
        assert_non_null(at(definitions, reference + 4));
    }
    for (const cJSON *child = node->child; child; child = child->next)
        assert_references_resolve(definitions, child);
}

static void references_resolve(void **state)
{
    (void)state;
    cJSON *definitions = schema_definitions("#/x/", built_in_kernels());
    assert_non_null(at(at(at(definitions, "Step"), "oneOf")->child, "$ref"));
    assert_references_resolve(definitions, definitions);
    cJSON_Delete(definitions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_defaults_ranges_and_choices_are_true),
        cmocka_unit_test(references_resolve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
