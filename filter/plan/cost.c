#include "filter/plan/plan.h"

/* Loading a sample and storing one, in multiply-adds. */
enum { TRAFFIC = 4 };

static double resample_sample_cost(const struct pass *pass)
{
    double size[] = {[AXIS_X] = pass->source.width, [AXIS_Y] = pass->source.height};
    double total = TRAFFIC * (double)shape_pixels(pass->source);
    for (int i = 0; i < pass->resample.matrix_count; i++) {
        const struct resample_matrix *matrix = &pass->resample.matrices[i];
        size[matrix->axis] = matrix->out_size;
        total += size[AXIS_X] * size[AXIS_Y] * matrix->taps;
    }
    return total / (double)shape_pixels(pass->target);
}

static double sample_cost(const struct pass *pass)
{
    const double width = pass->footprint.width, height = pass->footprint.height;
    switch (pass->primitive) {
    case PRIMITIVE_SEPARABLE:
        return width + height;
    case PRIMITIVE_DENSE:
        return width * height;
    case PRIMITIVE_RESAMPLE:
        return resample_sample_cost(pass);
    case PRIMITIVE_MEDIAN:
        return width <= 5 ? 2 * width * width : (width < 32 ? 6 : 14) * width * pass->source.depth;
    case PRIMITIVE_EXTREME:
        return (pass->extreme.rectangle ? 3.0 : pass->extreme.run_count) * pass->source.depth;
    case PRIMITIVE_BILATERAL:
        return 6 * width * height;
    case PRIMITIVE_BOX:
    case PRIMITIVE_GRADIENT:
    case PRIMITIVE_MIX:
        return 16;
    default:
        return 0;
    }
}

double pass_pixel_cost(const struct pass *pass)
{
    const double curve = pass->levels.to_linear ? 32 : 0;
    return pass->target.channels * (TRAFFIC + curve + sample_cost(pass));
}

double plan_cost(const struct plan *plan)
{
    double total = 0;
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        double pixels = 0;
        for (int w = 0; w < pass->window_count; w++)
            pixels += (double)pass->windows[w].width * pass->windows[w].height;
        total += pixels * pass_pixel_cost(pass);
    }
    return total;
}
