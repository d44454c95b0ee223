#include "tests/unit/rank_specs.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/draws.h"

/* Writes a step's op and keys, without the braces. */
typedef void step_writer(FILE *text);

static int random_size(int most)
{
    return (int)random_magnitude(1, most + 1);
}

/* Half are long and thin, to cross many tiles with few pixels. */
static struct shape random_source(int max_side)
{
    struct shape shape = random_shape(max_side);
    if (one_in(2)) {
        const int along = random_between(1, 8 * max_side), across = random_size(max_side / 8);
        const bool wide = one_in(2);
        shape.width = wide ? along : across;
        shape.height = wide ? across : along;
    }
    return shape;
}

/* Each holds a pixel's centre, and may hang over any edge. */
static void write_regions(FILE *text, struct shape source, int count)
{
    fprintf(text, ",\"invert\":%s,\"regions\":[", one_in(3) ? "true" : "false");
    for (int i = 0; i < count; i++) {
        const double width = random_magnitude(2, 2 + 2.0 * source.width / count);
        const double height = random_magnitude(2, 2 + 2.0 * source.height / count);
        const double x = random_between(0, source.width - 1) + random_fraction() - width / 2;
        const double y = random_between(0, source.height - 1) + random_fraction() - height / 2;
        const double feather = one_in(2) ? 0 : random_magnitude(0.5, 40);
        fprintf(text,
                "%s{\"x\":%g,\"y\":%g,\"width\":%g,\"height\":%g,\"feather\":%g,\"shape\":\"%s\"}",
                i ? "," : "", x, y, width, height, feather, one_in(2) ? "rect" : "ellipse");
    }
    fputs("]", text);
}

static void write_border(FILE *text)
{
    fprintf(text, ",\"border\":\"%s\"", random_border_name());
}

static void write_median(FILE *text, int radius)
{
    fprintf(text, "\"op\":\"blur\",\"type\":\"median\",\"radius\":%d", radius);
    write_border(text);
}

static void write_small_median(FILE *text)
{
    write_median(text, random_between(1, 4));
}

static void write_large_median(FILE *text)
{
    write_median(text, one_in(8) ? 31 : 4 + random_size(27));
}

static void write_morphology_op(FILE *text)
{
    static const char *const ops[] = {"erode", "dilate", "erode", "dilate", "open", "close"};
    fprintf(text, "\"op\":\"%s\"", ops[random_between(0, 5)]);
    write_border(text);
}

static void write_shaped_morphology(FILE *text)
{
    static const char *const shapes[] = {"square", "square", "disk", "cross"};
    write_morphology_op(text);
    fprintf(text, ",\"shape\":\"%s\"", shapes[random_between(0, 3)]);
    fprintf(text, ",\"radius\":%d", one_in(12) ? 63 : random_size(63));
}

static void write_drawn_morphology(FILE *text)
{
    const int width = one_in(8) ? 127 : random_size(127);
    const int height = one_in(8) ? 127 : random_size(127);
    const int surely_set = random_between(0, width * height - 1);
    const int mean_run = one_in(3) ? 0 : random_size(40), mean_gap = random_size(400);
    write_morphology_op(text);
    fputs(",\"kernel\":[[", text);
    bool set = mean_run == 0;
    for (int i = 0; i < width * height; i++) {
        if (mean_run && one_in(set ? mean_run : mean_gap))
            set = !set;
        fprintf(text, "%s%d", i % width ? "," : i ? "],[" : "", set || i == surely_set);
    }
    fputs("]]", text);
}

static void write_bilateral(FILE *text)
{
    const double sigma = one_in(16) ? 10 : random_magnitude(0.5, 4);
    fprintf(text, "\"op\":\"blur\",\"type\":\"bilateral\",\"sigma\":%g,\"range\":%g", sigma,
            random_magnitude(1, 255));
    write_border(text);
}

static void write_edges(FILE *text)
{
    fputs("\"op\":\"edges\"", text);
    write_border(text);
}

static void write_pixelate(FILE *text)
{
    fprintf(text, "\"op\":\"pixelate\",\"block\":%d", random_size(1000));
    fprintf(text, ",\"linear\":%s", one_in(3) ? "true" : "false");
}

