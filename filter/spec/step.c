#include "filter/spec/step.h"

#include <assert.h>
#include <stdio.h>

#include "filter/spec/form.h"
#include "filter/spec/kernel.h"
#include "filter/spec/output_keys.h"
#include "filter/spec/value.h"

const struct key steps_key = {
    "steps",
    .type = KEY_STEPS,
    .presence = KEY_OPTIONAL,
    .max = SPEC_MAX_STEPS,
    .help = "The steps, run in order between one decode and one encode. With none, the image is "
            "only converted.",
    .example = "[{\"op\": \"resize\", \"width\": 320}, {\"op\": \"blur\", \"sigma\": 2}]",
};

const struct key outputs_key = {
    "outputs",
    .type = KEY_OUTPUTS,
    .presence = KEY_OPTIONAL,
    .max = PLAN_MAX_RESULTS,
    .help = "Several results from one upload. The image is decoded once, and the steps above run "
            "once.",
    .example = "[{\"name\": \"small\", \"steps\": [{\"op\": \"resize\", \"width\": 64}]}, "
               "{\"name\": \"hash\", \"format\": \"thumbhash\"}]",
};

const struct key preset_key = {
    "preset",
    .type = KEY_NAME,
    .presence = KEY_OPTIONAL,
    .max = SPEC_MAX_NAME,
    .help = "Starts from the spec of this name in the presets file. Other keys override the "
            "preset's, and steps follow its steps.",
};

const struct key result_name_key = {
    "name",
    .type = KEY_NAME,
    .presence = KEY_REQUIRED,
    .max = SPEC_MAX_NAME,
    .help = "Names the result's part of the reply, and its file. No two may differ only in letter "
            "case.",
    .example = "\"small\"",
};

/* The key `op` or `type`, whose choices are the names of some ops. */
struct selector {
    struct key key;
    const char *names[OP_MAX_CHOICES + 1];
    struct value value;
};

static void selector_init(struct selector *selector, const char *name, const struct op *const *ops)
{
    *selector = (struct selector){.key = {name, .type = KEY_CHOICE, .choices = selector->names}};
    for (int i = 0; ops[i]; i++) {
        assert(i < OP_MAX_CHOICES);
        selector->names[i] = ops[i]->name;
    }
}

/* Leaves `*chosen` as it is if the key is absent. */
static bool select_op(struct selector *selector, const struct op *const *ops, const cJSON *object,
                      const struct op **chosen, struct error *error)
{
    const cJSON *member = member_named(object, selector->key.name);
    if (!member)
        return true;
    if (!value_read_simple(&selector->key, member, &selector->value, error))
        return false;
    *chosen = ops[selector->value.choice];
    return true;
}

/* On entry, `*op` is the only op allowed, or NULL if the object must name one. */
static bool choose_op(const struct step_reader *reader, struct selector *selector,
                      const cJSON *object, const struct op **op, struct error *error)
{
    if (!cJSON_IsObject(object))
        return fail(error, ERROR_BAD_SPEC, "a step must be a JSON object; got %s",
                    phrase_of_json(object).text);
    const struct op *implied = *op;
    selector_init(selector, "op", op_registry);
    if (!select_op(selector, op_registry, object, op, error))
        return false;
    if (implied && *op != implied)
        return key_fail(error, "op", "can only be %s here; %s runs the others", implied->name,
                        reader->terms->pipeline);
    if (*op)
        return true;
    struct phrase names = {""};
    for (const char *const *name = selector->names; *name; name++)
        phrase_add_item(&names, *name);
    return key_fail(error, "op", "is required: one of %s", names.text);
}

static void add_step_keys(struct form *form, struct step *step)
{
    const struct op *op = step->op;
    assert(op->keys.count <= OP_MAX_KEYS);
    form_add(form, op->keys, step->values);
    struct value *const values[SHARED_KEYS_COUNT] = {&step->border,  &step->linear, step->regions,
                                                     &step->isolate, &step->soft,   &step->vary};
    for (size_t i = 0; i < SHARED_KEYS_COUNT; i++) {
        if (op->shared & (1U << i))
            form_add(form, *shared_key_lists[i], values[i]);
        else
            form_exclude(form, *shared_key_lists[i], NULL);
    }
}

