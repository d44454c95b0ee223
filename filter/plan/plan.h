/* A plan: a checked spec, lowered for inputs of known sizes into passes over a few primitives. A
 * pass reads up to three pictures and makes another, and some of the pictures are the results.
 *
 * The headers of this folder are the whole contract between the planner and the back ends. They
 * fix every weight, and the order and rounding of every operation, which is why the GPU and the
 * CPU give the same pixels. A plan never changes once made, so any thread may read it. */
#pragma once

#include "core/backend.h"
#include "core/image.h"
#include "filter/plan/mix.h"

C_API_BEGIN

/* Floating-point sums.
 *
 * A *chain* is `sum = 0; sum = fmaf(weight[i], value[i], sum)` for i ascending. A *weighted sum*
 * cuts its terms into chains of SUM_RUN, counted from the first term, and adds their results in
 * order; this holds the error of 4095 terms under one level at 16 bits. A term whose weight is
 * zero may be skipped or added, since neither changes a bit. */
enum { SUM_RUN = 128 };

/* If weights are multiples of 1 / WHOLE_WEIGHT and their magnitudes add up to at most 1, a chain of
 * 8-bit samples never rounds, and so a back end may reach its sum by any exact method.
 * cpu/primitives/folded.h does so, and filter/planner/gaussian.c rounds weights to allow it. */
enum { WHOLE_WEIGHT = 1 << 15 };

enum border { BORDER_CLAMP, BORDER_REFLECT, BORDER_MIRROR, BORDER_WRAP, BORDER_ZERO };

/* The source pixels behind one target pixel: (x, y) reads (x + left + i, y + top + j) for i below
 * `width` and j below `height`, through border_index(). The kernel may be larger than the image. */
struct footprint {
    int left, top;
    int width, height;
    int anchor_x, anchor_y; /* The (i, j) whose alpha ALPHA_KEEP copies. */
    enum border border;
};

/* An image without alpha always has ALPHA_STRAIGHT. */
enum alpha_rule { ALPHA_STRAIGHT, ALPHA_PREMULTIPLY, ALPHA_KEEP };

enum { FROM_LINEAR_STEPS = 4096 };

/* How samples become the values that a primitive sums, and its sums become samples again: see
 * load_pixel() and store_pixel(). Levels here are on the image's own scale, 0 to shape_top(). */
struct levels {
    enum alpha_rule alpha;
    /* Both NULL, or the sRGB curve; a colour map has only the second. to_linear[sample] is a
     * multiple of 2^(depth - 24), so that box sums are exact. from_linear[k] is the level of light
     * (k / FROM_LINEAR_STEPS)^2, for k up to FROM_LINEAR_STEPS + 1. */
    const float *to_linear, *from_linear;
    bool absolute;
    float offset;
    /* Unsharp masking: the sum is the blur, to be taken from the source pixel at (x, y). Only on
     * separable and resample passes that keep the size, and never with the four above. */
    bool sharpen;
    float amount, threshold;
};

