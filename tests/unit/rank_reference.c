#include "tests/unit/rank_reference.h"

#include "core/memory.h"
#include "filter/plan/arithmetic.h"
#include "tests/unit/support.h"

struct site {
    const struct pass *pass;
    const struct image *source;
    int x, y;
};

/* `pixel` starts as what the target holds. */
typedef void definition(int *pixel, const struct site *site);

static int source_at(const struct site *site, int x, int y, int c)
{
    return sample_at(site->source, x * site->source->shape.channels + c, y);
}

static int footprint_at(const struct site *site, int i, int j, int c)
{
    const struct footprint *footprint = &site->pass->footprint;
    const struct shape shape = site->source->shape;
    const int x = border_index(site->x + footprint->left + i, shape.width, footprint->border);
    const int y = border_index(site->y + footprint->top + j, shape.height, footprint->border);
    return x < 0 || y < 0 ? 0 : source_at(site, x, y, c);
}

static void copy_source(int *pixel, const struct site *site)
{
    for (int c = 0; c < site->source->shape.channels; c++)
        pixel[c] = source_at(site, site->x, site->y, c);
}

/* The least level that more than half of the samples do not exceed. */
static void median(int *pixel, const struct site *site)
{
    const int side = site->pass->footprint.width;
    for (int c = 0; c < site->source->shape.channels; c++) {
        int samples[63 * 63], low = 0, high = shape_top(site->source->shape);
        for (int k = 0; k < side * side; k++)
            samples[k] = footprint_at(site, k % side, k / side, c);
        while (low < high) {
            const int level = (low + high) / 2;
            int count = 0;
            for (int k = 0; k < side * side; k++)
                count += samples[k] <= level;
            if (2 * count > side * side)
                high = level;
            else
                low = level + 1;
        }
        pixel[c] = low;
    }
}

static void extreme(int *pixel, const struct site *site)
{
    const bool greatest = site->pass->extreme.greatest;
    for (int c = 0; c < site->source->shape.channels; c++) {
        pixel[c] = greatest ? 0 : shape_top(site->source->shape);
        for (int r = 0; r < site->pass->extreme.run_count; r++) {
            const struct run run = site->pass->extreme.runs[r];
            for (int i = run.i; i < run.i + run.length; i++) {
                const int sample = footprint_at(site, i, run.j, c);
                pixel[c] = greatest ? MAX(pixel[c], sample) : MIN(pixel[c], sample);
            }
        }
    }
}

static void bilateral(int *pixel, const struct site *site)
{
    const struct pass *pass = site->pass;
    const int colours = shape_colours(pass->source), width = pass->footprint.width;
    float centre[3] = {0}, neighbour[3] = {0};
    struct bilateral_sums sums = {0};
    copy_source(pixel, site);
    for (int c = 0; c < colours; c++)
        centre[c] = (float)pixel[c];
    for (int k = 0; k < width * pass->footprint.height; k++) {
        for (int c = 0; c < colours; c++)
            neighbour[c] = (float)footprint_at(site, k % width, k / width, c);
        bilateral_add(&sums, neighbour, centre, colours, pass->bilateral.distance_terms[k],
                      pass->bilateral.range_scale, pass->source.depth);
    }
    for (int c = 0; c < colours; c++)
        pixel[c] = bilateral_level(&sums, centre, c, (float)shape_top(pass->source));
}

static void gradient(int *pixel, const struct site *site)
{
    static const int sobel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    copy_source(pixel, site);
    for (int c = 0; c < shape_colours(site->source->shape); c++) {
        int across = 0, down = 0;
        for (int j = 0; j < 3; j++) {
            for (int i = 0; i < 3; i++) {
                across += sobel[j][i] * footprint_at(site, i, j, c);
                down += sobel[i][j] * footprint_at(site, i, j, c);
            }
        }
        pixel[c] =
            gradient_level((float)across, (float)down, (float)shape_top(site->source->shape));
    }
}

static void block_mean(int *pixel, const struct site *site)
{
    const struct shape shape = site->source->shape;
    const struct levels *levels = &site->pass->levels;
    const int block = site->pass->block_mean.block;
    const int left = site->x / block * block, right = MIN(left + block, shape.width);
    const int top = site->y / block * block, bottom = MIN(top + block, shape.height);
    float means[4] = {0};
    for (int c = 0; c < shape.channels; c++) {
        const bool is_colour = c < shape_colours(shape);
        uint64_t sum = 0;
        for (int y = top; y < bottom; y++) {
            for (int x = left; x < right; x++) {
                const int sample = source_at(site, x, y, c);
                const int alpha = source_at(site, x, y, shape.channels - 1);
                sum +=
                    is_colour ? load_whole(levels, sample, alpha, shape.depth) : (uint64_t)sample;
            }
        }
        const float unit = is_colour ? whole_unit(levels, shape.depth) : 1;
        means[c] = whole_mean(sum, whole_mean_scale((right - left) * (bottom - top), unit));
    }
    store_pixel(pixel, means, pixel, shape.channels, levels, (float)shape_top(shape));
}

