#include "codec/helper/program/heif/paint.h"

#include <math.h>

#include "codec/helper/program/picture.h"
#include "codec/helper/program/task.h"

/* Sums reach a little over twice the top 16-bit level, so this many fraction bits fit in 32. */
enum { FRACTION_BITS = 13 };

/* Red, green and blue are each a sum of the planes' samples, less their zeros, times a weight. */
struct conversion {
    int32_t weights[3][3], zeros[3], tops[3];
};

struct luma_shares {
    double red, blue;
};

static bool find_luma_shares(struct colour_coding coding, struct luma_shares *shares)
{
    enum { FROM_PRIMARIES = 12 };
    static const struct luma_shares bt601 = {0.299, 0.114}, bt709 = {0.2126, 0.0722},
                                    bt2020 = {0.2627, 0.0593}, p3 = {0.2290, 0.0793};
    const struct luma_shares by_matrix[] = {
        [1] = bt709, [2] = bt601,          [4] = {0.30, 0.11}, [5] = bt601,
        [6] = bt601, [7] = {0.212, 0.087}, [9] = bt2020,       [10] = bt2020,
    };
    const struct luma_shares by_primaries[] = {[1] = bt709, [2] = bt709, [9] = bt2020, [12] = p3};
    *shares = (struct luma_shares){0};
    if (coding.matrix == FROM_PRIMARIES && (size_t)coding.primaries < COUNT_OF(by_primaries))
        *shares = by_primaries[coding.primaries];
    else if ((size_t)coding.matrix < COUNT_OF(by_matrix))
        *shares = by_matrix[coding.matrix];
    return shares->red > 0;
}

/* Its rows are red, green and blue, for luma from 0 to 1 and chroma from -0.5 to 0.5. */
static bool find_matrix(struct colour_coding coding, double matrix[static 3][3])
{
    enum { MATRIX_YCGCO = 8 };
    static const double identity[3][3] = {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}};
    static const double ycgco[3][3] = {{1, -1, 1}, {1, 1, 0}, {1, -1, -1}};
    if (coding.matrix == MATRIX_IDENTITY || coding.matrix == MATRIX_YCGCO) {
        memcpy(matrix, coding.matrix == MATRIX_IDENTITY ? identity : ycgco, sizeof identity);
        return true;
    }
    struct luma_shares shares;
    if (!find_luma_shares(coding, &shares))
        return false;
    const double red = 2 * (1 - shares.red), blue = 2 * (1 - shares.blue);
    const double green = 1 - shares.red - shares.blue;
    const double ycbcr[3][3] = {
        {1, 0, red}, {1, -blue * shares.blue / green, -red * shares.red / green}, {1, blue, 0}};
    memcpy(matrix, ycbcr, sizeof ycbcr);
    return true;
}

static bool find_conversion(struct colour_coding coding, const struct plane *planes, int top,
                            struct conversion *conversion)
{
    double matrix[3][3];
    if (!find_matrix(coding, matrix))
        return false;
    for (int p = 0; p < 3; p++) {
        /* At 8 bits, the limited range is 16 to 235 for luma, and 16 to 240 for chroma. */
        const bool chroma = p > 0 && coding.matrix != MATRIX_IDENTITY;
        const int more_bits = planes[p].bits - 8;
        conversion->tops[p] = (1 << planes[p].bits) - 1;
        conversion->zeros[p] = (chroma ? 128 : coding.full_range ? 0 : 16) << more_bits;
        const int range =
            coding.full_range ? conversion->tops[p] : (chroma ? 224 : 219) << more_bits;
        for (int c = 0; c < 3; c++)
            conversion->weights[c][p] =
                (int32_t)lround(matrix[c][p] * top / range * (1 << FRACTION_BITS));
    }
    return true;
}

static const uint8_t *plane_row(const struct plane *plane, int y)
{
    return plane->samples + (size_t)(y >> plane->y_shift) * plane->stride;
}

/* A row is converted in runs of this many pixels, in simple loops that the compiler vectorises. */
enum { RUN = 256 };

static void load_run(const struct plane *plane, int x, int y, int count, int32_t *run)
{
    const uint8_t *row = plane_row(plane, y);
    const int shift = plane->x_shift;
    if (plane->bits == 8)
        for (int i = 0; i < count; i++)
            run[i] = row[(x + i) >> shift];
    else
        for (int i = 0; i < count; i++)
            run[i] = (int32_t)sample_at(row, (size_t)((x + i) >> shift), 16);
}

static void convert_run(const struct conversion *conversion, int32_t run[static 3][RUN], int count,
                        int32_t top)
{
    const struct conversion local = *conversion; /* So that the stores cannot alias it. */
    for (int i = 0; i < count; i++) {
        int32_t samples[3];
        for (int p = 0; p < 3; p++)
            samples[p] = MIN(run[p][i], local.tops[p]) - local.zeros[p];
        for (int c = 0; c < 3; c++) {
            int32_t sum = 1 << (FRACTION_BITS - 1);
            for (int p = 0; p < 3; p++)
                sum += local.weights[c][p] * samples[p];
            run[c][i] = MIN(MAX(sum, 0) >> FRACTION_BITS, top);
        }
    }
}

static void store_run(const struct image *canvas, int x, int y, int count,
                      int32_t run[static 3][RUN])
{
    const size_t step = (size_t)canvas->shape.channels;
    const int depth = canvas->shape.depth;
    uint8_t *row = image_row(canvas, y);
    for (int i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            set_sample(row, (size_t)(x + i) * step + c, (uint32_t)run[c][i], depth);
}

static bool paint_colour(const struct image *canvas, struct rect to,
                         const struct plane planes[static 3], struct rect from,
                         struct colour_coding coding)
{
    struct conversion conversion;
    if (!find_conversion(coding, planes, shape_top(canvas->shape), &conversion))
        return false;
    for (int y = 0; y < to.height; y++)
        for (int x = 0; x < to.width; x += RUN) {
            const int count = MIN(RUN, to.width - x);
            int32_t run[3][RUN];
            for (int p = 0; p < 3; p++)
                load_run(&planes[p], from.x + x, from.y + y, count, run[p]);
            convert_run(&conversion, run, count, shape_top(canvas->shape));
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
