/* The description of an op: its keys, and how a step of it becomes passes. To add one, describe it
 * in a file under ops/ and list it in ops/registry.c. */
#pragma once

#include "filter/planner/planner.h"
#include "filter/spec/key.h"
#include "filter/spec/regions.h"

enum { OP_MAX_KEYS = 12, OP_MAX_CHOICES = 32 };

/* Keys that mean the same on every op that has them. */
enum {
    WITH_BORDER = 1 << 0,
    WITH_LINEAR = 1 << 1,
    WITH_REGIONS = 1 << 2, /* The planner confines the op's passes; the op need not know. */
};

/* One checked step. Its arrays are in the spec's arena. */
struct step {
    const struct op *op;              /* Of an op with types, the type. */
    struct value values[OP_MAX_KEYS]; /* In the order of op->keys. */
    struct value border, linear, regions[REGIONS_KEY_COUNT];
};

struct op {
    const char *name;
    const char *summary; /* What it computes, in whole sentences. */
    const char *example; /* A JSON object of keys that show what it does. */
    struct key_list keys;
    unsigned shared; /* WITH_ flags. */
    enum alpha_rule alpha;
    bool alpha_varies; /* One of its keys sets the rule. */

    /* Checks what no single key can, and may put the values into a handier form. May be NULL. */
    bool (*prepare)(struct step *step, struct error *error);
    /* Adds the passes for an image of planner->shape; none, if the step changes nothing. */
    bool (*lower)(const struct step *step, struct planner *planner, struct error *error);

    /* Instead of keys and functions, an op may have types: ops of their own, chosen by the key
     * `type`. The list ends with NULL. */
    const struct op *const *types;
    const char *type_help;
    const struct op *(*default_type)(const cJSON *object);
};

/* Ends with NULL. */
extern const struct op *const op_registry[];

/* The ops with routes of their own. */
extern const struct op op_blur, op_convolve;

/* The op's alpha rule and the step's `linear`, for the planner's image. */
bool step_levels(const struct step *step, struct planner *planner, struct levels *levels,
                 struct error *error);

/* A footprint that reaches this far each way, with the step's border. */
struct footprint step_footprint(const struct step *step, int radius_x, int radius_y);
