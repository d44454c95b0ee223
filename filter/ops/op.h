/* An op is a kind of filter, such as blur or resize; a step is one use of an op in a spec. This is
 * the description of an op: its keys, and how a step of it is lowered to the passes of a plan. To
 * add an op, describe it in a file under ops/ and list it in ops/registry.c.
 *
 * Descriptions are constant, so any thread may use them. */
#pragma once

#include "codec/metadata.h"
#include "filter/ops/key.h"
#include "filter/ops/regions.h"
#include "filter/planner/kernel.h"

enum { OP_MAX_KEYS = 12, OP_MAX_CHOICES = 32 };

enum {
    KERNEL_MAX_SIDE = 4095,
    KERNEL_MAX_SQUARE = 511,
    KERNEL_MAX_WEIGHTS = KERNEL_MAX_SQUARE * KERNEL_MAX_SQUARE,
    ELEMENT_MAX_SIDE = 127, /* Of a morphology step's shape. */
};

/* Flags for the shared keys, which mean the same on every op that has them. */
enum {
    WITH_BORDER = 1 << 0,
    WITH_LINEAR = 1 << 1,
    WITH_REGIONS = 1 << 2, /* The planner confines the op's passes; the op need not know. */
    WITH_ISOLATE = 1 << 3, /* Only for a weighted mean that premultiplies. */
    WITH_SOFT = 1 << 4,    /* Only for an op that `hides`. */
    WITH_VARY = 1 << 5,    /* Only for an op that has `times_least`. */
};

/* Item i holds the keys that bit i of those flags stands for. */
enum { SHARED_KEYS_COUNT = 6 };
extern const struct key_list *const shared_key_lists[SHARED_KEYS_COUNT];

/* One checked step. The spec's arena owns its arrays. */
struct step {
    const struct op *op;              /* If the op has types, the chosen type. */
    struct value values[OP_MAX_KEYS]; /* In the order of op->keys. */
    struct value border, linear, regions[REGIONS_KEY_COUNT], isolate, soft, vary;
    bool of_alpha; /* For lower(): the picture's grey stands for alpha, and is no light. */
};

/* A rule between two of a step's keys. It applies if `key` is set to other than its default, and to
 * one of `when` if that is not NULL. Then `other` must be set, or not set if `excludes`, or be one
 * of `among`. */
struct rule {
    const char *key, *other;
    const char *complaint; /* Follows the name of `key`; or, with `when`, that of `other`. */
    const char *const *when, *const *among;
    bool excludes;
};

struct op {
    const char *name;
    const char *summary; /* What it computes, in whole sentences. */
    const char *example; /* A JSON object of keys that show what it does. */
    struct key_list keys;
    unsigned shared; /* WITH_ flags. */
    bool hides;      /* Its mask's coverage is doubled, unless the step is `soft`. */
    enum alpha_rule alpha;
    bool alpha_varies;      /* One of its keys chooses the alpha rule, and `alpha` is unused. */
    const char *alpha_name; /* In place of `alpha`, for an op that follows none of the rules. */

    const struct rule *rules; /* Up to one with no key; or NULL. Forms read them from the schema. */
    /* Checks whatever else involves several keys, and may rewrite the values for lower(). May be
     * NULL. */
    bool (*prepare)(struct step *step, struct error *error);
    /* If the step's result may surprise the caller, writes why in one ASCII sentence and returns
     * true. May be NULL. */
    bool (*warn)(const struct step *step, struct phrase *warning);
    /* Adds the passes for an image of planner->shape; none, if the step changes nothing. */
    bool (*lower)(const struct step *step, struct planner *planner, struct error *error);
    /* In place of lower(), for an op that applies its coverage itself, even an empty one. */
    bool (*lower_covered)(const struct step *step, struct planner *planner,
                          const struct coverage_draft *coverage, struct error *error);
    /* For an op that reads planner->strength: the step's blur, as a multiple of the least that it
     * can make. A pixel that needs less is faded towards the source. */
    double (*times_least)(const struct step *step);
    /* For an op that reads planner->shrunk: the least factor by which the step shrinks either side
     * of such an image, or 1 if a decoder may not do part of that. */
    double (*shrink_ratio)(const struct step *step, struct shape shape);
    /* For an op with no `find` that may read planner->found: whether it does, and what for. */
    bool (*seeks)(const struct step *step, struct sought *sought);
    /* For an op that may move pixels: the part of the current picture that its result will show. */
    struct shown_part (*shown_part)(const struct step *step, const struct planner *planner);

    /* Instead of keys and functions, an op may have types: ops of their own, chosen by the key
     * `type`. The list ends with NULL. A step that names none gets the first type whose
     * `implied_by` is among its keys, or else the first of all. */
    const struct op *const *types;
    const char *type_help, *implied_by;
};

/* Ends with NULL. */
extern const struct op *const op_registry[];

/* The ops that can be a whole spec by themselves: see enum spec_kind. */
extern const struct op op_blur, op_convolve, op_redact;

/* Fails if a matrix of weights may not be this large. */
bool kernel_check_sides(int width, int height, struct error *error);

/* Whether the step looks for something in its input, and if so what. */
bool step_seeks(const struct step *step, struct sought *sought);

/* Fills `levels`, which tell a pass how to treat alpha and whether to work in linear light, from
 * the op's alpha rule and the step's `linear`. */
bool step_levels(const struct step *step, struct planner *planner, struct levels *levels,
                 struct error *error);

/* The footprint (the source pixels that one result pixel reads) of a centred window with these
 * radii, under the step's `border`. */
struct footprint step_footprint(const struct step *step, int radius_x, int radius_y);