/* For steps with rectangles and ellipses. It takes a solid region as the rectangle that it was. */
static void mix(int *pixel, const struct site *site)
{
    const struct coverage *coverage = &site->pass->mix.coverage;
    const struct shape shape = site->pass->target;
    float cover = 0;
    for (int r = 0; r < coverage->region_count; r++)
        cover = fmaxf(cover, region_coverage(&coverage->regions[r], site->x, site->y));
    struct rgba base = {0}, source = {0};
    for (int c = 0; c < shape.channels; c++) {
        const int place = c == shape_colours(shape) ? 3 : c;
        base.values[place] = (float)pixel[c];
        source.values[place] = (float)source_at(site, site->x, site->y, c);
    }
    const struct rgba mixed =
        blend_replace(base, source, coverage->invert ? 1 - cover : cover, shape_has_alpha(shape));
    for (int c = 0; c < shape.channels; c++)
        pixel[c] =
            quantise(mixed.values[c == shape_colours(shape) ? 3 : c], (float)shape_top(shape));
}

static void remap(int *pixel, const struct site *site)
{
    const struct pass *pass = site->pass;
    struct site from = *site;
    from.x =
        pass->remap.origin_x + pass->remap.step_x * (pass->remap.transpose ? site->y : site->x);
    from.y =
        pass->remap.origin_y + pass->remap.step_y * (pass->remap.transpose ? site->x : site->y);
    copy_source(pixel, &from);
}

static void depth(int *pixel, const struct site *site)
{
    const double scale = (double)shape_top(site->pass->target) / shape_top(site->pass->source);
    for (int c = 0; c < site->source->shape.channels; c++)
        pixel[c] = (int)lround(source_at(site, site->x, site->y, c) * scale);
}

static void flatten(int *pixel, const struct site *site)
{
    const int colours = shape_colours(site->source->shape);
    const double alpha = source_at(site, site->x, site->y, colours) / 255.0;
    for (int c = 0; c < site->pass->target.channels; c++)
        pixel[c] = (int)lround(alpha * source_at(site, site->x, site->y, c % colours) +
                               (1 - alpha) * site->pass->flatten.background[c]);
}

static void run_pass(const struct pass *pass, void *const buffers[PLAN_MAX_BUFFERS])
{
    static definition *const definitions[PRIMITIVE_COUNT] = {
        [PRIMITIVE_BLOCK_MEAN] = block_mean, [PRIMITIVE_MEDIAN] = median,
        [PRIMITIVE_EXTREME] = extreme,       [PRIMITIVE_BILATERAL] = bilateral,
        [PRIMITIVE_GRADIENT] = gradient,     [PRIMITIVE_MIX] = mix,
        [PRIMITIVE_REMAP] = remap,           [PRIMITIVE_DEPTH] = depth,
        [PRIMITIVE_FLATTEN] = flatten,
    };
    const struct image source = image_at(buffers[pass->from], pass->source);
    const struct image target = image_at(buffers[pass->to], pass->target);
    const struct image base =
        pass->second == NO_BUFFER ? target : image_at(buffers[pass->second], pass->second_source);
    const int channels = pass->target.channels;
    for (int y = 0; y < pass->target.height; y++) {
        for (int x = 0; x < pass->target.width; x++) {
            int pixel[4] = {0};
            for (int c = 0; c < channels; c++)
                pixel[c] = sample_at(&base, x * channels + c, y);
            definitions[pass->primitive](pixel, &(struct site){pass, &source, x, y});
            for (int c = 0; c < channels; c++)
                set_sample(&target, x * channels + c, y, pixel[c]);
        }
    }
}

struct image result_by_definition(const struct plan *plan, const struct image *source)
{
    void *buffers[PLAN_MAX_BUFFERS];
    for (int i = 0; i < PLAN_MAX_BUFFERS; i++) {
        buffers[i] = memory_alloc(plan->buffer_bytes[i]);
        assert_non_null(buffers[i]);
        memset(buffers[i], 0, plan->buffer_bytes[i]);
    }
    memcpy(buffers[0], source->pixels, shape_bytes(source->shape));
    for (int i = 0; i < plan->pass_count; i++)
        run_pass(&plan->passes[i], buffers);
    for (int i = 0; i < PLAN_MAX_BUFFERS; i++)
        if (i != plan->results[0].buffer)
            memory_free(buffers[i]);
    return image_at(buffers[plan->results[0].buffer], plan->results[0].shape);
}
