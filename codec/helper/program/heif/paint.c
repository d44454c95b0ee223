#include "codec/helper/program/heif/paint.h"

#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"

static const uint8_t *plane_row(const struct plane *plane, int y)
{
    return plane->samples + (size_t)ycbcr_sample_for(y, plane->y_shift) * plane->stride;
}

/* A row is converted in runs of this many pixels, in simple loops that the compiler vectorises. */
enum { RUN = 256, RUN_ROOM = RUN + 16 }; /* Loading a last pair may pass the end. */

/* SSE2 cannot multiply 32-bit lanes or gather bytes, so AVX2 gets a copy of the loops. */
#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

VECTORISED static void load_run(const struct plane *plane, int x, int y, int count, int32_t *run)
{
    const uint8_t *row = plane_row(plane, y);
    const int shift = plane->x_shift, depth = plane->bits > 8 ? 16 : 8;
    const size_t first = (size_t)ycbcr_sample_for(x, shift), odd = (size_t)(x & shift);
    if (shift == 0) {
        for (int i = 0; i < count; i++)
            run[i] = (int32_t)sample_at(row, first + (size_t)i, depth);
        return;
    }
    /* Each sample serves a pair of pixels, and the run may start in the middle of one. */
    run[0] = (int32_t)sample_at(row, first, depth);
    for (size_t i = 0; odd + 2 * i < (size_t)count; i++)
        run[odd + 2 * i] = run[odd + 2 * i + 1] = (int32_t)sample_at(row, first + odd + i, depth);
}

VECTORISED static void convert_run(const struct ycbcr_conversion *conversion,
                                   int32_t run[static 3][RUN_ROOM], int count)
{
    const struct ycbcr_conversion local = *conversion; /* So that the stores cannot alias it. */
    for (int i = 0; i < count; i++) {
        int32_t pixel[3] = {run[0][i], run[1][i], run[2][i]};
        ycbcr_convert(&local, pixel);
        for (int c = 0; c < 3; c++)
            run[c][i] = pixel[c];
    }
}

static inline void interleave(uint8_t *restrict out, int32_t run[restrict static 3][RUN_ROOM],
                              int count, size_t channels, int depth)
{
    for (size_t i = 0; i < (size_t)count; i++)
        for (size_t c = 0; c < 3; c++)
            set_sample(out, i * channels + c, (uint32_t)run[c][i], depth);
}

VECTORISED static void store_run(const struct image *canvas, int x, int y, int count,
                                 int32_t run[static 3][RUN_ROOM])
{
    const struct shape shape = canvas->shape;
    uint8_t *out = image_row(canvas, y) + (size_t)x * shape_pixel_bytes(shape);
    /* The usual layout gets a loop with constants. */
    if (shape.channels == 3 && shape.depth == 8)
        interleave(out, run, count, 3, 8);
    else
        interleave(out, run, count, (size_t)shape.channels, shape.depth);
}

static bool paint_colour(const struct image *canvas, struct rect to,
                         const struct plane planes[static 3], struct rect from,
                         struct colour_coding coding)
{
    const int bits[3] = {planes[0].bits, planes[1].bits, planes[2].bits};
    struct ycbcr_conversion conversion;
    if (!ycbcr_find_conversion(coding, bits, shape_top(canvas->shape), &conversion))
        return false;
    for (int y = 0; y < to.height; y++)
        for (int x = 0; x < to.width; x += RUN) {
            const int count = MIN(RUN, to.width - x);
            int32_t run[3][RUN_ROOM];
            for (int p = 0; p < 3; p++)
                load_run(&planes[p], from.x + x, from.y + y, count, run[p]);
            convert_run(&conversion, run, count);
            store_run(canvas, to.x + x, to.y + y, count, run);
        }
    return true;
}

/* Which of `from` samples lies under the centre of one of `to` pixels. */
static int nearest(int pixel, int to, int from)
{
    return from == to ? pixel : (int)((2 * (int64_t)pixel + 1) * from / (2 * (int64_t)to));
}

static void paint_channel(const struct image *canvas, struct rect to, int channel,
                          const struct plane *plane, struct rect from)
{
    const uint32_t top = (uint32_t)shape_top(canvas->shape), plane_top = (1U << plane->bits) - 1;
    const int depth = canvas->shape.depth, plane_depth = plane->bits > 8 ? 16 : 8;
    const size_t step = (size_t)canvas->shape.channels;
    for (int y = 0; y < to.height; y++) {
        const uint8_t *in = plane_row(plane, from.y + nearest(y, to.height, from.height));
        uint8_t *out = image_row(canvas, to.y + y);
        for (int x = 0; x < to.width; x++) {
            const int column = from.x + nearest(x, to.width, from.width);
            uint32_t level = sample_at(in, (size_t)column, plane_depth);
            if (plane_top != top)
                level = (MIN(level, plane_top) * top + plane_top / 2) / plane_top;
            set_sample(out, (size_t)(to.x + x) * step + (size_t)channel, level, depth);
        }
    }
}

static bool plane_holds(const struct plane *plane, struct rect part)
{
    return plane->samples && plane->bits >= 8 && plane->bits <= 16 &&
           plane->width > (part.x + part.width - 1) >> plane->x_shift &&
           plane->height > (part.y + part.height - 1) >> plane->y_shift;
}

bool paint_tile(const struct image *canvas, const struct tile *tile, const struct planes *planes,
                struct error *error)
{
    const int colours = shape_colours(canvas->shape);
    const struct plane *first = &planes->colours[0];
    const struct plane *alpha = tile->is_alpha ? first : &planes->alpha;
    const bool grey = tile->is_alpha || colours == 1 || !planes->colours[1].samples;
    bool whole = !alpha->samples || plane_holds(alpha, tile->from);
    for (int p = 0; p < (grey ? 1 : 3); p++)
        whole = whole && plane_holds(&planes->colours[p], tile->from);
    if (!whole)
        return fail_damaged(error, "HEIC", "its picture is not the one that its headers describe");

    if (alpha->samples && shape_has_alpha(canvas->shape))
        paint_channel(canvas, tile->to, colours, alpha, tile->from);
    /* Grey and alpha are taken as full range, since encoders often leave that unstated. */
    for (int c = 0; grey && !tile->is_alpha && c < colours; c++)
        paint_channel(canvas, tile->to, c, first, tile->from);
    return grey || paint_colour(canvas, tile->to, planes->colours, tile->from, planes->coding) ||
           fail(error, ERROR_UNSUPPORTED_FORMAT,
                "the image is a HEIC with matrix coefficients %d, which blurd does not read",
                planes->coding.matrix);
}