static const cJSON *find_named_kernel(const struct step_reader *reader, const char *name,
                                      struct error *error)
{
    struct suggestion suggestion = {.typed = text_of(name)};
    const cJSON *entry;
    cJSON_ArrayForEach (entry, reader->named_kernels)
        if (text_is(suggestion.typed, entry->string))
            return entry;
    cJSON_ArrayForEach (entry, reader->named_kernels)
        suggestion_offer(&suggestion, entry->string);
    if (reader->named_kernels)
        key_fail(error, "kernel", "\"%.40s\" is unknown%s. %s", name,
                 suggestion_clause(&suggestion).text, reader->terms->kernel_advice);
    else
        key_fail(error, "kernel", "must be weights here, not a name; got \"%.40s\"", name);
    return NULL;
}

/* An uploaded or a named kernel, which is read once however many steps use it. */
struct shared_kernel {
    const struct shared_kernel *next;
    const cJSON *entry; /* In the library; NULL for the upload. */
    struct kernel kernel;
};

static bool read_entry(const struct key *key, const cJSON *entry, struct kernel *kernel,
                       struct host_arena *arena, struct error *error)
{
    struct value value = {0};
    struct form form = {0};
    form_add(&form, (struct key_list){key, 1}, &value);
    form_fall_back_on(&form, entry);
    if (!form_read(&form, arena, error))
        return false;
    *kernel = *value.kernel;
    return true;
}

static bool share_kernel(struct step_reader *reader, const cJSON *entry, const struct field *field,
                         struct error *error)
{
    const struct shared_kernel *shared = reader->shared_kernels;
    while (shared && shared->entry != entry)
        shared = shared->next;
    if (!shared) {
        struct shared_kernel *added = host_arena_alloc(reader->arena, sizeof *added, error);
        if (!added ||
            !(entry ? read_entry(field->key, entry, &added->kernel, reader->arena, error)
                    : kernel_read_image(reader->upload, &added->kernel, reader->arena, error)))
            return false;
        added->next = reader->shared_kernels;
        added->entry = entry;
        shared = reader->shared_kernels = added;
    }
    /* Only the weights are shared, since each step may cut a flat list into rows of its own. */
    struct kernel *own = host_arena_alloc(reader->arena, sizeof *own, error);
    if (own)
        *own = shared->kernel;
    *field->value = (struct value){.given = true, .kernel = own};
    return own != NULL;
}

/* A step with no kernel takes the uploaded one. A kernel's name is replaced by the keys that it
 * stands for, except those that the step gives itself. */
static bool resolve_kernel(struct step_reader *reader, struct form *form, struct field *field,
                           struct error *error)
{
    if (!field->json && reader->upload) {
        reader->upload_used = true;
        return share_kernel(reader, NULL, field, error);
    }
    const char *name = cJSON_GetStringValue(field->json);
    if (!name || !kernel_text_is_name(name))
        return true;
    const cJSON *entry = find_named_kernel(reader, name, error);
    form_fall_back_on(form, entry);
    return entry && share_kernel(reader, entry, field, error);
}

/* A step that is the whole spec takes a file that has the key's own name. */
static bool resolve_picture(const struct step_reader *reader, const struct field *field,
                            bool is_whole_spec, enum picture_use use, struct error *error)
{
    const char *name = field->key->name;
    const bool implied =
        !field->json && is_whole_spec && reader->pictures && pictures_has_file(reader->keys, name);
    if (!field->json && !implied)
        return true;
    const char *text = implied ? name : cJSON_GetStringValue(field->json);
    if (!text || !reader->pictures)
        return key_fail(error, name, "must name a picture that was given; got %s. %s",
                        phrase_of_json(field->json).text, reader->terms->picture_advice);
    field->value->given = true;
    return pictures_find(reader->pictures, reader->keys, name, text, use, &field->value->picture,
                         error);
}

static bool resolve_fields(struct step_reader *reader, struct form *form, const struct step *step,
                           bool is_whole_spec, struct error *error)
{
    for (struct field *field = form->fields; field < form->fields + form->count; field++) {
        const bool is_mask = field->value == &step->regions[REGIONS_MASK];
        if (field->value && field->key->type == KEY_KERNEL &&
            !resolve_kernel(reader, form, field, error))
            return false;
        if (field->value && field->key->type == KEY_PICTURE &&
            !resolve_picture(reader, field, is_whole_spec, is_mask ? PICTURE_MASK : PICTURE_OVERLAY,
                             error))
            return false;
    }
    return true;
}

