#include "tests/unit/mix_specs.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/draws.h"

#define ONE_OF(...) \
    one_of((const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

static const char *one_of(const char *const *words, size_t count)
{
    return words[random_between(0, (int)count - 1)];
}

static double random_margin(void)
{
    return one_in(2) ? 0 : random_magnitude(0.3, 40);
}

/* Each holds the pixel at its centre: a polygon has that as a corner. */
static void write_region(FILE *text, struct shape image, bool small)
{
    const double x = random_between(0, image.width - 1) + 0.5,
                 y = random_between(0, image.height - 1) + 0.5;
    const double reach = small ? 6 : random_magnitude(3, 2 * MAX(image.width, image.height) + 3);
    const bool polygon = one_in(2);
    fprintf(text, "{\"grow\":%g,\"feather\":%g,",
            polygon ? 0.01 + random_margin() : random_margin(), small ? 0 : random_margin());
    if (!polygon) {
        const double half_width = 1 + reach * random_fraction(),
                     half_height = 1 + reach * random_fraction();
        fprintf(text, "\"shape\":\"%s\",\"box\":[%f,%f,%f,%f]}", ONE_OF("rect", "ellipse"),
                x - half_width, y - half_height, x + half_width + 0.3, y + half_height);
        return;
    }
    fprintf(text, "\"points\":[%f,%f,%f,%f,%f,%f", x, y, x, y, x + 3, y + 3);
    for (int i = small ? 1 : (int)random_magnitude(1, 80); i > 0; i--)
        fprintf(text, one_in(3) ? ",%.0f.5,%.0f.5" : ",%f,%f",
                x + reach * (random_fraction() - 0.5), y + reach * (random_fraction() - 0.5));
    fputs("]}", text);
}

static void write_regions(FILE *text, struct shape image)
{
    const int count = one_in(5) ? random_between(30, 400) : random_between(1, 4);
    for (int i = 0; i < count; i++) {
        fputs(i ? "," : ",\"regions\":[", text);
        write_region(text, image, count > 4);
    }
    fputs("]", text);
}

/* Half are level along an axis. Each ends at a pixel's centre, and so covers that. */
static void write_ramp(FILE *text, struct shape image)
{
    const double x = random_between(0, image.width - 1) + 0.5,
                 y = random_between(0, image.height - 1) + 0.5;
    const double length = random_magnitude(3, 2 * MAX(image.width, image.height) + 3);
    const double angle = one_in(2) ? M_PI / 2 * random_between(0, 3) : 2 * M_PI * random_fraction();
    fprintf(text, ",\"regions\":[{\"from\":[%f,%f],\"to\":[%f,%f]}]", x + length * cos(angle),
            y + length * sin(angle), x, y);
}

static void write_coverage(FILE *text, struct shape image)
{
    const int kind = random_between(0, 3);
    fprintf(text, ",\"invert\":%s", one_in(3) ? "true" : "false");
    if (kind < 2)
        fputs(",\"mask\":\"matte\"", text);
    if (kind < 2 && one_in(3))
        fprintf(text, ",\"focus\":%f", random_fraction());
    if (kind > 0)
        (one_in(3) ? write_ramp : write_regions)(text, image);
}

static void write_covered_step(FILE *text, struct shape image)
{
    const int kind = random_between(0, 3);
    if (kind == 0)
        fprintf(text, "%s,\"soft\":%s",
                ONE_OF("\"op\":\"fill\",\"color\":\"404040\"",
                       "\"op\":\"fill\",\"color\":\"ff8001\"", "\"op\":\"pixelate\",\"block\":5"),
                one_in(3) ? "true" : "false");
    else if (kind == 1)
        fputs(ONE_OF("\"op\":\"tophat\",\"radius\":2",
                     "\"op\":\"blackhat\",\"radius\":5,\"border\":\"wrap\"",
                     "\"op\":\"adjust\",\"contrast\":1.7,\"saturation\":0.3",
                     "\"op\":\"threshold\""),
              text);
    else
        fprintf(text, "\"op\":\"blur\",%s,\"isolate\":%s,\"linear\":%s,\"border\":\"%s\"",
                ONE_OF("\"sigma\":1.5", "\"sigma\":9", "\"sigma\":[0,7]", "\"radius\":4",
                       "\"type\":\"disk\",\"radius\":8",
                       "\"type\":\"motion\",\"length\":9,\"angle\":20"),
                one_in(4) ? "false" : "true", one_in(5) ? "true" : "false", random_border_name());
    write_coverage(text, image);
}

static void write_varying_step(FILE *text, struct shape image)
{
    const bool is_disk = one_in(2), varies = !is_disk || !one_in(4);
    const double sigma = random_magnitude(0.25, one_in(4) ? 1000 : 30);
    if (is_disk)
        fprintf(text, "\"type\":\"disk\",\"radius\":%d,\"highlights\":%f%s",
                (int)random_magnitude(1, 64), varies && one_in(2) ? 0 : 10 * random_fraction(),
                ONE_OF("", ",\"blades\":3,\"angle\":77", ",\"blades\":6"));
    else
        fprintf(text, "\"sigma\":[%f,%f]", sigma, one_in(3) ? random_margin() : sigma);
    fprintf(text, ",\"op\":\"blur\",\"vary\":%s,\"isolate\":%s,\"linear\":%s,\"border\":\"%s\"",
            varies ? "true" : "false", one_in(3) ? "true" : "false", one_in(3) ? "true" : "false",
            random_border_name());
    write_coverage(text, image);
}

static void write_mosaic_step(FILE *text, struct shape image)
{
    fprintf(text, "\"op\":\"redact\",\"style\":\"%s\"", ONE_OF("pixelate", "blur"));
    write_regions(text, image);
}

static void write_placing_step(FILE *text, struct shape image)
{
    const char *gravity = ONE_OF("center", "north", "east", "southwest");
    if (one_in(2))
        fprintf(
            text,
            "\"op\":\"overlay\",\"source\":\"logo\",\"x\":%d,\"y\":%d,\"opacity\":%s,\"width\":%s",
            random_between(-image.width, image.width) / 2,
            random_between(-image.height, image.height) / 2, ONE_OF("1", "0.6"),
            ONE_OF("null", "17"));
    else
        fprintf(text,
                "\"op\":\"resize\",\"fit\":\"contain\",\"width\":%d,\"height\":%d,\"background\":"
                "\"%s\"",
                random_between(1, image.width + 40), random_between(1, image.height + 40),
                ONE_OF("blur", "transparent", "808080", "102030"));
    fprintf(text, ",\"gravity\":\"%s\"", gravity);
}

static void write_any_step(FILE *text, struct shape image)
{
    (one_in(3)   ? write_mosaic_step
     : one_in(4) ? write_placing_step
                 : write_covered_step)(text, image);
}

static void for_each_plan(void (*write_step)(FILE *text, struct shape image), int count,
                          int max_side, void (*check)(const struct plan *plan, const char *json))
{
    for (int i = 0; i < count; i++) {
        const struct shape image = random_shape(max_side);
        char *json = NULL;
        size_t size;
        FILE *text = open_memstream(&json, &size);
        fputs("{\"steps\":[{", text);
        write_step(text, image);
        fputs("}]}", text);
        assert_int_equal(fclose(text), 0);
        struct plan *plan = plan_with_pictures(
            json, image, one_in(3) ? image : random_shape(max_side), random_shape(max_side));
        check(plan, json);
        plan_destroy(plan);
        free(json);
    }
}

void for_each_mix_plan(int count, int max_side,
                       void (*check)(const struct plan *plan, const char *json))
{
    for_each_plan(write_any_step, count, max_side, check);
}

void for_each_varying_plan(int count, int max_side,
                           void (*check)(const struct plan *plan, const char *json))
{
    for_each_plan(write_varying_step, count, max_side, check);
}
