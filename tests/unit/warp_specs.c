#include "tests/unit/warp_specs.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/draws.h"

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void write_rotation(FILE *text)
{
    const double near_right_angle = 90 * random_between(0, 4) + random_magnitude(1e-9, 1);
    fprintf(text, "\"op\":\"rotate\",\"angle\":%.17g,\"crop\":%s,\"background\":\"%s\"",
            one_in(4) ? near_right_angle : 720 * random_fraction() - 360, truth(one_in(3)),
            one_in(4) ? "20c0ff" : "transparent");
}

/* Often an edge, the middle, or the centre of a pixel. */
static double random_centre(int size)
{
    return one_in(3)   ? random_between(0, 2) / 2.0
           : one_in(2) ? (random_between(0, size - 1) + 0.5) / size
                       : random_fraction();
}

static void write_sweep(FILE *text, struct shape image)
{
    const double strength = one_in(6) ? 1 : random_magnitude(0.003, 1);
    if (one_in(2))
        fprintf(text, "\"type\":\"zoom\",\"amount\":%g", strength);
    else
        fprintf(text, "\"type\":\"spin\",\"angle\":%g,\"border\":\"%s\"", 360 * strength,
                random_border_name());
    fprintf(text, ",\"op\":\"blur\",\"center\":[%.17g,%.17g]", random_centre(image.width),
            random_centre(image.height));
    if (one_in(4))
        fprintf(text,
                ",\"isolate\":%s,\"regions\":[{\"x\":%d,\"y\":%d,\"width\":30,\"height\":20}]",
                truth(one_in(2)), random_between(0, image.width - 1),
                random_between(0, image.height - 1));
}

void for_each_warp_plan(int count, int max_side,
                        void (*check)(const struct plan *plan, const char *json))
{
    for (int i = 0; i < count; i++) {
        const struct shape image = random_shape(max_side);
        char *json = NULL;
        size_t size;
        FILE *text = open_memstream(&json, &size);
        fprintf(text, "{\"steps\":[{\"linear\":%s,", truth(one_in(4)));
        if (one_in(3))
            write_rotation(text);
        else
            write_sweep(text, image);
        fputs("}]}", text);
        assert_int_equal(fclose(text), 0);
        struct plan *plan = plan_from_json(json, image, 1);
        check(plan, json);
        plan_destroy(plan);
        free(json);
    }
}