enum primitive {
    /* A weighted sum along each row by `x_weights`, then of those down each column by
     * `y_weights`, with no rounding between. Uses footprint and levels. */
    PRIMITIVE_SEPARABLE,
    /* Up to SUM_RUN weights: one chain in reading order. More: a weighted sum for each kernel
     * row; the rows are then added in order in runs of SUM_RUN, and the runs in order. Uses
     * footprint and levels. */
    PRIMITIVE_DENSE,
    /* The exact sum of integer weights times whole_dense_value(), converted to float and multiplied
     * by `scale`. Integers add up the same in any order, so any exact method will do. It has
     * at most one of 16 bits, linear light and premultiplied alpha. Uses footprint and levels. */
    PRIMITIVE_WHOLE_DENSE,
    /* A sum over a list of taps, in one of two ways. Uses footprint and levels.
     *
     * A weighted sum of the taps in order, with a chain for every CHAIN_STACKS stacks. Or, for a
     * `flat` kernel, whose non-zero weights are all equal: the exact integer sum of load_whole()
     * under those weights, then whole_mean() by flat_scale(). The taps then read prefix sums along
     * the rows, so each run of weights takes two: -1 at its start, and 1 just past its end. */
    PRIMITIVE_SPARSE,
    /* The exact integer sum of load_whole() over the footprint, then whole_mean(). The size is
     * kept. Uses footprint and levels. */
    PRIMITIVE_BOX,
    /* The matrices in order, with no rounding between. Uses levels; ALPHA_KEEP copies the alpha at
     * (x, y), and comes only when the size is kept. */
    PRIMITIVE_RESAMPLE,
    /* A Gaussian with a sigma for each pixel, which may also change the size: see varying.h. The
     * target may be the second source's own buffer, and then keeps the pixels that the pass does
     * not take. Uses levels and the footprint's border. */
    PRIMITIVE_VARYING_GAUSSIAN,
    /* The mean over a convex shape with a radius for each pixel: see varying.h. Uses footprint and
     * levels. */
    PRIMITIVE_VARYING_DISK,
    /* As a box, over each `block` square counted from the top left. Uses levels. */
    PRIMITIVE_BLOCK_MEAN,
    /* Row i of the target is the MOSAIC_CELLS pixels of cell_mean() for box i: see mosaic.h. */
    PRIMITIVE_CELL_MEANS,
    /* Each channel's median over the footprint, a centred square of 3 to 63 a side. */
    PRIMITIVE_MEDIAN,
    /* Each channel's least or greatest sample over some runs of the footprint. */
    PRIMITIVE_EXTREME,
    /* bilateral_add() over the footprint in reading order, then bilateral_level(). Alpha is
     * copied. */
    PRIMITIVE_BILATERAL,
    /* gradient_level() of the Sobel sums over the 3x3 footprint. Alpha is copied. */
    PRIMITIVE_GRADIENT,
    /* blend_pixel() of the source and the second source, by a coverage: see mix.h. The source need
     * only be computed where it is covered. The target may be the second source's own buffer. */
    PRIMITIVE_MIX,
    /* Copies pixels from elsewhere: a crop, or an EXIF orientation. */
    PRIMITIVE_REMAP,
    /* A turn by any angle: cubic_sum() with the border clamped, then rotation_fade(), which may
     * give the target alpha. See rotation.h. Uses levels. */
    PRIMITIVE_ROTATE,
    /* The mean along a ray or an arc through each pixel: see sweep.h. Uses levels, and the border
     * of a footprint that holds the whole picture. */
    PRIMITIVE_SWEEP,
    /* depth_convert() of each sample, from the source's depth to the target's. */
    PRIMITIVE_DEPTH,
    /* flatten_level(): 8-bit colour and alpha onto a background. The target has 3 channels, or 1
     * if the source and the background are both grey. */
    PRIMITIVE_FLATTEN,
    /* A curve for each colour channel, a matrix, and a curve: colour_map_sum(), then store_pixel().
     * Uses levels. */
    PRIMITIVE_COLOUR_MAP,
    /* matte_fit_pixel() of the source, which is a small copy of a picture: see matte.h. */
    PRIMITIVE_MATTE_FIT,
    /* matte_level() of each of the source's pixels, by the fits in the second source. */
    PRIMITIVE_MATTE,
    PRIMITIVE_COUNT,
};

enum axis { AXIS_X, AXIS_Y };

/* A banded matrix along one axis: output o is the weighted sum, over t below `taps`, of
 * weights[o * taps + t] and input first[o] + t. Borders are folded into the weights. */
struct resample_matrix {
    enum axis axis;
    int in_size, out_size;
    int taps; /* At most in_size. */
    /* False: first[o] + taps <= in_size, and first[] never falls. True: first[o] < in_size, and an
     * index past the end continues from 0. */
    bool wraps;
    const int32_t *first;
    const float *weights;
};

/* A resize has a matrix for each axis that changes. A wide Gaussian has three for each wide axis
 * (shrink, blur, enlarge) and one for a narrow one, shrinks first and enlarges last, so that its
 * cost is flat in sigma. With both axes wide the order is y, x, x, y, x, y: only the matrices that
 * work on whole rows see the full resolution. */
enum { RESAMPLE_MAX_MATRICES = 6 };

/* Footprint entries (i, j) to (i + length - 1, j). Sorted by j, then i. */
struct run {
    uint8_t i, j, length;
};

/* Limits of PRIMITIVE_WHOLE_DENSE, which keep partial sums within 32 bits: the footprint's height,
 * and the sum of the weights' magnitudes. */
