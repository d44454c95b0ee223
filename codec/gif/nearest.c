#include "codec/gif/nearest.h"

#include <stdlib.h>

static struct nearest_entry entry_of(uint32_t colour, int number)
{
    const int red = colour_level(colour, 0), green = colour_level(colour, 1),
              blue = colour_level(colour, 2);
    return (struct nearest_entry){
        {(int16_t)red, (int16_t)green, (int16_t)blue},
        (int16_t)(RED_WEIGHT * red + GREEN_WEIGHT * green + BLUE_WEIGHT * blue),
        (int16_t)number,
    };
}

static int by_brightness(const void *a, const void *b)
{
    const struct nearest_entry *first = a, *second = b;
    const int difference = first->brightness - second->brightness;
    return difference ? difference : first->number - second->number;
}

void nearest_prepare(struct nearest *nearest, const uint32_t *colours, int count)
{
    nearest->count = count;
    for (int i = 0; i < count; i++)
        nearest->entries[i] = entry_of(colours[i], i);
    qsort(nearest->entries, (size_t)count, sizeof *nearest->entries, by_brightness);
    for (int level = 0, i = 0; level <= UINT8_MAX; level++) {
        while (i + 1 < count && nearest->entries[i].brightness < level * ALL_WEIGHTS)
            i++;
        nearest->starts[level] = (uint8_t)i;
    }
}

/* Goes through the entries one way. By the Cauchy-Schwarz inequality, a colour's distance is at
 * least its squared difference in brightness over ALL_WEIGHTS, which says when to stop. `best` is a
 * distance above a number, so that one comparison updates both. */
static inline int search(const struct nearest *nearest, struct nearest_entry goal, int start,
                         int step, int best)
{
    for (int i = start; i >= 0 && i < nearest->count; i += step) {
        const struct nearest_entry *entry = &nearest->entries[i];
        const int past = (entry->brightness - goal.brightness) * step;
        if (past * abs(past) > (best >> 8) * ALL_WEIGHTS)
            break;
        const int red = entry->levels[0] - goal.levels[0],
                  green = entry->levels[1] - goal.levels[1],
                  blue = entry->levels[2] - goal.levels[2];
        const int distance =
            RED_WEIGHT * red * red + GREEN_WEIGHT * green * green + BLUE_WEIGHT * blue * blue;
        best = MIN(best, distance << 8 | entry->number);
    }
    return best;
}

struct match nearest_find(const struct nearest *nearest, uint32_t colour)
{
    const struct nearest_entry goal = entry_of(colour, 0);
    const int start = nearest->starts[goal.brightness / ALL_WEIGHTS];
    const int best =
        search(nearest, goal, start - 1, -1, search(nearest, goal, start, 1, INT32_MAX));
    return (struct match){best & UINT8_MAX, best >> 8};
}
