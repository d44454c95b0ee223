#include "filter/planner/sparse.h"

#include "filter/plan/arithmetic.h"

/* In a smaller footprint, the fixed costs of a sparse pass outweigh what it saves. */
enum { LEAST_AREA = 200 };

/* The weight that all the non-zero ones share, or 0 if they differ. */
static float common_weight(struct weight_grid weights)
{
    float common = 0;
    for (int j = 0; j < weights.height; j++) {
        for (int i = 0; i < weights.width; i++) {
            const float weight = weight_at(weights, i, j);
            if (weight != 0 && common != 0 && weight != common)
                return 0;
            common = weight != 0 ? weight : common;
        }
    }
    return common;
}

static float tap_at(struct weight_grid weights, bool flat, int i, int j)
{
    if (!flat)
        return weight_at(weights, i, j);
    return (float)((weight_at(weights, i - 1, j) != 0) - (weight_at(weights, i, j) != 0));
}

/* Adds the stacks in column `i`, from row `j` up to `end`. */
static void add_column(struct sparse_form *form, struct weight_grid weights, struct stack *stacks,
                       int i, int j, int end)
{
    while (j < end) {
        struct stack stack = {.i = i, .j = j};
        while (stack.count < MIN(STACK_TAPS, end - j)) {
            const float tap = tap_at(weights, form->flat, i, j + stack.count);
            if (tap == 0 || (form->flat && stack.count > 0 && tap != stack.weights[0]))
                break;
            stack.weights[stack.count++] = tap;
        }
        if (stack.count > 0 && stacks)
            stacks[form->stack_count] = stack;
        form->stack_count += stack.count > 0;
        form->tap_count += stack.count;
        j += MAX(stack.count, 1);
    }
}

/* Counts the stacks and their taps into `form`, and writes the stacks too unless `stacks` is NULL.
 * A flat kernel's taps lie on its outline. They are listed clockwise, so that each one reads
 * values that the last has just brought into the device's cache. */
static void find_stacks(struct sparse_form *form, struct weight_grid weights, struct stack *stacks)
{
    const int turn = form->flat ? weights.height / 2 : weights.height;
    form->stack_count = form->tap_count = 0;
    for (int i = 0; i <= weights.width; i++)
        add_column(form, weights, stacks, i, 0, turn);
    for (int i = weights.width; i >= 0; i--)
        add_column(form, weights, stacks, i, turn, weights.height);
}

/* How many weights a CPU's dense pass sums in the time that these taps take. */
static int cpu_cost(const struct pass *pass, const struct sparse_form *form)
{
    return form->tap_count * (!form->flat ? 4 : flat_sums_are_wide(pass) ? 16 : 8);
}

struct sparse_form sparse_form_of(const struct pass *pass, struct weight_grid weights)
{
    struct sparse_form plain = {0}, flat = {.flat = true, .flat_weight = common_weight(weights)};
    find_stacks(&plain, weights, NULL);
    if (flat.flat_weight == 0)
        return plain;
    find_stacks(&flat, weights, NULL);
    return cpu_cost(pass, &flat) < cpu_cost(pass, &plain) ? flat : plain;
}

bool sparse_pays(const struct pass *pass, const struct sparse_form *form, bool against_tensor_cores)
{
    /* A short list of taps is quick on any GPU, so only its cost on a CPU matters. */
    enum { SHORT_LIST = 512, TENSOR_WEIGHTS_PER_TAP = 16 };
    const struct footprint *footprint = &pass->footprint;
    const int area = footprint->width * footprint->height, taps = form->tap_count;
    if (against_tensor_cores && taps > SHORT_LIST && taps * TENSOR_WEIGHTS_PER_TAP > area)
        return false;
    return taps > 0 && cpu_cost(pass, form) <= area && area >= LEAST_AREA &&
           MAX(footprint->width, footprint->height) <= SPARSE_MAX_SIDE;
}

bool sparse_lower(struct planner *planner, struct pass *pass, struct weight_grid weights,
                  const struct sparse_form *form, struct error *error)
{
    struct stack *stacks = planner_table(planner, (size_t)form->stack_count, sizeof *stacks, error);
    if (!stacks)
        return false;
    struct sparse_form written = *form;
    find_stacks(&written, weights, stacks);
    pass->primitive = PRIMITIVE_SPARSE;
    pass->sparse.stacks = stacks;
    pass->sparse.stack_count = form->stack_count;
    pass->sparse.tap_count = form->tap_count;
    pass->sparse.flat = form->flat;
    pass->sparse.flat_weight = form->flat_weight;
    return planner_add(planner, pass, error);
}
