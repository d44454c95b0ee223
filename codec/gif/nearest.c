#include "codec/gif/nearest.h"

#include <stdlib.h>

/* So many neighbours in brightness are measured at once, by a loop that the compiler vectorises. */
enum { WINDOW = 32 };

struct point {
    int16_t red, green, blue; /* Scaled. */
    int brightness;
};

static struct point point_of(uint32_t colour)
{
    const int red = colour_level(colour, 0), green = colour_level(colour, 1),
              blue = colour_level(colour, 2);
    return (struct point){(int16_t)(RED_SCALE * red), (int16_t)(GREEN_SCALE * green),
                          (int16_t)(BLUE_SCALE * blue),
                          RED_WEIGHT * red + GREEN_WEIGHT * green + BLUE_WEIGHT * blue};
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

void nearest_prepare(struct nearest *nearest, const uint32_t *colours, int count)
{
    nearest->count = count;
    if (count == 0)
        return;
    int order[COLOUR_SET_MAX]; /* A brightness above a number. */
    for (int i = 0; i < count; i++)
        order[i] = point_of(colours[i]).brightness << 8 | i;
    qsort(order, (size_t)count, sizeof *order, ascending);
    for (int i = 0; i < COLOUR_SET_MAX; i++) {
        const int number = order[MIN(i, count - 1)] & UINT8_MAX;
        const struct point point = point_of(colours[number]);
        nearest->reds[i] = point.red;
        nearest->greens[i] = point.green;
        nearest->blues[i] = point.blue;
        nearest->brightnesses[i] = point.brightness;
        nearest->numbers[i] = number;
    }
    for (int level = 0, i = 0; level <= UINT8_MAX; level++) {
        while (i < count && nearest->brightnesses[i] < level * ALL_WEIGHTS + ALL_WEIGHTS / 2)
            i++;
        nearest->starts[level] = (uint8_t)MAX(MIN(i - WINDOW / 2, count - WINDOW), 0);
    }
}

/* `best` is a distance above a number, so that one comparison updates both. */
static inline int search_window(const struct nearest *nearest, struct point goal, int start,
                                int best)
{
    for (int i = start; i < start + WINDOW; i++) {
        const int16_t red = (int16_t)(nearest->reds[i] - goal.red),
                      green = (int16_t)(nearest->greens[i] - goal.green),
                      blue = (int16_t)(nearest->blues[i] - goal.blue);
        const int distance = red * red + green * green + blue * blue;
        best = MIN(best, distance << 8 | nearest->numbers[i]);
    }
    return best;
}

/* By the Cauchy-Schwarz inequality, a colour's distance is at least its squared difference in
 * brightness over ALL_WEIGHTS. `past` is that difference, in the direction of the search. */
static inline bool may_be_nearer(int past, int best)
{
    return past * abs(past) <= (best >> 8) * ALL_WEIGHTS;
}

struct match nearest_find(const struct nearest *nearest, uint32_t colour)
{
    if (nearest->count == 0)
        return (struct match){0, INT32_MAX};
    const struct point goal = point_of(colour);
    const int *brightnesses = nearest->brightnesses;
    const int start = nearest->starts[goal.brightness / ALL_WEIGHTS];
    int best = search_window(nearest, goal, start, INT32_MAX);
    for (int i = start + WINDOW;
         i < nearest->count && may_be_nearer(brightnesses[i] - goal.brightness, best); i += WINDOW)
        best = search_window(nearest, goal, MIN(i, nearest->count - WINDOW), best);
    for (int i = start; i > 0 && may_be_nearer(goal.brightness - brightnesses[i - 1], best);
         i -= WINDOW)
        best = search_window(nearest, goal, MAX(i - WINDOW, 0), best);
    return (struct match){best & UINT8_MAX, best >> 8};
}