static void write_cheap_step(FILE *text)
{
    static step_writer *const writers[] = {write_small_median, write_edges, write_pixelate};
    writers[random_between(0, 2)](text);
}

static void write_any_step(FILE *text)
{
    (one_in(3) ? write_shaped_morphology : write_cheap_step)(text);
}

static void write_crop(FILE *text, struct shape source, int orientation)
{
    const int across = orientation > 4 ? source.height : source.width;
    const int down = orientation > 4 ? source.width : source.height;
    const int x = random_between(0, across - 1), y = random_between(0, down - 1);
    const int width = random_between(1, across - x), height = random_between(1, down - y);
    fprintf(text, "{\"op\":\"crop\",\"x\":%d,\"y\":%d,\"width\":%d,\"height\":%d}", x, y, width,
            height);
}

struct recipe {
    step_writer *step;
    int step_count;
    int region_count; /* For each step. With 0, one step in four still gets a few. */
    int orientation;  /* 0 for upright. */
    bool crops;       /* In place of the steps. */
    bool sets_output;
};

static void write_output(FILE *text)
{
    if (one_in(3))
        fprintf(text, ",\"depth\":%d", 8 * random_between(1, 2));
    else
        fprintf(text, ",\"format\":\"jpeg\",\"background\":\"%06x\"",
                one_in(2) ? random_bits() >> 8 : (random_bits() >> 24) * 0x010101);
}

static void check_recipe(rank_check *check, int max_side, struct recipe recipe)
{
    const struct shape source = random_source(max_side);
    const int orientation = MAX(recipe.orientation, 1);
    char *json = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&json, &size);
    assert_non_null(text);
    fputs("{\"steps\":[", text);
    if (recipe.crops)
        write_crop(text, source, orientation);
    for (int i = 0; i < recipe.step_count; i++) {
        fputs(i ? ",{" : "{", text);
        recipe.step(text);
        if (recipe.region_count || one_in(4))
            write_regions(text, source, recipe.region_count ? recipe.region_count : random_size(3));
        fputs("}", text);
    }
    fputs("]", text);
    if (recipe.sets_output)
        write_output(text);
    fputs("}", text);
    assert_int_equal(fclose(text), 0);
    check(json, source, orientation);
    free(json);
}

static void check_one_step(rank_check *check, int max_side, step_writer *step)
{
    check_recipe(check, max_side, (struct recipe){.step = step, .step_count = 1});
}

void small_median_case(rank_check *check, int max_side)
{
    check_one_step(check, max_side, write_small_median);
}

void large_median_case(rank_check *check, int max_side)
{
    check_one_step(check, max_side, write_large_median);
}

void shaped_morphology_case(rank_check *check, int max_side)
{
    check_one_step(check, max_side, write_shaped_morphology);
}

void drawn_morphology_case(rank_check *check, int max_side)
{
    check_one_step(check, max_side, write_drawn_morphology);
}

void bilateral_case(rank_check *check, int max_side)
{
    check_one_step(check, max_side, write_bilateral);
}

void edges_case(rank_check *check, int max_side)
{
    check_one_step(check, max_side, write_edges);
}

void pixelate_case(rank_check *check, int max_side)
{
    check_one_step(check, max_side, write_pixelate);
}

void regions_case(rank_check *check, int max_side)
{
    const struct recipe recipe = {
        .step = write_cheap_step, .step_count = 1, .region_count = random_size(256)};
    check_recipe(check, max_side, recipe);
}

void orientation_case(rank_check *check, int max_side)
{
    for (int orientation = 1; orientation <= 8; orientation++)
        check_recipe(check, max_side,
                     (struct recipe){.orientation = orientation, .crops = one_in(2)});
}

void output_case(rank_check *check, int max_side)
{
    check_recipe(check, max_side, (struct recipe){.sets_output = true});
}

void pipeline_case(rank_check *check, int max_side)
{
    const int step_count = random_between(2, 4);
    const struct recipe recipe = {.step = write_any_step,
                                  .step_count = step_count,
                                  .orientation = random_between(1, 4),
                                  .sets_output = true};
    check_recipe(check, max_side, recipe);
}

void check_rank_cases(void **state, rank_check *check)
{
    const struct rank_cases *cases = *state;
    for (int i = 0; i < cases->count; i++)
        cases->draw(check, cases->max_side);
}