static bool check_coverage(const struct step_reader *reader, const struct step *step,
                           struct error *error)
{
    const struct value *regions = step->regions;
    const bool invert = regions[REGIONS_INVERT].flag;
    if (regions[REGIONS_MASK].given && !regions[REGIONS_FOCUS].given &&
        (invert || (regions[REGIONS_LIST].records.count == 0 && !regions[REGIONS_FIND].given)))
        reader->pictures->items[regions[REGIONS_MASK].picture].relied_on[invert] = true;
    if ((step->isolate.flag || step->vary.flag) && !regions_given(regions))
        return key_fail(error, step->vary.flag ? "vary" : "isolate", "needs regions, mask or find");
    return regions_check(regions, error);
}

const struct op *op_default_type(const struct op *op, const cJSON *object)
{
    for (const struct op *const *type = op->types; *type; type++)
        if ((*type)->implied_by && member_named(object, (*type)->implied_by))
            return *type;
    return op->types[0];
}

/* If the key that `error` refuses is one that other types of `op` take, says which. */
static bool fail_naming_types(const struct op *op, const struct op *chosen, struct error *error)
{
    const struct error refusal = *error;
    const struct bytes key = text_of(refusal.field);
    struct phrase takers = {""};
    for (const struct op *const *type = op->types; type && *type; type++)
        if (op_takes_key(*type, key))
            phrase_add_item(&takers, (*type)->name);
    if (!*takers.text || op_takes_key(chosen, key))
        return false;
    return key_fail(error, refusal.field,
                    "is not used by %s type %s; the types that take it are: %s", op->name,
                    chosen->name, takers.text);
}

bool step_read(struct step_reader *reader, const struct op *op, const cJSON *object,
               struct step *step, struct value *output, struct error *error)
{
    if (!work_continue(reader->arena->work))
        return fail_stopped(error);
    struct selector op_selector, type_selector;
    if (!choose_op(reader, &op_selector, object, &op, error))
        return false;
    struct form form = {.subject = op->name};
    form_add(&form, (struct key_list){&op_selector.key, 1}, &op_selector.value);
    step->op = op;

    struct phrase subject;
    if (op->types) {
        step->op = op_default_type(op, object);
        selector_init(&type_selector, "type", op->types);
        if (!select_op(&type_selector, op->types, object, &step->op, error))
            return false;
        snprintf(subject.text, sizeof subject.text, "%s type %s", op->name, step->op->name);
        form.subject = subject.text;
        form_add(&form, (struct key_list){&type_selector.key, 1}, &type_selector.value);
    }
    add_step_keys(&form, step);
    /* So that a misspelling of another type's key gets its suggestion too. */
    for (const struct op *const *type = op->types; type && *type; type++)
        form_exclude(&form, (*type)->keys, NULL);
    if (output) {
        form_add(&form, output_keys(), output);
        form_exclude(&form, (struct key_list){&steps_key, 1}, reader->terms->pipeline);
        form_exclude(&form, (struct key_list){&outputs_key, 1}, reader->terms->pipeline);
        form_exclude(&form, (struct key_list){&preset_key, 1}, reader->terms->pipeline);
    } else {
        form_exclude(&form, output_keys(), "the top level of the spec");
    }

    if (!form_match(&form, object, error))
        return fail_naming_types(op, step->op, error);
    return resolve_fields(reader, &form, step, output != NULL, error) &&
           form_read(&form, reader->arena, error) && check_coverage(reader, step, error) &&
           form_check_rules(&form, step->op->rules, error) &&
           (!step->op->prepare || step->op->prepare(step, error));
}

static bool keys_include(struct key_list keys, struct bytes name)
{
    for (size_t i = 0; i < keys.count; i++)
        if (key_is_named(&keys.keys[i], name))
            return true;
    return false;
}

bool op_takes_key(const struct op *op, struct bytes name)
{
    for (const struct op *const *type = op->types; type && *type; type++)
        if (text_is(name, "type") || op_takes_key(*type, name))
            return true;
    for (size_t i = 0; i < SHARED_KEYS_COUNT; i++)
        if ((op->shared & (1U << i)) && keys_include(*shared_key_lists[i], name))
            return true;
    return text_is(name, "op") || keys_include(op->keys, name);
}