enum { WHOLE_DENSE_MAX_HEIGHT = 2047, WHOLE_DENSE_MAX_GAIN = 1 << 30 };

enum { SPARSE_MAX_SIDE = 511, STACK_TAPS = 4, CHAIN_STACKS = SUM_RUN / STACK_TAPS };

/* Taps at footprint entries (i, j) to (i, j + count - 1). A back end that makes several target rows
 * at once can feed each value that it reads to all of them. In a flat kernel, a stack's weights are
 * equal, and i may be the footprint's width. */
struct __attribute__((aligned(16))) stack {
    int32_t i, j, count;
    float weights[STACK_TAPS];
};

/* Grey uses only the first curve and the first weight. */
struct colour_map {
    const float *curves[3]; /* A value for each level. Channels may share one. */
    float matrix[3][3];     /* By target channel, then source channel. */
};

struct varying_axis {
    int64_t origin, step; /* Target pixel i lies at (origin + i * step) / 2^32 in the source. */
    /* In source pixels, sigma squared is coverage squared times the first, plus the second. */
    float variance_gain, variance_base;
    float cut; /* A weight under 2^cut of the peak counts as 0. */
};

struct varying_gaussian {
    struct varying_axis x, y;
    int least, most; /* The strengths that the pass takes. With no mask, each pixel's is 0. */
};

/* One row of a shape: the offsets along x from `left` up to `right`. */
struct __attribute__((aligned(2))) chord {
    int8_t left, right;
};

struct varying_disk {
    int radius; /* At full strength, which each pixel has if there is no mask. */
    /* For each whole radius from 0: its shape's rows, and 1 over its number of pixels. */
    const struct chord *chords;
    const float *inverse_areas;
    float highlights;              /* White is brightened by this many times its own value. */
    float colour_unit, alpha_unit; /* Powers of two: see disk_unit(). */
};

/* On each axis, target (x, y) lies at origin + x * per_x + y * per_y in the source, in units of
 * 2^-32 pixels. */
struct rotated_grid {
    int64_t origin[2], per_x[2], per_y[2];
};

enum { SWEEP_TAPS = 4 };

struct sweep {
    bool spins; /* Otherwise it zooms. */
    float centre_x, centre_y;
    /* A streak runs from p * keep - half_arc to p + half_arc, for a pixel's radius or angle p. */
    float keep, half_arc;
    float short_radius; /* Nearer than this, a streak is the mean of the taps. */
    struct {
        float outward, sideways; /* From the pixel, for each pixel of its radius. */
    } taps[SWEEP_TAPS];
    float per_band; /* Turns a pixel's angle, or its radius in a spin, into its band. */
    int band_count;
    const struct sweep_patch *patches; /* QUADRANTS for each band. */
    size_t most_sums, all_sums;        /* In one patch, and in all. */
};

enum { NO_BUFFER = -1 };

struct pass {
    enum primitive primitive;
    /* Which of the plan's buffers hold the source, the second source, the mask and the target. The
     * middle two may be NO_BUFFER. The target's is its own, except that a mix or a varying Gaussian
     * may work in place. */
    int from, second, mask, to;
    struct shape source, second_source, mask_shape, target;
    /* The parts of the target to compute: one, the whole of it, unless the step has regions. They
     * do not overlap and none is empty. A back end may also compute pixels outside them, except
     * in a mix; and it may cut them up as it likes, since no pixel depends on the cut. */
    const struct rect *windows;
    int window_count;
    struct footprint footprint;
    struct levels levels;
    /* Whether a float holds every product of a weight and a source value exactly. A back end may
     * then multiply and add in place of fmaf(), in the sums that read the source. Those of a
     * separable pass along y count too, if it copies_rows(). */
    bool exact_products;
    union {
        struct {
            const float *x_weights, *y_weights; /* footprint.width and .height of them. */
        } separable;
        struct {
            const float *weights; /* In reading order, already divided. */
        } dense;
        struct {
            const int32_t *weights; /* In reading order. */
            int32_t gain;           /* The sum of their magnitudes. */
            float scale;
        } whole_dense;
        struct {
            const struct stack *stacks;
            int stack_count, tap_count;
            bool flat;
            float flat_weight;
        } sparse;
        struct {
            struct resample_matrix matrices[RESAMPLE_MAX_MATRICES];
            int matrix_count;
        } resample;
        struct varying_gaussian varying_gaussian;
        struct varying_disk varying_disk;
        struct {
            int block;
        } block_mean;
        struct {
            const struct rect *boxes; /* Within the source, and largest first. */
        } cell_means;
        struct {
            bool greatest;
            bool rectangle; /* The runs fill the footprint. */
            const struct run *runs;
            int run_count;
        } extreme;
        struct {
            /* For each footprint entry, the squared difference of colour that would lower a weight
             * as much as the entry's distance does. */
            const float *distance_terms;
            float range_scale; /* log2 of the weight for each squared level. */
        } bilateral;
        struct mix mix;
        struct {
            /* Target (x, y) is source (origin_x + step_x * u, origin_y + step_y * v), where
             * (u, v) is (x, y), or (y, x) if `transpose`. Steps are 1 or -1. */
            int origin_x, origin_y, step_x, step_y;
            bool transpose;
        } remap;
        struct {
            uint8_t background[3];
        } flatten;
        struct colour_map colour_map;
        struct rotated_grid rotation;
        struct sweep sweep;
        struct {
            const uint8_t *levels; /* One for each pixel of the source, in reading order. */
        } matte_fit;
        struct {
            const struct mask_tap *columns, *rows; /* Where each lies among the fits. */
        } matte;
    };
};

