#include "filter/plan/arithmetic.h"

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

/* A CPU uses Fourier transforms, which slow down only as their tiles overlap more and outgrow the
 * cache. Tensor cores are some 16 times as quick as floats, but take a
 * product for each byte of the weight and of the value, over rows padded to a multiple of 32. */
static double whole_dense_sample_cost(const struct pass *pass, enum backend backend)
{
    const struct footprint *footprint = &pass->footprint;
    if (backend != BACKEND_GPU)
        return 250 + footprint->width + footprint->height;
    const double padded = (double)round_up((size_t)footprint->width + 7, 32) * footprint->height;
    return whole_dense_value_bytes(pass) * (40 + 2 * padded / 16);
}

/* Reading a value takes as long as several multiply-adds. */
static double sparse_sample_cost(const struct pass *pass)
{
    const double cost = 60 + 3.0 * pass->sparse.stack_count + pass->sparse.tap_count / 2.0;
    return pass->sparse.flat && flat_sums_are_wide(pass) ? 2 * cost : cost;
}

/* Small medians take sorting networks, which a CPU has for two more sizes than the device. */
static double median_sample_cost(const struct pass *pass, enum backend backend)
{
    const double side = pass->footprint.width;
    if (side <= (backend == BACKEND_GPU ? 5 : 9))
        return 2 * side * side;
    return (side < 32 ? 6 : 14) * side * pass->source.depth;
}

static double cell_means_sample_cost(const struct pass *pass)
{
    double pixels = 0;
    for (int i = 0; i < pass->target.height; i++)
        pixels += (double)pass->cell_means.boxes[i].width * pass->cell_means.boxes[i].height;
    return TRAFFIC * pixels / (double)shape_pixels(pass->target);
}

/* A pass over the image skips the pixels that it does not take. Coverages are taken to be even. */
static double varying_gaussian_sample_cost(const struct pass *pass)
{
    const struct varying_gaussian *gaussian = &pass->varying_gaussian;
    if (pass->mask == NO_BUFFER)
        return 200;
    return 400 * (coverage_of_strength(gaussian->most) - coverage_of_strength(gaussian->least - 1));
}

static double sample_cost(const struct pass *pass, enum backend backend)
{
    const double width = pass->footprint.width, height = pass->footprint.height;
    switch (pass->primitive) {
    case PRIMITIVE_SEPARABLE:
        return width + height;
    case PRIMITIVE_DENSE:
        return width * height;
    case PRIMITIVE_WHOLE_DENSE:
        return whole_dense_sample_cost(pass, backend);
    case PRIMITIVE_SPARSE:
        return sparse_sample_cost(pass);
    case PRIMITIVE_RESAMPLE:
        return resample_sample_cost(pass);
    case PRIMITIVE_VARYING_GAUSSIAN:
        return varying_gaussian_sample_cost(pass);
    case PRIMITIVE_VARYING_DISK:
        return 100 + 12 * height;
    case PRIMITIVE_MEDIAN:
        return median_sample_cost(pass, backend);
    case PRIMITIVE_EXTREME:
        return (pass->extreme.rectangle ? 3.0 : pass->extreme.run_count) * pass->source.depth;
    case PRIMITIVE_BILATERAL:
        return 6 * width * height;
    case PRIMITIVE_CELL_MEANS:
        return cell_means_sample_cost(pass);
    case PRIMITIVE_MIX:
        return pass->mix.blend == BLEND_CLEAR ? 0 : 16 + 8 * pass->mix.coverage.tests_per_pixel;
    case PRIMITIVE_MATTE_FIT:
        return 200;
    case PRIMITIVE_ROTATE:
        return 40;
    case PRIMITIVE_SWEEP:
        return 100 + (backend == BACKEND_GPU ? 200 : 50) * (double)pass->sweep.all_sums /
                         (double)shape_pixels(pass->target);
    case PRIMITIVE_MATTE:
    case PRIMITIVE_BOX:
    case PRIMITIVE_GRADIENT:
    case PRIMITIVE_COLOUR_MAP:
        return 16;
    default:
        return 0;
    }
}

double pass_pixel_cost(const struct pass *pass, enum backend backend)
{
    const double curve = pass->levels.from_linear ? 32 : 0;
    return pass->target.channels * (TRAFFIC + curve + sample_cost(pass, backend));
}

double plan_cost(const struct plan *plan, enum backend backend)
{
    double total = 0;
    for (int i = 0; i < plan->pass_count; i++) {
        const struct pass *pass = &plan->passes[i];
        double pixels = 0;
        for (int w = 0; w < pass->window_count; w++)
            pixels += (double)pass->windows[w].width * pass->windows[w].height;
        total += pixels * pass_pixel_cost(pass, backend);
    }
    return total;
}
