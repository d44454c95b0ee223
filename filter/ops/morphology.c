/* Erode, dilate, and the ops that are made of them. */
#include "filter/ops/op.h"
#include "filter/planner/correlation.h"
#include "filter/planner/mixing.h"

enum { RADIUS, SHAPE, KERNEL };
enum { SQUARE, DISK, CROSS };

static const struct key keys[] = {
    [RADIUS] = {"radius", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .way = 1,
                .max = (ELEMENT_MAX_SIDE - 1) * 0.5, .usual_max = 20, .example = "2",
                .help = "How many pixels the shape reaches each way. Give this or kernel."},
    [SHAPE] = {"shape", .type = KEY_CHOICE,
               .choices = CHOICES([SQUARE] = "square", [DISK] = "disk", [CROSS] = "cross"),
               .help = "The shape that goes with radius."},
    [KERNEL] = {"kernel", .type = KEY_ELEMENT, .presence = KEY_OPTIONAL, .way = 2,
                .example = "[[0, 1, 0], [1, 1, 1], [0, 1, 0]]",
                .help = "Any other shape, with at least one 1. Its anchor is at half of each side, "
                        "rounded down."},
};

static const struct rule rules[] = {
    {"radius", "kernel", "is not used with kernel", .excludes = true},
    {"shape", "kernel", "is not used with kernel", .excludes = true},
    {0},
};

static bool prepare(struct step *step, struct error *error)
{
    return step->values[RADIUS].given || step->values[KERNEL].given ||
           key_fail(error, "radius", "or kernel is required");
}

static bool shape_holds(int shape, int radius, int dx, int dy)
{
    if (shape == DISK)
        return dx * dx + dy * dy <= radius * radius;
    return shape == SQUARE || dx == 0 || dy == 0;
}

/* The step's structuring element, as weights of 0 and 1 in `arena`. They are NULL on failure. */
static struct kernel element_of(const struct value *values, struct host_arena *arena,
                                struct error *error)
{
    const struct kernel *given = values[KERNEL].given ? values[KERNEL].kernel : NULL;
    const int radius = values[RADIUS].integer, side = 2 * radius + 1;
    struct kernel element = {.width = given ? given->width : side,
                             .height = given ? given->height : side};
    const int count = element.width * element.height;
    element.weights = host_arena_alloc(arena, (size_t)count * sizeof *element.weights, error);
    for (int i = 0; element.weights && i < count; i++)
        element.weights[i] =
            given ? given->weights[i]
                  : shape_holds(values[SHAPE].choice, radius, i % side - radius, i / side - radius);
    return element;
}

/* Counts the runs of ones in `part`, and writes them unless `runs` is NULL. */
static int find_runs(const struct kernel *element, struct rect part, struct run *runs)
{
    int count = 0;
    for (int j = 0; j < part.height; j++) {
        const double *row = element->weights + (size_t)(part.y + j) * element->width + part.x;
        for (int i = 0; i < part.width; i++) {
            if (row[i] == 0)
                continue;
            const int start = i;
            while (i < part.width && row[i] != 0)
                i++;
            if (runs)
                runs[count] = (struct run){(uint8_t)start, (uint8_t)j, (uint8_t)(i - start)};
            count++;
        }
    }
    return count;
}

static bool add_extreme(struct planner *planner, struct pass *pass, const struct kernel *element,
                        struct error *error)
{
    const struct rect part = footprint_trim(&pass->footprint, element->weights);
    if (part.width == 1 && part.height == 1)
        return true;
    const int count = find_runs(element, part, NULL);
    struct run *runs = planner_table(planner, (size_t)count, sizeof *runs, error);
    if (!runs)
        return false;
    find_runs(element, part, runs);
    int ones = 0;
    for (int i = 0; i < count; i++)
        ones += runs[i].length;
    pass->extreme.runs = runs;
    pass->extreme.run_count = count;
    pass->extreme.rectangle = ones == part.width * part.height;
    return planner_add(planner, pass, error);
}

/* The primitive reads source(x + d) for each offset d of the element. Dilation is defined on
 * source(x - d), so its element is first turned by 180 degrees about the anchor. */
static bool lower_extreme(const struct step *step, struct planner *planner, bool dilate,
                          struct error *error)
{
    struct host_arena scratch = {.work = planner->work};
    struct kernel element = element_of(step->values, &scratch, error);
    if (!element.weights)
        return false;
    if (dilate)
        kernel_flip(&element);
    const int anchor_x = (element.width - dilate) / 2, anchor_y = (element.height - dilate) / 2;
    struct pass pass = planner_pass(planner, PRIMITIVE_EXTREME);
    pass.footprint = (struct footprint){-anchor_x, -anchor_y, element.width,      element.height,
                                        anchor_x,  anchor_y,  step->border.choice};
    pass.extreme.greatest = dilate;
    const bool ok = add_extreme(planner, &pass, &element, error);
    host_arena_free(&scratch);
    return ok;
}

static bool lower_erode(const struct step *step, struct planner *planner, struct error *error)
{
    return lower_extreme(step, planner, false, error);
}

static bool lower_dilate(const struct step *step, struct planner *planner, struct error *error)
{
    return lower_extreme(step, planner, true, error);
}

static bool lower_open(const struct step *step, struct planner *planner, struct error *error)
{
    return lower_erode(step, planner, error) && lower_dilate(step, planner, error);
}

static bool lower_close(const struct step *step, struct planner *planner, struct error *error)
{
    return lower_dilate(step, planner, error) && lower_erode(step, planner, error);
}

static bool lower_tophat(const struct step *step, struct planner *planner, struct error *error)
{
    const struct picture source = planner_current(planner);
    return lower_open(step, planner, error) &&
           mix_combine(planner, BLEND_BASE_EXCESS, source, error);
}

static bool lower_blackhat(const struct step *step, struct planner *planner, struct error *error)
{
    const struct picture source = planner_current(planner);
    return lower_close(step, planner, error) &&
           mix_combine(planner, BLEND_SOURCE_EXCESS, source, error);
}

#define MORPHOLOGY(op_name, alpha_rule, op_summary)                                  \
    {                                                                                \
        .name = #op_name, .summary = (op_summary), .keys = KEY_LIST(keys),           \
        .shared = WITH_BORDER | WITH_REGIONS, .alpha = (alpha_rule), .rules = rules, \
        .prepare = prepare, .lower = lower_##op_name, .example = "{\"radius\": 2}",  \
    }

const struct op op_erode = MORPHOLOGY(
    erode, ALPHA_STRAIGHT, "Grows dark areas: the least source(x + d) over the shape's offsets d.");
const struct op op_dilate =
    MORPHOLOGY(dilate, ALPHA_STRAIGHT,
               "Grows bright areas: the greatest source(x - d) over the shape's offsets d.");
const struct op op_open =
    MORPHOLOGY(open, ALPHA_STRAIGHT,
               "Removes bright specks: erodes, then dilates. The border applies afresh to each.");
const struct op op_close =
    MORPHOLOGY(close, ALPHA_STRAIGHT,
               "Removes dark specks: dilates, then erodes. The border applies afresh to each.");
const struct op op_tophat =
    MORPHOLOGY(tophat, ALPHA_KEEP,
               "Keeps only bright detail smaller than the shape: the source minus its open.");
const struct op op_blackhat = MORPHOLOGY(blackhat, ALPHA_KEEP,
                                         "Keeps only dark detail smaller than the shape, as bright "
                                         "on black: the source's close minus the source.");