/* Every array that a pass points to, `windows` aside, starts one of the plan's tables, so a back
 * end with memory of its own can copy them all to one block, each at its `offset`. */
struct plan_table {
    const void *data;
    size_t bytes;
    size_t offset; /* A multiple of 16. */
};

enum { PLAN_MAX_INPUTS = 9, PLAN_MAX_RESULTS = 16 };

/* Each input as stored and upright, each result and its marks, the shared steps' picture at both
 * depths, and a step's working pictures may all be in use at once. */
enum { PLAN_MAX_BUFFERS = 2 * PLAN_MAX_INPUTS + 2 * PLAN_MAX_RESULTS + 2 + 6 };

/* Input i starts in buffer i. It is read-only, so it serves for any number of runs, unless the
 * caller *donates* it: a plan may then reuse its buffer, which saves one picture's memory and lets
 * a small region be filtered without copying the rest. */
struct plan_input {
    struct shape shape;
    bool donated;
};

/* A result shares its buffer with an input or another result if they are the same picture. */
struct plan_result {
    struct shape shape;
    int buffer;
    /* If `has_marks`, that buffer holds a picture of marks_shape(): 0 where the result has the
     * image's own pixel, and more where a step has covered that. */
    bool has_marks;
    int marks;
};

SHARED_INLINE struct shape marks_shape(struct shape result)
{
    const struct shape grey = {result.width, result.height, 1, 8};
    return grey;
}

struct plan {
    struct plan_input inputs[PLAN_MAX_INPUTS];
    struct plan_result results[PLAN_MAX_RESULTS];
    int input_count, result_count;
    const struct pass *passes; /* In the order in which they run. There may be none. */
    int pass_count;
    size_t buffer_bytes[PLAN_MAX_BUFFERS]; /* The greatest shape_bytes() that each one holds. */
    int buffer_count;
    const struct plan_table *tables;
    int table_count;
    size_t table_bytes;
};

/* A view of a plan that has only its passes from `first` up to `end`. */
SHARED_INLINE struct plan plan_part(const struct plan *plan, int first, int end)
{
    struct plan part = *plan;
    part.passes = first < end ? plan->passes + first : NULL;
    part.pass_count = end - first;
    return part;
}

/* Whether the first `count` passes of both make the same kinds of picture in the same buffers. */
bool plans_start_alike(const struct plan *a, const struct plan *b, int count);

/* Roughly what one target pixel of a pass costs, and what a whole plan does, in the time of
 * one of that back end's floating-point multiply-adds. For scheduling only. */
double pass_pixel_cost(const struct pass *pass, enum backend backend);
double plan_cost(const struct plan *plan, enum backend backend);

/* Whether a buffer still matters after the last pass: a result's, or a read-only input's. */
bool plan_keeps_buffer(const struct plan *plan, int buffer);

/* The size of the buffers of its masks and overlays, which are all inputs but the first. */
size_t plan_picture_bytes(const struct plan *plan);

/* Accepts NULL. */
void plan_destroy(struct plan *plan);

C_API_END
