/* Counts the colours in cells, splits the cells into groups along their axes of greatest variance,
 * and improves the groups' means by k-means. */
#include "codec/gif/quantise.h"

#include <string.h>

#include "codec/gif/nearest.h"

enum {
    MOST_SAMPLES = 1 << 19,
    FAR = 24 * 24 * ALL_WEIGHTS, /* A distance that no one could take for the same colour. */
    MOST_GIVEN_UP = 16,
    FLAT_SHARE = 512, /* A colour that has one sample in this many is that of a flat area. */
    K_MEANS_ROUNDS = 2,
};

struct cell {
    uint32_t sums[3], mean, count;
    uint32_t commonest, lead; /* By Boyer and Moore's majority vote. */
    float weight;             /* Its count, scaled down if an exact colour is near. */
};

struct histogram {
    size_t samples, count;
    uint32_t numbers[GIF_CELLS]; /* Of each cell in `cells`, plus 1. */
    struct cell cells[];
};

size_t gif_quantise_bytes(size_t pixels)
{
    return sizeof(struct histogram) + MIN(pixels, GIF_CELLS) * sizeof(struct cell);
}

static void count_colour(struct histogram *histogram, uint32_t colour)
{
    uint32_t *number = &histogram->numbers[gif_cell_of(colour)];
    if (*number == 0) {
        histogram->cells[histogram->count++] = (struct cell){0};
        *number = (uint32_t)histogram->count;
    }
    struct cell *cell = &histogram->cells[*number - 1];
    histogram->samples++;
    cell->count++;
    for (int c = 0; c < 3; c++)
        cell->sums[c] += (uint32_t)colour_level(colour, c);
    /* By arithmetic, since a branch here would often be mispredicted. */
    cell->commonest += (cell->lead == 0) * (colour - cell->commonest);
    cell->lead += 2U * (cell->commonest == colour) - 1;
}

static uint32_t mean_colour(const double sums[3], double count)
{
    return colour_from((uint32_t)(sums[0] / count + 0.5), (uint32_t)(sums[1] / count + 0.5),
                       (uint32_t)(sums[2] / count + 0.5), UINT8_MAX);
}

static bool fill_histogram(struct histogram *histogram, const struct gif_patch *patch,
                           const struct colour_set *kept, struct work *work)
{
    const struct rect place = patch->place;
    const int step = (int)div_up(patch->drawn, MOST_SAMPLES);
    memset(histogram, 0, sizeof *histogram);
    for (int y = 0; y < place.height; y++) {
        if (!work_continue(work))
            return false;
        const uint32_t *colours = patch->colours + gif_patch_row(patch, y);
        const uint16_t *codes = patch->codes + gif_patch_row(patch, y);
        /* A sample stands for the next `step` pixels. Each row starts in another column. */
        for (int x = y % MIN(step, place.width); x < place.width; x++)
            if (codes[x] < GIF_EITHER &&
                (kept->count == 0 || colour_set_find(kept, colours[x]) == NO_COLOUR)) {
                count_colour(histogram, colours[x]);
                x += step - 1;
            }
    }
    for (struct cell *cell = histogram->cells; cell < histogram->cells + histogram->count; cell++)
        cell->mean =
            mean_colour((double[]){cell->sums[0], cell->sums[1], cell->sums[2]}, cell->count);
    return true;
}

/* How many colours the other pixels need even at the kept ones' cost: none, unless many of them are
 * far from all of those, as a red box on a grey picture is. */
static int colours_needed(const struct histogram *histogram, const struct colour_set *kept)
{
    struct nearest nearest;
    nearest_prepare(&nearest, kept->colours, kept->count);
    size_t cells = 0, samples = 0;
    for (size_t i = 0; i < histogram->count; i++)
        if (nearest_find(&nearest, histogram->cells[i].mean).distance > FAR) {
            cells++;
            samples += histogram->cells[i].count;
        }
    return samples > histogram->samples / 8 ? (int)MIN(cells, MOST_GIVEN_UP) : 0;
}

static void add_commonest(struct colour_set *palette, const struct kept_colours *kept, int most)
{
    for (int i = 0; i < kept->set.count; i++) {
        int ahead = 0;
        for (int other = 0; other < kept->set.count; other++)
            ahead += kept->pixels[other] + (other < i) > kept->pixels[i];
        if (ahead < most)
            colour_set_add(palette, kept->set.colours[i]);
    }
}

/* Dithering would speckle them. They get up to half of the room that is left. */
static void add_flat_colours(struct colour_set *palette, const struct histogram *histogram,
                             int most)
{
    const int limit = (palette->count + most + 1) / 2;
    for (size_t i = 0; i < histogram->count && palette->count < limit; i++) {
        const struct cell *cell = &histogram->cells[i];
        if (cell->lead > histogram->samples / FLAT_SHARE && cell->lead > cell->count / 2)
            colour_set_add(palette, cell->commonest);
    }
}

static void weigh_cells(struct histogram *histogram, const struct colour_set *exact)
{
    enum { NEAR = FAR / 9 };
    struct nearest nearest;
    nearest_prepare(&nearest, exact->colours, exact->count);
    for (struct cell *cell = histogram->cells; cell < histogram->cells + histogram->count; cell++) {
        const int distance = nearest_find(&nearest, cell->mean).distance;
        cell->weight = (float)cell->count * (float)CLAMP(distance, 1, NEAR) / NEAR;
    }
}

/* Some cells that share a colour. */
struct group {
    struct cell *cells;
    size_t count;
    uint32_t mean;
    int axis;           /* The channel in which they vary most. */
    double spread, cut; /* Along it: their weighted squared error, and their exact mean. */
};

static struct group group_of(struct cell *cells, size_t count)
{
    static const double weights[] = {RED_WEIGHT, GREEN_WEIGHT, BLUE_WEIGHT};
    double total = 0, sums[3] = {0}, squares[3] = {0};
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        total += cell->weight;
        for (int c = 0; c < 3; c++) {
            const double level = colour_level(cell->mean, c);
            sums[c] += cell->weight * level;
            squares[c] += cell->weight * level * level;
        }
    }
    struct group group = {cells, count, .mean = mean_colour(sums, total)};
    for (int c = 0; c < 3 && count > 1; c++) {
        const double spread = weights[c] * (squares[c] - sums[c] * sums[c] / total);
        if (spread > group.spread) {
            group.axis = c;
            group.spread = spread;
            group.cut = sums[c] / total;
        }
    }
    return group;
}

/* Moves the cells that are under the cut to the front, and returns how many they are. */
static size_t partition(const struct group *group)
{
    size_t under = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct cell cell = group->cells[i];
        const bool is_under = colour_level(cell.mean, group->axis) <= group->cut;
        const size_t to = is_under ? under : i; /* A swap with itself is cheaper than a branch. */
        group->cells[i] = group->cells[to];
        group->cells[to] = cell;
        under += is_under;
    }
    return under;
}

/* Gives up to `most` colours, and returns how many. */
static int split_cells(struct histogram *histogram, int most, uint32_t *colours, struct work *work)
{
    if (most == 0 || histogram->count == 0)
        return 0;
    struct group groups[COLOUR_SET_MAX];
    groups[0] = group_of(histogram->cells, histogram->count);
    int count = 1;
    while (count < most && work_continue(work)) {
        struct group *widest = groups;
        for (struct group *group = groups; group < groups + count; group++)
            widest = group->spread > widest->spread ? group : widest;
        if (widest->spread <= 0)
            break;
        const size_t under = partition(widest);
        if (under == 0 || under == widest->count) { /* Its spread was a rounding error. */
            widest->spread = 0;
            continue;
        }
        groups[count++] = group_of(widest->cells + under, widest->count - under);
        *widest = group_of(widest->cells, under);
    }
    for (int i = 0; i < count; i++)
        colours[i] = groups[i].mean;
    return count;
}

/* Moves each colour after the first `exact` to the mean of the samples that are nearest to it. */
static void move_to_means(const struct histogram *histogram, uint32_t *colours, int exact,
                          int count, struct work *work)
{
    enum { CELLS_BETWEEN_CHECKS = 4096 };
    struct nearest nearest;
    nearest_prepare(&nearest, colours, count);
    double sums[COLOUR_SET_MAX][3] = {{0}}, counts[COLOUR_SET_MAX] = {0};
    for (size_t i = 0; i < histogram->count; i++) {
        if (i % CELLS_BETWEEN_CHECKS == 0 && !work_continue(work))
            return;
        const struct cell *cell = &histogram->cells[i];
        const int number = nearest_find(&nearest, cell->mean).number;
        counts[number] += cell->count;
        for (int c = 0; c < 3; c++)
            sums[number][c] += cell->sums[c];
    }
    for (int i = exact; i < count; i++)
        if (counts[i] > 0)
            colours[i] = mean_colour(sums[i], counts[i]);
}

bool gif_quantise(struct gif_patch *patch, const struct kept_colours *kept, int most, void *scratch,
                  int *exact, struct work *work)
{
    struct histogram *histogram = scratch;
    struct colour_set *palette = &patch->palette;
    if (!fill_histogram(histogram, patch, &kept->set, work))
        return false;
    *palette = (struct colour_set){0};
    const bool crowded = kept->set.count + MOST_GIVEN_UP > most;
    add_commonest(palette, kept, most - (crowded ? colours_needed(histogram, &kept->set) : 0));
    add_flat_colours(palette, histogram, most);
    *exact = palette->count;
    weigh_cells(histogram, palette);

    uint32_t colours[COLOUR_SET_MAX];
    memcpy(colours, palette->colours, sizeof colours);
    const int count = *exact + split_cells(histogram, most - *exact, colours + *exact, work);
    for (int round = 0; round < K_MEANS_ROUNDS && count > *exact; round++)
        move_to_means(histogram, colours, *exact, count, work);
    for (int i = *exact; i < count; i++)
        colour_set_add(palette, colours[i]);
    return work_continue(work);
}
